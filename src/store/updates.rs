//! What channels posted, as they posted it.

use bytes::Bytes;

use crate::{
    app::Scope,
    db::{Result, sql},
    model::{ConnectionId, Subject},
};

pub async fn add(
    scope: &mut Scope,
    connection: ConnectionId,
    subject: Option<Subject>,
    is_understood: bool,
    body: Bytes,
) -> Result<()> {
    sql("INSERT INTO updates (account_id, connection_id, subject, is_understood, created_at, body)")
        .values([cells![scope.account, connection, subject, is_understood, scope.now, body]])
        .run(scope)
        .await
        .map(drop)
}
