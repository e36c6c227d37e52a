//! The ids of what has been received. The unique key decides between simultaneous copies.

use std::collections::HashSet;

use uuid::Uuid;

use crate::{
    db::{Conn, ROWS_PER_INSERT, Result, sql},
    model::{EventId, Timestamp},
};

/// Notes keys, each with the event that it stands for, and returns those that are new.
pub async fn note(conn: &mut Conn, mut keys: Vec<(Uuid, Option<EventId>)>, now: Timestamp) -> Result<HashSet<Uuid>> {
    // In one order, so that two nodes with the same copies cannot wait for each other.
    keys.sort_by_key(|(key, _)| *key);
    let mut new = HashSet::new();
    for chunk in keys.chunks(ROWS_PER_INSERT) {
        let rows: Vec<_> = chunk.iter().map(|(key, event)| cells![key, event, now]).collect();
        let insert = sql("INSERT INTO seen (key, event_id, seen_at)").values(rows);
        new.extend(insert.push("ON CONFLICT DO NOTHING RETURNING key").all::<Uuid>(conn).await?);
    }
    Ok(new)
}

pub async fn event(conn: &mut Conn, key: Uuid) -> Result<Option<EventId>> {
    sql("SELECT event_id FROM seen WHERE key = ? AND event_id IS NOT NULL").bind(&key).optional(conn).await
}
