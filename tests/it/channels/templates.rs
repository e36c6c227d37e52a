//! Templates follow what Meta says of them.

use serde_json::{Value, json};

use super::{fixture, with};
use crate::harness::*;

/// An update about `lembrete`, which names the business and no number.
fn about_reminder(field: &str, time: usize, fields: Value) -> Value {
    let value = with(json!({"message_template_name": "lembrete", "message_template_language": "pt-BR"}), fields);
    json!({"entry": [{"id": "100", "time": time, "changes": [{"field": field, "value": value}]}]})
}

#[tokio::test]
async fn a_status_update_opens_or_closes_a_template_and_outlasts_a_restart() {
    let mut gateway = Gateway::start().await;
    let cases = [
        (json!({"event": "FLAGGED"}), "sent"),
        (json!({"event": "PAUSED", "message_template_language": "en_US"}), "sent"),
        (json!({"event": "PAUSED"}), "TEMPLATE_NOT_APPROVED"),
        (json!({"event": "SOMETHING_NEW"}), "TEMPLATE_NOT_APPROVED"),
        (json!({"event": "REINSTATED"}), "sent"),
        (json!({"event": "PAUSED"}), "TEMPLATE_NOT_APPROVED"),
        (json!({"event": "APPROVED"}), "sent"),
        (json!({"event": "DISABLED"}), "TEMPLATE_NOT_APPROVED"),
    ];
    for (number, (fields, outcome)) in cases.into_iter().enumerate() {
        gateway.meta(&about_reminder("message_template_status_update", 1_793_700_000 + number, fields)).await;
        gateway.settle().await;
        assert_eq!(gateway.dispatch(UTILITY, &phone(number), &["Ana", "9h"]).await.outcome().1, outcome, "{number}");
    }
    gateway.restart("").await;
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", "9h"]).await.outcome().1, "TEMPLATE_NOT_APPROVED");
}

#[tokio::test]
async fn a_change_of_category_changes_the_duplicate_window_and_its_advance_notice_does_not() {
    let gateway = Gateway::start().await;
    gateway.dispatch(UTILITY, PHONE, &["Ana", "8h"]).await;
    let cases = [
        (json!({"new_category": "UTILITY", "correct_category": "MARKETING"}), "9h", "sent"),
        (json!({"previous_category": "UTILITY", "new_category": "MARKETING"}), "10h", "DUPLICATE_SEND"),
    ];
    for (fields, hour, outcome) in cases {
        gateway.meta(&about_reminder("template_category_update", 1_793_700_000, fields)).await;
        gateway.pass("1h").await;
        assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", hour]).await.outcome().1, outcome);
    }
}

#[tokio::test]
async fn sync_reads_every_page_and_changes_nothing_unless_it_can() {
    let gateway = Gateway::start().await;
    let serve = |second_page_works: bool| {
        let mut pages = fixture("meta-templates");
        pages[0]["paging"]["next"] = format!("{}/next", gateway.sink.url).into();
        gateway.graph.respond(move |seen| match seen.path.starts_with("/v27.0/100/message_templates?") {
            true if !seen.path.contains("after=second") => Reply::json(200, pages[0].clone()),
            true if second_page_works => Reply::json(200, pages[1].clone()),
            _ => meta::usual(seen),
        });
    };
    let before = gateway.rows(&["templates", "list"]).await;
    serve(false);
    assert!(gateway.try_cli(&["templates", "sync"]).await.unwrap_err().contains("comercial"));
    assert_eq!(gateway.rows(&["templates", "list"]).await, before);

    serve(true);
    assert!(gateway.cli(&["templates", "sync"]).await.contains("3 at Meta, 1 new"));
    assert!(gateway.cli(&["templates", "sync"]).await.contains("3 at Meta, 0 new"));
    assert!(gateway.sink.all().is_empty(), "the token follows no link");
    let mut listed = gateway.rows(&["templates", "list"]).await;
    listed.sort_by_key(|template| template["name"].to_string());
    let expected = json!([
        {"name": "lembrete", "body": "{{1}}, até lá: {{2}}."},
        {"name": "promo", "status": "PAUSED"},
        {"name": "retorno", "language": "en_US", "status": "APPROVED"},
    ]);
    assert_like(&json!(listed), expected);

    let token = listed[2]["url"].as_str().unwrap().rsplit('/').next().unwrap();
    let request = gateway.to_template(token).json(&json!({"phone_number": PHONE, "variables": {"name": "Ana"}}));
    assert_eq!(Answer::of(request).await.outcome(), (200, "sent"));
    let parameter = &gateway.graph.sends()[0]["template"]["components"][0]["parameters"][0];
    assert_like(parameter, json!({"parameter_name": "name", "text": "Ana"}));
}

#[tokio::test]
async fn a_pause_that_comes_after_its_own_end_changes_nothing() {
    let gateway = Gateway::start().await;
    for (time, event) in [(1_793_700_060, "REINSTATED"), (1_793_700_000, "PAUSED")] {
        gateway.meta(&about_reminder("message_template_status_update", time, json!({"event": event}))).await;
    }
    gateway.settle().await;
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", "9h"]).await.outcome(), (200, "sent"));
}

#[tokio::test]
async fn a_category_that_comes_after_a_later_one_changes_nothing() {
    let gateway = Gateway::start().await;
    for (time, category) in [(1_793_703_600, "MARKETING"), (1_793_700_000, "UTILITY")] {
        gateway.meta(&about_reminder("template_category_update", time, json!({"new_category": category}))).await;
    }
    gateway.settle().await;
    gateway.dispatch(UTILITY, PHONE, &["Ana", "8h"]).await;
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", "9h"]).await.outcome().1, "DUPLICATE_SEND");
}
