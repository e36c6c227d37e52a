//! Inbound endpoints that the console makes and changes.

use crate::{
    app::Scope,
    catalog::{Entry, Origin},
    config::{Inbound, Mistake, check_key},
    db::DbError,
    model::{EndpointId, Secret},
    store::audit::{self, Action},
};

#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    #[error("the account has no such endpoint")]
    NotFound,
    #[error("this endpoint is declared in the configuration file, and changes only there")]
    Managed,
    #[error("this slug is taken")]
    Taken,
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Db(#[from] DbError),
}

fn new_secret() -> Option<Secret> {
    Some(Secret::generate("", 40))
}

/// It gets a secret even when it is public, so that it can stop being so.
pub async fn create(mut scope: Scope, slug: &str, settings: Inbound) -> Result<EndpointId, EndpointError> {
    check_key(slug).map_err(|mistake| Mistake::new("slug", mistake.problem))?;
    scope.lock_catalog().await?;
    if scope.catalog.inbound.by_key(slug).is_some() {
        return Err(EndpointError::Taken);
    }
    let entry = Entry::new(scope.account, slug, Origin::User, Inbound { secret: new_secret(), ..settings }, scope.now);
    save(scope, &entry, Action::EndpointCreated).await.map(|()| entry.id)
}

pub async fn update(
    scope: Scope,
    id: EndpointId,
    change: impl FnOnce(&mut Inbound) + Send,
) -> Result<(), EndpointError> {
    edit(scope, id, Action::EndpointUpdated, change).await
}

pub async fn rotate_secret(scope: Scope, id: EndpointId) -> Result<(), EndpointError> {
    edit(scope, id, Action::EndpointSecretRotated, |inbound| inbound.secret = new_secret()).await
}

async fn edit(
    mut scope: Scope,
    id: EndpointId,
    action: Action,
    change: impl FnOnce(&mut Inbound) + Send,
) -> Result<(), EndpointError> {
    scope.lock_catalog().await?;
    let mut entry = (**scope.catalog.inbound.find(scope.account, id).ok_or(EndpointError::NotFound)?).clone();
    if entry.origin == Origin::File {
        return Err(EndpointError::Managed);
    }
    change(&mut entry.settings);
    save(scope, &entry, action).await
}

async fn save(mut scope: Scope, entry: &Entry<Inbound>, action: Action) -> Result<(), EndpointError> {
    entry.check()?;
    scope.save(entry).await?;
    audit::add(&mut scope, action, &entry.key).await?;
    Ok(scope.commit().await?)
}
