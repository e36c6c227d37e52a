//! Sliding windows that all nodes share. The caller holds a lock that covers the key, from the look to the spend.

use std::time::Duration;

use uuid::Uuid;

use crate::{
    db::{Conn, Result, sql},
    model::Timestamp,
};

pub const MINUTE: Duration = Duration::from_mins(1);

/// At most `most` admissions in any `window`.
#[derive(Clone, Copy)]
pub struct Limit {
    pub key: Uuid,
    pub most: u32,
    pub window: Duration,
}

/// The right to one admission, which costs nothing until it is spent.
#[must_use]
pub struct Ticket {
    key: Uuid,
    number: i64,
    expires_at: Timestamp,
}

impl Limit {
    /// A ticket, or the moment at which there will be one.
    pub async fn look(self, conn: &mut Conn, now: Timestamp) -> Result<Result<Ticket, Timestamp>> {
        let (last, full_until): (i64, Option<Timestamp>) =
            sql("SELECT last, (SELECT expires_at FROM rate_hits WHERE key = ? AND number = last + 1 - ?)")
                .push("FROM (SELECT coalesce(max(number), 0) AS last FROM rate_hits WHERE key = ?) AS hits")
                .with(cells![self.key, self.most, self.key])
                .one(conn)
                .await?;
        Ok(match full_until.filter(|until| *until > now) {
            Some(until) => Err(until),
            None => Ok(Ticket { key: self.key, number: last + 1, expires_at: now + self.window }),
        })
    }

    /// Forgets the admissions so far.
    pub async fn reset(self, conn: &mut Conn) -> Result<()> {
        sql("DELETE FROM rate_hits WHERE key = ?").bind(&self.key).run(conn).await.map(drop)
    }

    /// Looks and spends.
    pub async fn take(self, conn: &mut Conn, now: Timestamp) -> Result<Result<(), Timestamp>> {
        Ok(match self.look(conn, now).await? {
            Ok(ticket) => Ok(ticket.spend(conn).await?),
            Err(until) => Err(until),
        })
    }
}

impl Ticket {
    pub async fn spend(self, conn: &mut Conn) -> Result<()> {
        let row = cells![self.key, self.number, self.expires_at];
        sql("INSERT INTO rate_hits (key, number, expires_at)").values([row]).run(conn).await.map(drop)
    }
}

/// Whole seconds, rounded up, for `Retry-After`.
pub fn seconds_until(moment: Timestamp, now: Timestamp) -> u64 {
    moment.since(now).as_millis().div_ceil(1000).max(1).try_into().unwrap_or(u64::MAX)
}
