//! The way in for contact inbound and template dispatch: the gate, the request log and the queue.

mod admission;
mod direct;
pub mod queue;
pub mod replay;
mod run;

use std::net::IpAddr;

use bytes::Bytes;
use ipnet::Ipv6Net;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::bytes::RegexBuilder;
use reqwest::header::HeaderMap;

pub use run::read as preview;

use crate::{
    app::App,
    catalog::Endpoint,
    config::Mode,
    db::Batcher,
    flows::{
        dispatch, inbound,
        refusal::{Code, Refusal},
    },
    limits::{Limit, MINUTE},
    model::{RequestId, Secret},
    store::{messages::Message, requests::Posted},
};

pub struct Gate {
    app: App,
    admissions: Batcher<admission::Writer>,
}

/// A request to an endpoint.
pub struct Visit {
    pub endpoint: Endpoint,
    pub ip: IpAddr,
    pub is_authentic: bool,
    pub posted: Posted,
    /// Why the body could not be read, if not for its size.
    pub broken: Option<Refusal>,
}

pub enum Answer {
    Queued(RequestId),
    Captured(inbound::Captured),
    Sent(Box<Message>),
}

impl Gate {
    pub fn new(app: &App) -> Self {
        Self { app: app.clone(), admissions: Batcher::spawn(admission::Writer(app.clone())) }
    }

    pub async fn handle(&self, mut visit: Visit) -> Result<Answer, Refusal> {
        let is_dispatch = matches!(visit.endpoint, Endpoint::Template(_));
        let work = match visit.broken.take() {
            _ if !visit.is_authentic => Err(direct::wrong_secret()),
            Some(refusal) => Err(refusal),
            None => run::read(&visit.endpoint, &visit.posted).await,
        };
        redact(&visit.endpoint, &mut visit.posted);
        let barred = barred(&self.app, &visit.endpoint);
        let may_queue =
            visit.is_authentic && visit.posted.body.is_some() && barred.as_ref().is_none_or(|bar| bar.may_wait);
        let result = match (visit.endpoint.intake().mode, may_queue) {
            (Mode::Queued, true) => admission::admit(&self.admissions, visit, &work).await,
            (Mode::Queued, false) => {
                // `per_endpoint` is the queue's pace here, and no reason to answer 429.
                let unfit = work.as_ref().err().filter(|_| visit.is_authentic).cloned();
                let early = barred.filter(|bar| !bar.may_wait).map(|bar| bar.refusal).or(unfit);
                direct::handle(&self.app, visit, early, work).await
            }
            (Mode::Direct, _) => direct::handle(&self.app, visit, barred.map(|bar| bar.refusal), work).await,
        };
        result.unwrap_or_else(|error| match Refusal::from(error) {
            refusal if is_dispatch && refusal.code == Code::StorageUnavailable => Err(Refusal::new(
                Code::ContactStateUnavailable,
                "the contact's state cannot be read, so nothing was sent; try again",
            )),
            refusal => Err(refusal),
        })
    }
}

pub fn max_body(endpoint: &Endpoint) -> usize {
    match endpoint {
        Endpoint::Inbound(_) => inbound::MAX_BODY,
        Endpoint::Template(_) => dispatch::MAX_BODY,
    }
}

/// A template's token is in the URL that found it.
pub fn is_authentic(endpoint: &Endpoint, headers: &HeaderMap) -> bool {
    match endpoint {
        Endpoint::Inbound(inbound) if !inbound.intake().is_public => {
            let offered = headers.get(&inbound.secret_header);
            inbound.secret.as_ref().zip(offered).is_some_and(|(secret, offered)| secret.matches(offered))
        }
        _ => true,
    }
}

/// Why an endpoint runs nothing now.
struct Bar {
    refusal: Refusal,
    /// Whether a queued request waits for it to lift.
    may_wait: bool,
}

fn barred(app: &App, endpoint: &Endpoint) -> Option<Bar> {
    let bar = |code, error: String, may_wait| Some(Bar { refusal: Refusal::new(code, error), may_wait });
    let is_enabled = app.catalog().takes_requests(endpoint.account());
    match endpoint {
        Endpoint::Inbound(inbound) if !endpoint.is_open() => {
            bar(Code::EndpointInactive, "the endpoint is switched off".to_owned(), is_enabled && !inbound.retired)
        }
        Endpoint::Template(template) if template.retired => {
            bar(Code::TemplateNotFound, "the template was removed".to_owned(), false)
        }
        _ if !is_enabled => {
            bar(Code::FeatureDisabled, "the account does not have webhook_v2_enabled".to_owned(), false)
        }
        Endpoint::Template(template) if !endpoint.is_open() => {
            bar(Code::TemplateNotApproved, format!("the template is {}, not APPROVED", template.status), true)
        }
        _ => None,
    }
}

fn endpoint_limit(endpoint: &Endpoint) -> Limit {
    Limit { key: endpoint.id().0, most: endpoint.intake().per_endpoint, window: MINUTE }
}

/// In queued mode only a public endpoint has one.
fn ip_limit(app: &App, endpoint: &Endpoint, ip: IpAddr) -> Option<Limit> {
    let intake = endpoint.intake();
    let key = app.vault.digest(endpoint.id().0, &[&network(ip).to_string()]);
    (intake.mode == Mode::Direct || intake.is_public).then_some(Limit { key, most: intake.per_ip, window: MINUTE })
}

/// One subscriber has a whole IPv6 /64.
pub fn network(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(address) => Ipv6Net::new_assert(address, 64).network().into(),
        address => address,
    }
}

/// Some senders repeat the secret in the body or the query, which the log keeps.
fn redact(endpoint: &Endpoint, posted: &mut Posted) {
    /// A shorter secret would also match honest text, and spoil a replay.
    const SHORTEST: usize = 8;
    let secret = match endpoint {
        Endpoint::Inbound(inbound) => &inbound.secret,
        Endpoint::Template(template) => &template.dispatch_token,
    };
    let Some(secret) = secret.as_ref().map(Secret::expose).filter(|secret| secret.len() >= SHORTEST) else { return };
    let (query, body) = (posted.query.as_bytes(), posted.body.as_deref().unwrap_or_default());
    // No spelling changes a run of letters and digits, and most requests are spared building the pattern.
    let plain = secret.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|run| run.len()).unwrap_or_default();
    if ![query, body].iter().any(|raw| String::from_utf8_lossy(raw).contains(plain)) {
        return;
    }
    // As it is, in a form, or in a JSON string.
    let either = |c: char| {
        let (raw, code) = (c.to_string(), u32::from(c));
        let literal = if c == ' ' { "[ +]".to_owned() } else { regex::escape(&raw) };
        format!(r"(?:\\?{literal}|{}|\\u{code:04x})", utf8_percent_encode(&raw, NON_ALPHANUMERIC))
    };
    let Ok(pattern) = RegexBuilder::new(&secret.chars().map(either).collect::<String>()).case_insensitive(true).build()
    else {
        return;
    };
    let hidden = |raw: &[u8]| pattern.replace_all(raw, b"REDACTED").into_owned();
    let (query, body) = (hidden(query), hidden(body));
    posted.query = String::from_utf8_lossy(&query).into_owned();
    posted.body = posted.body.as_ref().map(|_| Bytes::from(body));
}
