//! Metrics and logs: what they tell, and what they must never hold.

use serde_json::{Value, json};

use super::process::{Process, spare_address};
use crate::harness::*;

const PRIVATE: [&str; 11] = [
    SOURCE_SECRET,
    INBOUND_SECRET,
    SINK_SECRET,
    APP_SECRET,
    META_TOKEN,
    VERIFY_TOKEN,
    UTILITY,
    MARKETING,
    PHONE,
    "Gertrudes",
    "no-such-place",
];

/// Successes and failures on every route, each with something private in it.
async fn make_traffic(setup: &Setup, client: &Client) {
    assert_eq!(client.receive(&event("order.paid", json!({"name": "Gertrudes"}))).await.status, 200);
    assert_eq!(client.lead(PHONE, "Gertrudes").await.status, 200);
    assert_eq!(client.dispatch(UTILITY, PHONE, &["Gertrudes", "9h"]).await.status, 200);
    assert_eq!(client.dispatch(UTILITY, PHONE, &["Gertrudes", "9h"]).await.status, 409);
    setup.graph.respond(|_| Reply::json(401, json!({"error": {"code": 190, "message": META_TOKEN}})));
    assert_eq!(client.dispatch(UTILITY, PHONE, &["Gertrudes", "10h"]).await.status, 502);
    client.meta(&meta::text(PHONE, "Aqui é a Gertrudes")).await;
    client.meta(&meta::update("novelty", json!({"about": "Gertrudes"}))).await;
    let handshake = format!("/api/webhooks/channel/comercial?hub.mode=subscribe&hub.verify_token={VERIFY_TOKEN}");
    assert_eq!(client.get(&handshake).await.status, 200);
    assert_eq!(client.get("/no-such-place").await.status, 404);
}

#[track_caller]
fn assert_discreet(text: &str) {
    for private in PRIVATE {
        assert!(!text.contains(private), "{private} is in:\n{text}");
    }
}

/// The value of the series of `name` that has all of `labels`.
fn value(page: &str, name: &str, labels: &[&str]) -> Option<f64> {
    let line = page.lines().find(|line| line.starts_with(name) && labels.iter().all(|label| line.contains(label)))?;
    line.rsplit(' ').next()?.parse().ok()
}

#[tokio::test]
async fn metrics_count_requests_deliveries_and_queues_under_bounded_labels() {
    let address = spare_address();
    let setup = Setup::new(&format!(
        r#"
        metrics_listen = "{address}"
        templates.promo = {{ mode = "queued", status = "PENDING" }}
        webhooks.crm.events = ["order.paid"]
        webhooks.down = {{ url = "@sink/down", secret = "secret", events = ["order.paid"], retry_schedule = ["1h"] }}
        webhooks.gone = {{ url = "@sink/gone", secret = "secret", events = ["order.paid"], retry_schedule = [] }}
        "#
    ))
    .await;
    setup.sink.respond(|seen| Reply::status(if seen.path == "/hook" { 200 } else { 500 }));
    let process = Process::serve(&setup).await;
    assert_eq!(process.dispatch(MARKETING, PHONE, &["Gertrudes"]).await.outcome(), (200, "queued"));
    make_traffic(&setup, &process).await;

    let scraper = Client::new(format!("http://{address}"));
    let page = eventually("three attempts to be counted", async || {
        let page = String::from_utf8(scraper.get("/metrics").await.body.to_vec()).unwrap();
        let outcomes = page.lines().filter(|line| line.starts_with("portaria_delivery_attempts_total")).count();
        (outcomes == 3 && value(&page, "portaria_queue_depth", &["deliveries"]) == Some(1.0)).then_some(page)
    })
    .await;
    let dispatch = r#"route="/api/webhooks/template-dispatch/{token}""#;
    let series = [
        ("portaria_requests_total", vec![dispatch, r#"status="200""#], 2.0),
        ("portaria_requests_total", vec![dispatch, r#"status="409""#, r#"code="DUPLICATE_SEND""#], 1.0),
        ("portaria_requests_total", vec![r#"route="unknown""#, r#"status="404""#], 1.0),
        ("portaria_delivery_attempts_total", vec![r#"outcome="delivered""#], 1.0),
        ("portaria_delivery_attempts_total", vec![r#"outcome="will_retry""#], 1.0),
        ("portaria_delivery_attempts_total", vec![r#"outcome="failed""#], 1.0),
        ("portaria_sends_total", vec![r#"outcome="accepted""#], 1.0),
        ("portaria_sends_total", vec![r#"outcome="authorization_lost""#], 1.0),
        ("portaria_channel_updates_total", vec![r#"outcome="applied""#], 1.0),
        ("portaria_channel_updates_total", vec![r#"outcome="not_understood""#], 1.0),
        ("portaria_queue_depth", vec![r#"queue="requests""#], 1.0),
        ("portaria_database_up", vec![], 1.0),
    ];
    for (name, labels, expected) in series {
        assert_eq!(value(&page, name, &labels), Some(expected), "{name} {labels:?} in\n{page}");
    }
    for queue in ["deliveries", "requests"] {
        assert!(value(&page, "portaria_queue_oldest_seconds", &[queue]).unwrap() > 0.0, "{page}");
    }
    assert!(page.lines().all(|line| line.is_empty() || line.starts_with('#') || line.starts_with("portaria_")));
    assert_discreet(&page);
    assert_eq!(process.get("/metrics").await.status, 404);
}

#[tokio::test]
async fn json_logs_carry_the_request_id_and_nothing_private() {
    let setup = Setup::new("log_format = 'json'\nlog_level = 'debug'").await;
    let mut process = Process::serve(&setup).await;
    make_traffic(&setup, &process).await;
    let refused = Answer::of(process.request("POST", "/api/webhooks/receive/prosalab").body("Gertrudes")).await;
    process.terminate();
    assert!(process.exit().await.success());

    let log = process.output();
    let lines: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
    let line = lines.iter().find(|line| line["span"]["request_id"] == refused.header("x-request-id")).unwrap();
    assert_like(line, json!({"route": "/api/webhooks/receive/{source}", "status": 401, "code": "INVALID_SIGNATURE"}));
    assert!(lines.iter().any(|line| line["outcome"] == "not_understood"), "{log}");
    assert_discreet(&log);
}
