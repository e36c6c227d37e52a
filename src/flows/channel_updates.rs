//! What a channel posts: authenticate it, store it, and let each item take effect once.

use std::{collections::BTreeSet, sync::Arc};

use bytes::Bytes;
use uuid::Uuid;

use super::{
    refusal::{Code, Refusal},
    update_effects,
};
use crate::{
    app::{App, Scope},
    catalog::{Catalog, Entry},
    channels::{self, Addressee, Item, Update},
    config::{Connection, Provider},
    db::Result,
    mapping::document,
    model::{Actor, ActorKind},
    send::status,
    signature,
    store::{identities, seen, updates},
    tally::Tally,
};

pub const MAX_BODY: usize = 3 * 1024 * 1024;
/// A long post takes the writer in turns, so that other requests get theirs.
const ITEMS_PER_COMMIT: usize = 50;

/// An item's key against repeats, its connection, the item, and the effect that it is to have.
type Work<'i> = (Uuid, Arc<Entry<Connection>>, &'i Item, Option<&'i Update>);

/// Returns once every item is on disk. After a failure the provider's repeat takes up where this left off.
pub async fn accept(app: &App, door: &Arc<Entry<Connection>>, signature: &str, body: Bytes) -> Result<(), Refusal> {
    let is_signed = door.app_secret().is_some_and(|secret| signature::verify(secret.expose(), &body, signature));
    let token = if let Provider::Uazapi(uazapi) = &door.provider { Some(&uazapi.token) } else { None };
    if !is_signed && token.is_none() {
        return Err(Refusal::new(
            Code::InvalidSignature,
            "X-Hub-Signature-256 is missing, or does not match the body and the app secret",
        ));
    }
    let document = document::json(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into());
    if token.is_some_and(|token| !token.matches(document["token"].as_str().unwrap_or_default())) {
        return Err(Refusal::new(Code::InvalidSecret, "the body's token is missing or wrong"));
    }
    let catalog = app.catalog();
    let mut items = channels::of(reader(&catalog, door, &document)).items(document);
    if items.is_empty() && token.is_none() {
        items.push(Item::not_understood(String::from_utf8_lossy(&body).into()));
    }
    for chunk in items.chunks(ITEMS_PER_COMMIT) {
        match commit(app, door, chunk, true).await {
            Err(error) if !error.is_unavailable() => {
                for item in chunk.chunks(1) {
                    if let Err(error) = commit(app, door, item, true).await {
                        tracing::error!(connection = door.key, %error, "a channel update could not take effect");
                        commit(app, door, item, false).await?;
                    }
                }
            }
            result => result?,
        }
    }
    Ok(())
}

/// The connections of the same Meta app, which has one callback URL for them all.
fn siblings<'c>(catalog: &'c Catalog, door: &'c Entry<Connection>) -> impl Iterator<Item = &'c Arc<Entry<Connection>>> {
    let secret = door.app_secret().filter(|_| door.meta_id().is_some());
    catalog
        .connections
        .live()
        .filter(move |each| secret.zip(each.app_secret()).is_some_and(|(a, b)| a.matches(b.expose())))
}

/// The connection whose format the post is in: an app may send its Instagram updates to a WhatsApp URL.
fn reader<'c>(catalog: &'c Catalog, door: &'c Entry<Connection>, document: &serde_json::Value) -> &'c Connection {
    let is_instagram = document["object"] == "instagram" || document.is_array();
    let fits = |each: &&Arc<Entry<Connection>>| matches!(each.provider, Provider::Instagram(_)) == is_instagram;
    siblings(catalog, door).find(fits).map_or(door, |each| each)
}

fn addressed(catalog: &Catalog, door: &Arc<Entry<Connection>>, to: &Addressee) -> Vec<Arc<Entry<Connection>>> {
    let is_meant = |each: &&Arc<Entry<Connection>>| match (to, &each.provider) {
        (Addressee::MetaId(id), _) => each.meta_id().is_some_and(|(_, ours)| ours == id),
        (Addressee::Business(id), Provider::MetaCloud(meta)) => meta.waba_id == *id,
        _ => false,
    };
    let meant = siblings(catalog, door).filter(is_meant).cloned();
    match to {
        Addressee::Here => vec![door.clone()],
        Addressee::Business(_) => meant.collect(),
        // A renamed connection shares its number with its old entry, until that is pruned.
        Addressee::MetaId(_) => meant.max_by_key(|each| (each.id == door.id, each.created_at)).into_iter().collect(),
    }
}

/// Takes what the items will lock, in the order in which a send does: provider ids, and then identities. Two long
/// posts would still take contacts in different orders, so they take turns.
async fn lock_ahead(scope: &mut Scope, work: &[Work<'_>]) -> Result<()> {
    let (mut provider_ids, mut subjects) = (BTreeSet::new(), Vec::new());
    for (_, connection, item, update) in work {
        subjects.extend(item.who.iter().map(|identity| scope.app.vault.subject(connection.account, identity)));
        provider_ids.extend(update.and_then(Update::our_message).map(|id| (connection.id, id)));
    }
    let turn = scope.app.vault.digest(scope.account.0, &["channel posts"]);
    scope.lock(turn).await?;
    for (connection, provider_id) in provider_ids {
        status::lock(scope, connection, provider_id).await?;
    }
    identities::lock(scope, &subjects).await
}

async fn commit(app: &App, door: &Arc<Entry<Connection>>, items: &[Item], with_effects: bool) -> Result<()> {
    let mut scope = app.write(door.account, Actor::system()).await?;
    let (mut work, now) = (Vec::new(), scope.now);
    for item in items {
        let connections = addressed(&scope.catalog, door, &item.to);
        let update = item.update.as_ref().filter(|_| with_effects && !connections.is_empty());
        for connection in if connections.is_empty() { vec![door.clone()] } else { connections } {
            // One that was not understood may be, when it comes again to a connection that has been added.
            let key = app.vault.digest(connection.id.0, &[if update.is_some() { "" } else { "stray" }, &item.key]);
            work.push((key, connection, item, update));
        }
    }
    let keys = work.iter().map(|(key, ..)| *key).collect();
    let mut new_keys = seen::note(&mut scope, keys, now).await?;
    work.retain(|(key, ..)| new_keys.remove(key));
    if work.len() > 1 {
        lock_ahead(&mut scope, &work).await?;
    }
    for (_, connection, item, update) in &work {
        (scope.account, scope.actor) = (connection.account, Actor::new(ActorKind::Channel, &connection.key));
        let about = match update {
            Some(update) => update_effects::apply(&mut scope, connection, &item.who, update).await?,
            None => None,
        };
        let subject = about.or_else(|| item.who.first().map(|identity| scope.subject(identity)));
        updates::add(&mut scope, connection.id, subject, update.is_some(), item.raw.to_string().into()).await?;
    }
    scope.commit().await?;
    for (_, connection, item, update) in work {
        let outcome = match (update, &item.update) {
            (Some(_), _) => "applied",
            (None, Some(_)) if with_effects => "unknown_connection",
            (None, _) => "not_understood",
        };
        app.tally(connection.account, Tally::Received);
        metrics::counter!("portaria_channel_updates_total", "outcome" => outcome).increment(1);
        if update.is_none() {
            tracing::warn!(connection = connection.key, outcome, "a channel update was stored and had no effect");
        }
    }
    Ok(())
}
