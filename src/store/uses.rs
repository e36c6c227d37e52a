//! What workflows depend on, kept where tags and lists can ask without knowing what a workflow is.

use crate::{
    app::Scope,
    db::{Result, sql},
    model::{RepliesListId, WorkflowId, text::caseless},
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Tag(String),
    RepliesList(RepliesListId),
}

impl Use {
    fn key(&self) -> (&'static str, String) {
        match self {
            Self::Tag(name) => ("tag", caseless(name)),
            Self::RepliesList(id) => ("replies_list", id.to_string()),
        }
    }
}

/// Taken by whoever changes an account's tags, lists, folders or workflows, which refer to one another.
pub async fn lock(scope: &mut Scope) -> Result<()> {
    let key = scope.app.vault.digest(scope.account.0, &["uses"]);
    scope.lock(key).await
}

pub async fn users(scope: &mut Scope, used: &Use) -> Result<Vec<WorkflowId>> {
    let (kind, name) = used.key();
    sql("SELECT workflow_id FROM workflow_uses WHERE account_id = ? AND kind = ? AND name = ? ORDER BY workflow_id")
        .with(cells![scope.account, kind, name])
        .all(scope)
        .await
}

pub async fn replace(scope: &mut Scope, workflow: WorkflowId, uses: &[Use]) -> Result<()> {
    sql("DELETE FROM workflow_uses WHERE account_id = ? AND workflow_id = ?")
        .with(cells![scope.account, workflow])
        .run(scope)
        .await?;
    for used in uses {
        let (kind, name) = used.key();
        let insert = sql("INSERT INTO workflow_uses (account_id, kind, name, workflow_id)");
        insert.values([cells![scope.account, kind, name, workflow]]).push("ON CONFLICT DO NOTHING").run(scope).await?;
    }
    Ok(())
}
