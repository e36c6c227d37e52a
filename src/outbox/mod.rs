//! Events and their deliveries. Both are written in the transaction of the change that causes them.

pub mod attempt;
pub mod log;
pub mod queue;

use bytes::Bytes;
use serde::Serialize;
use uuid::Uuid;

use crate::{
    app::Scope,
    catalog::Catalog,
    config::OWN_SOURCE,
    db::{Conn, ROWS_PER_INSERT, Result, sql},
    events::EventKind,
    model::{AccountId, ContactId, DeliveryId, EventId, SourceId, Subject, Timestamp, column::to_json, new_id},
};

pub struct NewEvent {
    pub id: EventId,
    pub account: AccountId,
    /// The source that sent it, with the sender's own id. Ours have none.
    pub received: Option<(SourceId, String)>,
    pub kind: String,
    pub subject: Option<Subject>,
    /// Stands for the contact, for webhooks that want each contact's events in order.
    pub order_key: Option<Uuid>,
    pub body: Bytes,
}

/// Raises one of the gateway's own events about a contact.
pub async fn raise(
    scope: &mut Scope,
    kind: EventKind,
    about: (ContactId, Subject),
    data: &(impl Serialize + Sync),
) -> Result<()> {
    let (contact, subject) = about;
    let event = NewEvent {
        id: new_id(),
        account: scope.account,
        received: None,
        kind: kind.to_string(),
        subject: Some(subject),
        order_key: Some(contact.0),
        body: to_json(data).into(),
    };
    let (catalog, now) = (scope.catalog.clone(), scope.now);
    publish(scope, &catalog, &[&event], now).await
}

/// Stores events, with a delivery for each webhook that wants one.
pub async fn publish(conn: &mut Conn, catalog: &Catalog, events: &[&NewEvent], now: Timestamp) -> Result<()> {
    let (mut rows, mut deliveries) = (Vec::new(), Vec::new());
    for event in events {
        let (source_id, external_id) = event.received.clone().unzip();
        rows.push(cells![event.id, event.account, source_id, external_id, event.kind, event.subject, now, event.body]);
        let source = source_id.and_then(|id| catalog.sources.get(id)).map_or(OWN_SOURCE, |source| &source.key);
        for webhook in catalog.webhooks.of(event.account).filter(|webhook| webhook.wants(source, &event.kind)) {
            let order_key = event.order_key.filter(|_| webhook.ordered);
            deliveries.push(cells![new_id::<DeliveryId>(), event.account, webhook.id, event.id, order_key, now, now]);
            conn.wake(webhook.id);
        }
    }
    for rows in rows.chunks(ROWS_PER_INSERT) {
        sql("INSERT INTO events (id, account_id, source_id, external_id, kind, subject, created_at, body)")
            .values(rows.iter().cloned())
            .run(conn)
            .await?;
    }
    for rows in deliveries.chunks(ROWS_PER_INSERT) {
        sql("INSERT INTO deliveries (id, account_id, webhook_id, event_id, order_key, next_attempt_at, created_at)")
            .values(rows.iter().cloned())
            .run(conn)
            .await?;
    }
    Ok(())
}
