//! The receiver: check a signature, drop a repeat, store the event with its deliveries.

use bytes::Bytes;
use reqwest::header::HeaderMap;
use serde_json::Value;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::refusal::{Code, Refusal};
use crate::{
    app::App,
    catalog::Entry,
    config::{Scheme, Source},
    db::{self, BatchWriter, Batcher},
    events::EventKind,
    mapping::{self, Path, document},
    model::{Actor, ActorKind, Identity, SourceId, Timestamp, new_id},
    outbox::{self, NewEvent},
    signature::{self, SIGNATURE_HEADER, StandardKey},
    store::{
        consent,
        identities::{self, Newcomer},
        seen,
    },
    tally::Tally,
};

pub const MAX_BODY: usize = 3 * 1024 * 1024;
const MAX_ID_BYTES: usize = 255;
const CLOCK_TOLERANCE_SECONDS: u64 = 300;

pub struct Receiver {
    app: App,
    batcher: Batcher<Writer>,
}

pub struct Receipt {
    pub delivery_id: String,
    pub is_new: bool,
}

struct Arrival {
    key: Uuid,
    event: NewEvent,
    opt_out: Option<OptOut>,
}

struct OptOut {
    who: Identity,
    name: Option<String>,
    at: Timestamp,
    by: Actor,
}

pub fn dedup_key(app: &App, source: SourceId, delivery_id: &str) -> Uuid {
    app.vault.digest(source.0, &[delivery_id])
}

impl Receiver {
    pub fn new(app: &App) -> Self {
        Self { app: app.clone(), batcher: Batcher::spawn(Writer(app.clone())) }
    }

    /// Returns once the event is on disk.
    pub async fn receive(&self, source: &Entry<Source>, headers: &HeaderMap, body: Bytes) -> Result<Receipt, Refusal> {
        let signed_id = verify(source, headers, &body, self.app.now())?;
        let (delivery_id, arrival) = read(&self.app, source, signed_id, body)?;
        Ok(Receipt { delivery_id, is_new: self.batcher.submit(arrival).await? })
    }
}

/// Returns the id that the signature covers, in the scheme that signs one.
fn verify<'h>(
    source: &Source,
    headers: &'h HeaderMap,
    body: &[u8],
    now: Timestamp,
) -> Result<Option<&'h str>, Refusal> {
    let invalid = |error: String| Refusal::new(Code::InvalidSignature, error);
    let header = |name: &str| {
        let value = headers.get(name).or_else(|| headers.get(name.replace("webhook-", "svix-")));
        value.and_then(|value| value.to_str().ok()).ok_or_else(|| invalid(format!("the header {name} is missing")))
    };
    let mut secrets = source.secrets.iter().map(|secret| secret.expose());
    let (is_genuine, signed_id) = match source.scheme {
        Scheme::Prosalab => {
            let offered = header(SIGNATURE_HEADER)?;
            (secrets.any(|secret| signature::verify(secret, body, offered)), None)
        }
        Scheme::Hmac => {
            let offered = header(source.header.as_deref().unwrap_or_default())?;
            let (prefix, encoding) =
                (source.prefix.as_deref().unwrap_or_default(), source.encoding.unwrap_or_default());
            (secrets.any(|secret| signature::verify_encoded(secret.as_bytes(), body, offered, prefix, encoding)), None)
        }
        Scheme::StandardWebhooks => {
            let (id, timestamp, offered) =
                (header("webhook-id")?, header("webhook-timestamp")?, header("webhook-signature")?);
            if !timestamp.parse().is_ok_and(|seconds: i64| seconds.abs_diff(now.seconds()) <= CLOCK_TOLERANCE_SECONDS) {
                return Err(invalid(format!("webhook-timestamp is more than {CLOCK_TOLERANCE_SECONDS} seconds off")));
            }
            (secrets.filter_map(StandardKey::new).any(|key| key.verify(id, timestamp, body, offered)), Some(id))
        }
    };
    if is_genuine {
        Ok(signed_id)
    } else {
        Err(invalid("the signature does not match the body and the secret".to_owned()))
    }
}

fn read(app: &App, source: &Entry<Source>, signed_id: Option<&str>, body: Bytes) -> Result<(String, Arrival), Refusal> {
    let mut document = document::json(&body).map_err(Refusal::payload)?;
    let ids = source.id_path.as_ref().map_or(Ok(vec![&document["delivery_id"]]), |path| path.select(&document));
    if ids.is_ok_and(|ids| ids.iter().any(|id| id.is_f64())) {
        // Two long numbers can be one float.
        document = document::exact_json(&String::from_utf8_lossy(&body)).unwrap_or(document);
    }
    let text = |value: &Value| mapping::text(value).filter(|text| !text.trim().is_empty());
    let at =
        |path: &Path| path.select(&document).map(|found| found.into_iter().find_map(text)).map_err(Refusal::payload);
    let (id, kind) = match (source.scheme, &source.id_path) {
        (Scheme::Prosalab, _) => (text(&document["delivery_id"]), text(&document["event"])),
        (Scheme::StandardWebhooks, _) => (signed_id.map(str::to_owned), text(&document["type"])),
        (Scheme::Hmac, id_path) => (
            id_path.as_ref().map_or_else(|| Ok(Some(hex::encode(Sha256::digest(&body)))), at)?,
            source.event_path.as_ref().map(at).transpose()?.flatten(),
        ),
    };
    let id_name = || source.id_path.as_ref().map_or("delivery_id".to_owned(), Path::to_string);
    let id = id.ok_or_else(|| Refusal::payload(format!("the body has no {}", id_name())))?;
    let kind = kind.unwrap_or_else(|| source.key.clone());
    if id.len().max(kind.len()) > MAX_ID_BYTES {
        return Err(Refusal::payload(format!("an event's id and type have at most {MAX_ID_BYTES} bytes")));
    }
    let data = &document["data"];
    let who =
        text(&data["contact"]["phone"]).or_else(|| text(&data["phone"])).and_then(|phone| Identity::from_event(&phone));
    let contact = text(&data["contact"]["id"]).or_else(|| text(&data["contact_id"]));
    let opt_out = who.clone().filter(|_| kind == EventKind::ContactOptedOut.as_str()).map(|who| OptOut {
        who,
        name: text(&data["name"]),
        at: text(&data["opted_out_at"]).and_then(|at| at.parse().ok()).unwrap_or_else(|| app.now()),
        by: Actor::new(ActorKind::Source, &source.key),
    });
    let event = NewEvent {
        id: new_id(),
        account: source.account,
        received: Some((source.id, id.clone())),
        kind,
        subject: who.map(|who| app.vault.subject(source.account, &who)),
        order_key: contact.map(|id| id.parse().unwrap_or_else(|_| app.vault.digest(source.account.0, &[&id]))),
        body,
    };
    let key = dedup_key(app, source.id, &id);
    Ok((id, Arrival { key, event, opt_out }))
}

struct Writer(App);

impl BatchWriter for Writer {
    type Job = Arrival;
    /// Whether it was new.
    type Output = bool;

    async fn write(&self, arrivals: &[Arrival]) -> db::Result<Vec<bool>> {
        let app = &self.0;
        let mut scope = app.write(arrivals[0].event.account, Actor::system()).await?;
        let (catalog, now) = (scope.catalog.clone(), scope.now);
        let keys = arrivals.iter().map(|arrival| arrival.key).collect();
        let mut new_keys = seen::note(&mut scope, keys, now).await?;
        let are_new: Vec<bool> = arrivals.iter().map(|arrival| new_keys.remove(&arrival.key)).collect();
        let mut events = Vec::new();
        for (index, arrival) in arrivals.iter().enumerate() {
            if !are_new[index] {
                continue;
            }
            events.push(&arrival.event);
            if let Some(OptOut { who, name, at, by }) = &arrival.opt_out {
                (scope.account, scope.actor) = (arrival.event.account, by.clone());
                let newcomer = Newcomer { name: name.as_deref(), connection: None, is_quiet: true };
                let mut contact = identities::resolve(&mut scope, std::slice::from_ref(who), newcomer).await?.contact;
                consent::adopt(&mut scope, &mut contact, *at).await?;
            }
        }
        outbox::publish(&mut scope, &catalog, &events, now).await?;
        scope.commit().await?;
        events.iter().for_each(|event| app.tally(event.account, Tally::Received));
        Ok(are_new)
    }
}
