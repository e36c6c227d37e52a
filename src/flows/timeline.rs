//! From what someone types in a search to all that happened around it.

use super::receive;
use crate::{
    app::Scope,
    db::{Page, Result},
    model::EventId,
    outbox::log::{self, Delivery, Filter},
    store::seen,
};

/// The event that a source gave this `delivery_id`.
pub async fn received_event(scope: &mut Scope, delivery_id: &str) -> Result<Option<EventId>> {
    for source in scope.catalog.clone().sources.of(scope.account) {
        let key = receive::dedup_key(&scope.app, source.id, delivery_id.trim());
        if let Some(event) = seen::event(scope, key).await? {
            return Ok(Some(event));
        }
    }
    Ok(None)
}

/// The delivery with this id, or those of the received event that has it.
pub async fn deliveries_by_id(scope: &mut Scope, id: &str) -> Result<Vec<Delivery>> {
    if let Ok(id) = id.parse()
        && let Some(delivery) = log::delivery(scope, id).await?
    {
        return Ok(vec![delivery]);
    }
    match received_event(scope, id).await? {
        Some(event) => {
            log::deliveries(scope, Filter { event: Some(event), ..Filter::default() }, Page::oldest(100)).await
        }
        None => Ok(Vec::new()),
    }
}
