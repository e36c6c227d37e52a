//! Statuses only move forward, whenever they come.

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{each, raised, status, with};
use crate::harness::*;

async fn moves(gateway: &Gateway, kind: &str, to: &str) -> Vec<Value> {
    let mut events = raised(gateway, kind).await;
    events.retain(|event| event["contact"]["phone"] == to);
    each(&events, "/status")
}

#[tokio::test]
async fn statuses_in_any_order_raise_one_event_for_each_step_forward() {
    let gateway = Gateway::start().await;
    let cases = [
        ("sent delivered read", "delivered read"),
        ("sent read delivered", "read"),
        ("delivered sent read", "delivered read"),
        ("delivered read sent", "delivered read"),
        ("read sent delivered", "read"),
        ("read delivered sent", "read"),
        ("delivered delivered played read", "delivered read"),
        ("sent sent", ""),
        ("failed sent failed", "failed"),
        ("delivered failed", "delivered"),
    ];
    for (number, (reported, expected)) in cases.into_iter().enumerate() {
        let to = phone(number);
        let wamid = gateway.dispatch(MARKETING, &to, &["Ana"]).await.text("/wamid");
        for word in reported.split(' ') {
            gateway.meta(&status(json!({"id": wamid, "status": word, "recipient_id": to}))).await;
        }
        let expected: Vec<_> = expected.split_whitespace().collect();
        assert_eq!(moves(&gateway, "message.status_updated", &to).await, expected, "{reported}");
    }
    assert_eq!(gateway.sink.events("message.sent").len(), cases.len());
    assert_eq!(gateway.sink.events("message.failed").len(), 1);
}

#[tokio::test]
async fn a_status_may_come_ahead_of_the_answer_to_its_send() {
    let gateway = Gateway::start().await;
    let api = gateway.api().await;
    for (number, names_our_id) in [true, false].into_iter().enumerate() {
        let (to, wamid, gate) = (phone(number), meta::new_wamid(), CancellationToken::new());
        let (given, held) = (wamid.clone(), gate.clone());
        gateway.graph.respond(move |_| meta::accepted(&given).after(&held));
        let report = async {
            let send = gateway.graph.wait_for(number + 1).await[number].json();
            let ours = if names_our_id { send["biz_opaque_callback_data"].clone() } else { Value::Null };
            for word in ["delivered", "read", "sent"] {
                gateway.meta(&status(json!({"id": wamid, "status": word, "biz_opaque_callback_data": ours}))).await;
            }
            gate.cancel();
        };
        let (answer, ()) = tokio::join!(gateway.dispatch(MARKETING, &to, &["Ana"]), report);
        assert_eq!((answer.outcome(), answer.text("/wamid")), ((200, "sent"), wamid));
        assert_eq!(moves(&gateway, "message.sent", &to).await, ["sent"]);
        assert_eq!(moves(&gateway, "message.status_updated", &to).await, ["delivered", "read"]);
        assert_eq!(api.get(&format!("/messages/{}", answer.text("/message_id"))).await.json["status"], "read");
    }
}

#[tokio::test]
async fn a_status_settles_a_send_whose_outcome_was_unknown() {
    let gateway = Gateway::start().await;
    let failed = json!({"status": "failed", "errors": [{"code": 131026, "title": "Undeliverable"}]});
    let cases = [(json!({"status": "delivered"}), (409, "DUPLICATE_SEND")), (failed, (200, "sent"))];
    for (number, (report, again)) in cases.into_iter().enumerate() {
        let to = phone(number);
        gateway.graph.respond(|_| Reply::status(502));
        assert_eq!(gateway.dispatch(MARKETING, &to, &["Ana"]).await.json["outcome_unknown"], true);
        assert!(moves(&gateway, "message.sent", &to).await.is_empty());
        gateway.graph.respond(meta::usual);

        let ours = gateway.graph.sends().pop().unwrap()["biz_opaque_callback_data"].take();
        let word = report["status"].clone();
        gateway.meta(&status(with(report, json!({"id": meta::new_wamid(), "biz_opaque_callback_data": ours})))).await;
        assert_eq!(moves(&gateway, "message.status_updated", &to).await, [word]);
        assert_eq!(gateway.dispatch(MARKETING, &to, &["Ana"]).await.outcome(), again);
    }
    let expected = json!([{"status": "failed", "error": "(#131026) Undeliverable", "content": "Oferta para Ana!"}]);
    assert_like(&json!(gateway.sink.events("message.failed")), expected);
}

#[tokio::test]
async fn a_status_of_somebody_elses_message_raises_nothing() {
    let gateway = Gateway::start().await;
    let report =
        json!({"id": "wamid.foreign", "status": "read", "recipient_id": PHONE, "biz_opaque_callback_data": "n-7"});
    gateway.meta(&status(report)).await;
    gateway.settle().await;
    assert!(gateway.sink.all().is_empty() && gateway.contact(PHONE).await.is_null());
}

#[tokio::test]
async fn a_status_that_settles_an_unconfirmed_send_also_settles_its_request() {
    let gateway = Gateway::start().await;
    gateway.graph.respond(|_| Reply::status(500));
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", "9h"]).await.json["outcome_unknown"], true);
    let ours = gateway.graph.sends()[0]["biz_opaque_callback_data"].clone();
    gateway.meta(&status(json!({"id": "wamid.late", "status": "delivered", "biz_opaque_callback_data": ours}))).await;
    assert_like(&gateway.rows(&["requests", "list"]).await[0], json!({"status": "done", "code": null}));
}
