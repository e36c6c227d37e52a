//! The WhatsApp Cloud API.

mod outgoing;
pub mod templates;
pub(super) mod updates;

use futures_util::future::BoxFuture;
use serde_json::Value;
use url::Url;

use super::{Accepted, Channel, Item, Line, Outgoing, Recipient, graph, wire};
use crate::{
    config::MetaCloud,
    model::{
        Identity, Phone, Secret,
        message::{Cause, Fault},
    },
};

impl Channel for MetaCloud {
    fn send<'a>(&'a self, line: Line<'a>, message: &'a Outgoing<'a>) -> BoxFuture<'a, Result<Accepted, Fault>> {
        Box::pin(async move {
            let request = line.http.post(wire::under(&self.base_url, &[&self.phone_number_id, "messages"]));
            let answer = graph::call(line, request.json(&outgoing::body(message)?), &self.access_token, cause).await?;
            let alias = alias(message.to, &answer["contacts"][0]["wa_id"]);
            Ok(Accepted { alias, ..Accepted::as_id(graph::message_id(&answer["messages"][0]["id"])?) })
        })
    }

    fn items(&self, body: Value) -> Vec<Item> {
        updates::items(&body)
    }

    fn locate<'a>(&'a self, line: Line<'a>, id: &'a str) -> BoxFuture<'a, Result<Url, Fault>> {
        Box::pin(async move {
            let answer =
                graph::call(line, line.http.get(wire::under(&self.base_url, &[id])), &self.access_token, cause).await?;
            wire::text(&answer["url"])
                .and_then(|url| url.parse().ok())
                .ok_or_else(|| wire::rejected("Meta gave no URL"))
        })
    }

    fn owns(&self, url: &Url) -> bool {
        graph::owns(&self.base_url, url)
    }

    fn download_token(&self) -> Option<&Secret> {
        Some(&self.access_token)
    }
}

/// In some countries WhatsApp knows a phone by other leading digits, and replies come from that form.
fn alias(to: &Recipient, wa_id: &Value) -> Option<Identity> {
    const SHARED_DIGITS: usize = 5;
    let (Recipient::Person(Identity::Phone { value: asked }), Some(given)) =
        (to, Phone::from_channel(&wire::text(wa_id)?))
    else {
        return None;
    };
    let ending = &given.digits()[given.digits().len() - SHARED_DIGITS..];
    (given != *asked && !asked.is_brazilian() && asked.digits().ends_with(ending)).then(|| given.clone().into())
}

fn cause(code: i64, _subcode: i64) -> Cause {
    match code {
        4 | 80007 | 130429 | 131056 => Cause::Throttled,
        131016 | 131057 | 133004 => Cause::Unavailable,
        1 | 2 | 131000 => Cause::NoAnswer,
        0 | 10 | 190 | 200..=299 => Cause::AuthorizationLost,
        131047 => Cause::WindowClosed,
        131050 => Cause::MarketingStopped,
        131026 => Cause::RecipientUnavailable,
        _ => Cause::Rejected,
    }
}
