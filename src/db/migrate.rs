//! One set of migrations for both engines, applied in one transaction that only one process can be in.

use anyhow::ensure;
use uuid::Uuid;

use super::{Conn, Db, Result, sql};

/// Only ever appended to.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_gateway.sql"),
    include_str!("../../migrations/0002_channels.sql"),
    include_str!("../../migrations/0003_api.sql"),
    include_str!("../../migrations/0004_console.sql"),
    include_str!("../../migrations/0005_workflows.sql"),
];
const LOCK: Uuid = Uuid::from_u128(1);

pub async fn run(db: &Db) -> anyhow::Result<()> {
    // Commands open the database beside a busy server, and have no need of its write lock.
    if applied(&mut db.read().await?).await.is_ok_and(|count| count == MIGRATIONS.len()) {
        return Ok(());
    }
    let mut tx = db.write().await?;
    if !tx.is_sqlite() {
        // Another node's migration may take long, so this wait has no limit.
        tx.script(&format!("SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({})", LOCK.as_u128())).await?;
    }
    tx.script("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)").await?;
    let applied = applied(&mut tx).await?;
    ensure!(applied <= MIGRATIONS.len(), "the database was written by a newer Portaria; upgrade this one");
    for (index, script) in MIGRATIONS.iter().enumerate().skip(applied) {
        let script = if tx.is_sqlite() { for_sqlite(script) } else { (*script).to_owned() };
        tx.script(&script).await?;
        sql("INSERT INTO migrations").values([cells![index + 1]]).run(&mut tx).await?;
    }
    Ok(tx.commit().await?)
}

async fn applied(conn: &mut Conn) -> Result<usize> {
    sql("SELECT count(*) FROM migrations").one(conn).await
}

/// SQLite takes PostgreSQL's type names as they are, but numbers rows its own way.
fn for_sqlite(script: &str) -> String {
    script
        .replace(" COLLATE \"C\"", "")
        .replace("BIGSERIAL PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT")
        .replace("/* WITHOUT ROWID */", "WITHOUT ROWID")
}
