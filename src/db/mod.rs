//! One interface over SQLite and PostgreSQL. Queries are written once, with `?` for each value.

#[macro_use]
mod row;

mod batch;
mod conn;
mod error;
mod migrate;
mod page;
mod sql;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    str::FromStr,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use anyhow::Context;
use sqlx::{
    ConnectOptions, PgPool, SqlitePool,
    postgres::{PgConnectOptions, PgPoolOptions},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};
use tokio::sync::Notify;
use uuid::Uuid;

use crate::private;

pub use batch::{BatchWriter, Batcher};
pub use conn::Conn;
use conn::Link;
pub use error::{DbError, Result};
pub use page::{Order, Page, Position};
pub use row::{FromRow, Row};
pub use sql::{ROWS_PER_INSERT, Sql, sql};

/// The longest wait for a connection, and again for a lock. Together they keep a 503 within ten seconds.
const PATIENCE: Duration = Duration::from_secs(4);
const CACHED_STATEMENTS: usize = 400;

#[derive(Clone)]
pub struct Db(Arc<Shared>);

struct Shared {
    pools: Pools,
    topics: Mutex<HashMap<Uuid, Arc<Notify>>>,
}

enum Pools {
    /// SQLite has one writer at a time; queueing for it here is fairer than its own busy-waiting.
    Sqlite {
        writer: SqlitePool,
        readers: SqlitePool,
        file: PathBuf,
    },
    Postgres(PgPool),
}

impl Db {
    /// Connects, creating a SQLite file if need be, and migrates.
    pub async fn open(url: &str) -> anyhow::Result<Self> {
        let pools = if url.starts_with("sqlite:") { sqlite(url).await? } else { postgres(url).await? };
        let db = Self(Arc::new(Shared { pools, topics: Mutex::default() }));
        migrate::run(&db).await?;
        Ok(db)
    }

    /// A connection outside any transaction.
    pub async fn read(&self) -> Result<Conn> {
        let link = match &self.0.pools {
            Pools::Sqlite { readers, .. } => Link::Sqlite(readers.acquire().await?),
            Pools::Postgres(pool) => Link::Postgres(pool.acquire().await?),
        };
        Ok(Conn::new(self.clone(), link))
    }

    /// A transaction, rolled back unless it is committed.
    pub async fn write(&self) -> Result<Conn> {
        self.writer().await?.begin().await
    }

    async fn writer(&self) -> Result<Conn> {
        match &self.0.pools {
            Pools::Sqlite { writer, .. } => Ok(Conn::new(self.clone(), Link::Sqlite(writer.acquire().await?))),
            Pools::Postgres(_) => self.read().await,
        }
    }

    pub fn sqlite_file(&self) -> Option<&Path> {
        match &self.0.pools {
            Pools::Sqlite { file, .. } => Some(file),
            Pools::Postgres(_) => None,
        }
    }

    /// Empties SQLite's log, which still holds the old pages of deleted rows.
    pub async fn forget_deleted(&self) -> Result<()> {
        if self.sqlite_file().is_some() {
            self.writer().await?.script("PRAGMA wal_checkpoint(TRUNCATE)").await?;
        }
        Ok(())
    }

    /// Rings when a transaction of this process that called [`Conn::wake`] commits. A ring waits for its listener.
    pub fn bell(&self, topic: impl Into<Uuid>) -> Arc<Notify> {
        self.0.topics.lock().unwrap_or_else(PoisonError::into_inner).entry(topic.into()).or_default().clone()
    }

    pub async fn close(&self) {
        match &self.0.pools {
            Pools::Sqlite { writer, readers, .. } => {
                readers.close().await;
                writer.close().await;
            }
            Pools::Postgres(pool) => pool.close().await,
        }
    }
}

/// The file that a URL names, if it is a SQLite one.
pub fn sqlite_file(url: &str) -> Option<PathBuf> {
    let options = SqliteConnectOptions::from_str(url).ok().filter(|_| url.starts_with("sqlite:"))?;
    Some(options.get_filename().to_owned())
}

/// Writes a consistent copy of a SQLite database, which others may go on writing.
pub async fn copy_sqlite(from: &Path, to: &Path) -> anyhow::Result<()> {
    let mut source =
        SqliteConnectOptions::new().filename(from).read_only(true).busy_timeout(PATIENCE).connect().await?;
    let copy = private::file(to)?;
    let written = sqlx::query("VACUUM INTO ?").bind(to.to_string_lossy().as_ref()).execute(&mut source).await;
    // Half a copy would pass for a backup.
    written.inspect_err(|_| drop(std::fs::remove_file(to)))?;
    Ok(copy.sync_all()?)
}

async fn sqlite(url: &str) -> anyhow::Result<Pools> {
    let options = SqliteConnectOptions::from_str(url)
        .context("database_url")?
        .busy_timeout(PATIENCE)
        .statement_cache_capacity(CACHED_STATEMENTS)
        .disable_statement_logging();
    let file = options.get_filename().to_owned();
    // Closing a file that SQLite has open would release its locks.
    if !file.exists() {
        let created = file.parent().map_or(Ok(()), private::folder).and_then(|()| private::file(&file));
        created.with_context(|| format!("database_url: cannot create {}", file.display()))?;
    }
    let pool = |size| {
        SqlitePoolOptions::new()
            .max_connections(size)
            .acquire_timeout(PATIENCE)
            .test_before_acquire(false)
            .max_lifetime(None)
    };
    let writing = options
        .clone()
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        // A statement's own undo log would otherwise spill to a file.
        .pragma("temp_store", "MEMORY")
        // A page that many commits change is then copied from the log once.
        .pragma("wal_autocheckpoint", "8000")
        // An erased person must not linger in free pages.
        .pragma("secure_delete", "ON");
    let writer = pool(1).idle_timeout(None).connect_with(writing).await;
    let writer = writer.with_context(|| format!("database_url: cannot open {}", file.display()))?;
    Ok(Pools::Sqlite { writer, readers: pool(4).connect_lazy_with(options.pragma("query_only", "ON")), file })
}

async fn postgres(url: &str) -> anyhow::Result<Pools> {
    let options = PgConnectOptions::from_str(url)
        .context("database_url")?
        .statement_cache_capacity(CACHED_STATEMENTS)
        .disable_statement_logging()
        // The second frees the locks of a node that froze or lost its network inside a transaction.
        .options([
            ("lock_timeout", PATIENCE.as_millis().to_string()),
            ("idle_in_transaction_session_timeout", "8s".into()),
        ]);
    // The pool would hide the cause behind its own timeout.
    let first = options.connect().await.context("database_url: cannot connect to PostgreSQL")?;
    sqlx::Connection::close(first).await?;
    Ok(Pools::Postgres(PgPoolOptions::new().max_connections(12).acquire_timeout(PATIENCE).connect_lazy_with(options)))
}
