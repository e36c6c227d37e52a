//! What WhatsApp and Instagram share as parts of Meta's Graph API.

use reqwest::RequestBuilder;
use serde_json::Value;
use url::Url;

use super::{Line, wire};
use crate::model::{
    Secret,
    message::{Cause, Fault},
};

const DOMAINS: [&str; 5] = [".facebook.com", ".fbsbx.com", ".fbcdn.net", ".whatsapp.net", ".cdninstagram.com"];

/// An error's cause, from its code and subcode.
pub type Causes = fn(i64, i64) -> Cause;

pub async fn call(line: Line<'_>, request: RequestBuilder, token: &Secret, causes: Causes) -> Result<Value, Fault> {
    let (status, body) = wire::call(line, request.bearer_auth(token.expose())).await?;
    let error = &body["error"];
    if status.is_success() && error.is_null() {
        return Ok(body);
    }
    // A 5xx with a code that we do not know is no proof that nothing was sent.
    let known = cause(error, causes).filter(|cause| *cause != Cause::Rejected || !status.is_server_error());
    let cause = known.unwrap_or_else(|| wire::cause_of(status));
    Err(wire::refusal(cause, status, describe(error), token))
}

pub fn cause(error: &Value, causes: Causes) -> Option<Cause> {
    let number = |key: &str| wire::text(&error[key])?.parse().ok();
    Some(causes(number("code")?, number("error_subcode").unwrap_or(0)))
}

pub fn describe(error: &Value) -> Option<String> {
    let code = wire::text(&error["code"]).map(|code| format!("(#{code})"));
    let title = wire::text(&error["message"]).or_else(|| wire::text(&error["title"]));
    let code = code.filter(|code| !title.as_ref().is_some_and(|title| title.contains(code)));
    let details = wire::text(&error["error_data"]["details"]).map(|details| format!("- {details}"));
    let parts: Vec<_> = [code, title, details].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

/// A success that names no message may still have sent one.
pub fn message_id(id: &Value) -> Result<String, Fault> {
    wire::id(id).ok_or_else(|| Fault::new(Cause::NoAnswer, "the provider's answer names no message"))
}

pub fn owns(base: &Url, url: &Url) -> bool {
    let is_metas = url.domain().is_some_and(|host| DOMAINS.iter().any(|domain| host.ends_with(domain)));
    url.origin() == base.origin() || (url.scheme() == "https" && is_metas)
}
