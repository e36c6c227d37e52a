//! The `http_request` block. Every URL here leads to the test's own loopback server.

use serde_json::json;

use super::support::*;

#[tokio::test]
async fn a_request_carries_values_as_data_and_its_answer_fills_variables() {
    let (clinic, server) = (Clinic::with(OPEN_LOOPBACK).await, Recorder::start().await);
    server.respond(|_| Reply::json(201, json!({"slots": [{"at": "9h {{contact.id}}"}]})));
    let request = json!({
        "type": "http_request", "method": "PUT", "url": server.url.clone() + "/find?q={{message.text}}",
        "headers": {"X-Said": "{{message.text}}"}, "body": {"url": "{{message.text}}", "count": 1},
    });
    let nodes = json!([request, say("{{response.status}}: {{response.body.slots.0.at}}{{response.body.absent}}")]);
    clinic.launch_on(on("message.received"), nodes).await;
    clinic.hears(PHONE, "a&b=\"c\"\nd").await;
    clinic.settle().await;
    let seen = &server.all()[0];
    assert_eq!([seen.method.as_str(), seen.path.as_str()], ["PUT", "/find?q=a%26b%3D%22c%22%0Ad"]);
    assert_eq!((seen.header("x-said"), seen.json()), ("a&b=\"c\" d", json!({"url": "a&b=\"c\"\nd", "count": 1})));
    assert_eq!(clinic.said(), json!(["201: 9h {{contact.id}}"]));
}

#[tokio::test]
async fn an_error_a_redirect_or_too_long_an_answer_fails_the_step_without_a_retry() {
    let (clinic, server) = (Clinic::with(OPEN_LOOPBACK).await, Recorder::start().await);
    let contact = clinic.enroll(PHONE).await;
    server.respond(|seen| match seen.path.as_str() {
        "/error" => Reply::status(500),
        "/moved" => Reply::status(307).header("location", "/full"),
        "/full" => Reply::raw(200, vec![b'x'; 65_536]),
        _ => Reply::raw(200, vec![b'x'; 65_537]),
    });
    let rows = [
        ("error", json!("0: HTTP 500")),
        ("moved", json!("0: HTTP 307")),
        ("full", json!(null)),
        ("over", json!("0: the response is larger than 65536 bytes")),
    ];
    for (end, reason) in rows {
        let path =
            clinic.run(&contact, json!([{"type": "http_request", "url": format!("{}/{end}", server.url)}])).await;
        assert_eq!(clinic.last_run(&path).await["reason"], reason);
    }
    clinic.pass("1h").await;
    assert_eq!(server.all().len(), 4);
}

#[tokio::test]
async fn a_server_that_never_answers_leads_to_on_error() {
    let clinic = Clinic::with(&format!("{OPEN_LOOPBACK}\ndelivery.timeout = '200ms'")).await;
    let server = Recorder::start().await;
    server.respond(|_| Reply::hang());
    let request = json!({"type": "http_request", "url": server.url, "next": null, "on_error": "1"});
    let path = clinic.run(&clinic.enroll(PHONE).await, json!([request, add_tag("Sem CRM")])).await;
    let steps = json!([{"outcome": "failed", "detail": "no answer in time"}, {"outcome": "done"}]);
    assert_like(&clinic.last_run(&path).await, json!({"status": "completed", "steps": steps}));
}

#[tokio::test]
async fn a_name_that_resolves_to_a_private_address_is_not_called() {
    let (clinic, server) = (Clinic::open().await, Recorder::start().await);
    clinic.resolve("crm.test", "127.0.0.1");
    let request = json!({"type": "http_request", "url": server.url.replace("127.0.0.1", "crm.test")});
    let run = clinic.last_run(&clinic.run(&clinic.enroll(PHONE).await, json!([request])).await).await;
    assert!(run["reason"].as_str().unwrap().contains("private"), "{run:#}");
    assert!(server.all().is_empty());
}

#[tokio::test]
async fn json_too_deep_to_store_is_text_in_an_answer_and_refused_in_a_graph() {
    let (clinic, server) = (Clinic::with(OPEN_LOOPBACK).await, Recorder::start().await);
    let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
    server.respond(move |_| Reply::raw(200, nested(126)));
    let path = clinic.run(&clinic.enroll(PHONE).await, json!([{"type": "http_request", "url": server.url}])).await;
    assert_eq!(clinic.statuses(&path).await, json!(["completed"]));
    let body: serde_json::Value = nested(100).parse().unwrap();
    let deep = clinic.definition(json!([{"type": "http_request", "url": server.url, "body": body}]));
    assert_eq!(clinic.api.post("/workflows", deep).await.outcome(), (422, "invalid_graph"));
}

#[tokio::test]
async fn a_customers_text_may_have_accents_in_a_header_but_cannot_climb_the_path() {
    let (clinic, server) = (Clinic::with(OPEN_LOOPBACK).await, Recorder::start().await);
    let url = server.url.clone() + "/customers/7/bookings/{{message.text}}";
    let request = json!({"type": "http_request", "url": url, "headers": {"X-Said": "{{message.text}}"}});
    let path = clinic.launch_on(on("message.received"), json!([request])).await;
    for said in ["João", "..", "."] {
        clinic.hears(PHONE, said).await;
        clinic.pass("1s").await;
    }
    assert_eq!(clinic.statuses(&path).await, json!(["failed", "failed", "completed"]));
    assert_eq!(
        server.all().iter().map(|seen| seen.headers["x-said"].as_bytes()).collect::<Vec<_>>(),
        ["João".as_bytes()]
    );
}
