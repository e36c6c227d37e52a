use sqlx::{AssertSqlSafe, Postgres, Sqlite, pool::PoolConnection};
use uuid::Uuid;

use super::{Db, DbError, Result, sql};

pub(super) enum Link {
    Sqlite(PoolConnection<Sqlite>),
    Postgres(PoolConnection<Postgres>),
}

impl Link {
    async fn script(&mut self, script: &str) -> Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(script));
        match self {
            Self::Sqlite(link) => script.execute(&mut **link).await.map(|_| ())?,
            Self::Postgres(link) => script.execute(&mut **link).await.map(|_| ())?,
        }
        Ok(())
    }

    fn discard(&mut self) {
        match self {
            Self::Sqlite(link) => link.close_on_drop(),
            Self::Postgres(link) => link.close_on_drop(),
        }
    }
}

/// A connection, in a transaction if it came from [`Db::write`].
///
/// It begins and ends transactions itself: SQLite rolls back on its own when the disk is full, which would
/// leave the driver's count of open transactions wrong for good.
pub struct Conn {
    db: Db,
    link: Option<Link>,
    in_transaction: bool,
    /// PostgreSQL would answer a commit after a failed statement with success, and keep nothing.
    pub(super) failure: Option<DbError>,
    topics: Vec<Uuid>,
}

impl Conn {
    pub(super) fn new(db: Db, link: Link) -> Self {
        Self { db, link: Some(link), in_transaction: false, failure: None, topics: Vec::new() }
    }

    pub(super) async fn begin(mut self) -> Result<Self> {
        self.in_transaction = true;
        sql(if self.is_sqlite() { "BEGIN IMMEDIATE" } else { "BEGIN" }).run(&mut self).await?;
        Ok(self)
    }

    /// Returns once the transaction is on disk.
    pub async fn commit(mut self) -> Result<()> {
        if let Some(failure) = self.failure.clone() {
            return Err(failure);
        }
        sql("COMMIT").run(&mut self).await?;
        self.in_transaction = false;
        self.topics.iter().for_each(|topic| self.db.bell(*topic).notify_one());
        Ok(())
    }

    /// Holds `key` against every node until the transaction ends. Read what it guards after taking it.
    /// SQLite's one writer already holds everything.
    pub async fn lock(&mut self, key: impl Into<Uuid>) -> Result<()> {
        if !self.is_sqlite() {
            let (high, low) = key.into().as_u64_pair();
            sql("SELECT pg_advisory_xact_lock(?)").bind(&(high ^ low).cast_signed()).run(self).await?;
        }
        Ok(())
    }

    /// Marks the point to which [`Self::undo`] goes back.
    pub async fn mark(&mut self) -> Result<()> {
        sql("SAVEPOINT mark").run(self).await.map(drop)
    }

    pub async fn undo(&mut self) -> Result<()> {
        sql("ROLLBACK TO SAVEPOINT mark").run(self).await.map(drop)
    }

    /// Rings [`Db::bell`] after the commit.
    pub fn wake(&mut self, topic: impl Into<Uuid>) {
        let topic = topic.into();
        if !self.topics.contains(&topic) {
            self.topics.push(topic);
        }
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self.link, Some(Link::Sqlite(_)))
    }

    /// Runs statements that take no values, for as long as they need.
    pub async fn script(&mut self, script: &str) -> Result<()> {
        self.link().script(script).await
    }

    pub(super) fn link(&mut self) -> &mut Link {
        self.link.as_mut().expect("the link is taken only on drop")
    }
}

impl Drop for Conn {
    fn drop(&mut self) {
        let Some(mut link) = self.link.take() else { return };
        if matches!(link, Link::Postgres(_)) && self.failure.as_ref().is_some_and(DbError::is_unavailable) {
            link.discard();
        } else if self.in_transaction {
            tokio::spawn(async move {
                // SQLite objects when it has already rolled back, and is then as clean as we want it.
                if link.script("ROLLBACK").await.is_err_and(|error| error.is_unavailable()) {
                    link.discard();
                }
            });
        }
    }
}
