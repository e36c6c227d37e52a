//! Which connections' credentials the provider last refused.

use crate::{
    app::Scope,
    db::{Conn, Result, sql},
    model::ConnectionId,
};

/// Notes a refusal of the credentials, or with `None` that they work again.
pub async fn note(scope: &mut Scope, connection: ConnectionId, refusal: Option<&str>) -> Result<()> {
    let statement = match refusal {
        Some(detail) => sql("INSERT INTO connection_faults (connection_id, detail, created_at)")
            .values([cells![connection, detail, scope.now]])
            .push("ON CONFLICT DO NOTHING"),
        None => sql("DELETE FROM connection_faults WHERE connection_id = ?").bind(&connection),
    };
    statement.run(scope).await.map(drop)
}

/// Of every account.
pub async fn faults(conn: &mut Conn) -> Result<Vec<(ConnectionId, String)>> {
    sql("SELECT connection_id, detail FROM connection_faults").all(conn).await
}
