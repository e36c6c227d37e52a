//! Pages, bodies and rate limits.

use serde_json::{Value, json};

use super::clinic::*;
use crate::harness::*;

#[tokio::test]
async fn cursors_walk_a_list_once_even_when_all_its_times_are_equal() {
    let clinic = Clinic::open().await;
    let (tag, conversation) = (clinic.tag("Todos").await, clinic.hears(PHONE, "oi").await);
    for number in 0..5 {
        let contact = clinic.hears(&phone(number), "oi").await;
        clinic.hears(PHONE, "oi").await;
        bare(&clinic.api, "PUT", &format!("/contacts/{contact}/tags/{tag}")).await;
        clinic.tag(&format!("Tag {number}")).await;
    }
    let messages = format!("/conversations/{conversation}/messages");
    let lists = [
        ("/contacts?".to_owned(), 6),
        ("/contacts?updated_since=2026-11-03T12:00:00Z&".to_owned(), 6),
        ("/conversations?".to_owned(), 6),
        ("/conversations?order=asc&".to_owned(), 6),
        (format!("{messages}?"), 6),
        (format!("{messages}?order=asc&"), 6),
        (format!("/tags/{tag}/contacts?"), 5),
        ("/tags?".to_owned(), 6),
        ("/custom-fields?".to_owned(), 3),
    ];
    for (path, count) in lists {
        let (mut seen, mut cursor) = (Vec::<Value>::new(), String::new());
        loop {
            let page = clinic.api.get(&format!("{path}limit=2{cursor}")).await.json;
            let items = page["data"].as_array().unwrap();
            assert!((1..=2).contains(&items.len()), "{path}");
            seen.extend(items.iter().map(|item| item["id"].clone()));
            let Some(next) = page["next_cursor"].as_str() else { break };
            cursor = format!("&cursor={next}");
        }
        assert_eq!(seen.len(), count, "{path}");
        assert_eq!(json!(seen), listed(&clinic.api, &path, "/id").await, "{path}");
    }

    let cursor = clinic.api.get("/conversations?limit=1").await.text("/next_cursor");
    for path in [
        format!("/contacts?cursor={cursor}"),
        format!("/conversations?order=asc&cursor={cursor}"),
        format!("/conversations?cursor=B{}", &cursor[1..]),
        "/conversations?cursor=".to_owned(),
    ] {
        assert_refused(&clinic.api.get(&path).await, 400, "invalid_cursor", json!({}));
    }
}

#[tokio::test]
async fn a_page_has_50_items_unless_asked_for_1_to_100() {
    let clinic = Clinic::open().await;
    for number in 0..51 {
        clinic.tag(&format!("Tag {number}")).await;
    }
    for (query, count) in [("", 50), ("?limit=1", 1), ("?limit=100", 51)] {
        assert_eq!(listed(&clinic.api, &format!("/tags{query}"), "/id").await.as_array().unwrap().len(), count);
    }
    for path in ["/tags?limit=0", "/tags?limit=101", "/tags?limit=-1", "/tags?limit=ten", "/webhooks?limit=5"] {
        assert_malformed(&clinic.api.get(path).await, "limit");
    }
}

#[tokio::test]
async fn a_request_outside_the_format_is_refused_with_details() {
    let clinic = Clinic::open().await;
    for body in ["", "{", "[]", "{}", r#"{"name": 7}"#] {
        assert_malformed(&Answer::of(clinic.api.request("POST", "/tags").body(body)).await, "");
    }
    assert_malformed(&clinic.api.get("/contacts?updated_since=yesterday").await, "updated_since");
    assert_malformed(&clinic.api.get("/conversations?channel=fax").await, "channel");
    assert_refused(&clinic.api.get("/nothing").await, 404, "not_found", json!({}));
    assert_refused(&bare(&clinic.api, "PUT", "/tags").await, 405, "method_not_allowed", json!({}));
    let from_a_page = Answer::of(clinic.api.request("GET", "/me").header("Origin", "https://example.com")).await;
    assert_eq!(from_a_page.header("access-control-allow-origin"), "");
}

#[tokio::test]
async fn each_kind_of_call_has_its_own_limit_for_all_keys_together() {
    let gateway = Gateway::with("accounts.clinica.api_limits = { read = 2, write = 2, send = 2 }").await;
    let (first, second) = (gateway.api().await, gateway.api().await);
    gateway.advance("15s");
    let test = format!("/webhooks/{NOBODY}/test");
    let calls = [("read", "GET", "/me"), ("write", "POST", "/tags"), ("send", "POST", test.as_str())];
    for (kind, method, path) in calls {
        for (api, remaining) in [(&first, "1"), (&second, "0")] {
            let answer = bare(api, method, path).await;
            let headers = ["ratelimit-limit", "ratelimit-remaining", "ratelimit-reset"].map(|name| answer.header(name));
            assert_eq!(headers, ["2", remaining, "45"]);
        }
        let over = bare(&first, method, path).await;
        assert_refused(&over, 429, "rate_limited", json!({"kind": kind, "limit": 2, "retry_after": 45}));
        assert_eq!([over.header("retry-after"), over.header("ratelimit-remaining")], ["45", "0"]);
    }
    gateway.advance("44s");
    assert_eq!(first.get("/me").await.status, 429);
    gateway.advance("1s");
    assert_eq!(first.get("/me").await.header("ratelimit-remaining"), "1");
}
