//! Work that has started finishes, whether it is the server or the caller that leaves.

use serde_json::json;
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tokio_util::sync::CancellationToken;

use super::process::{Process, rows};
use crate::harness::*;

/// Keeps the sink and the provider from answering until the gate is cancelled.
fn hold_answers(setup: &Setup) -> CancellationToken {
    let gate = CancellationToken::new();
    let (for_sink, for_provider) = (gate.clone(), gate.clone());
    setup.sink.respond(move |_| Reply::status(200).after(&for_sink));
    setup.graph.respond(move |seen| meta::usual(seen).after(&for_provider));
    gate
}

#[tokio::test]
async fn sigterm_finishes_the_work_in_flight_and_exits_with_zero() {
    let setup = Setup::new("templates.promo.mode = 'queued'").await;
    let gate = hold_answers(&setup);
    let mut process = Process::serve(&setup).await;
    assert_eq!(process.receive(&event("order.paid", json!({}))).await.status, 200);
    assert_eq!(process.dispatch(MARKETING, &phone(1), &["Ana"]).await.outcome(), (200, "queued"));

    let stop = async {
        setup.sink.wait_for(1).await;
        setup.graph.wait_for(2).await;
        process.terminate();
        process.line("finishing the work in flight").await;
        gate.cancel();
    };
    let (answer, ()) = tokio::join!(process.dispatch(UTILITY, PHONE, &["Ana", "9h"]), stop);
    assert_eq!(answer.outcome(), (200, "sent"));
    assert_eq!(process.exit().await.code(), Some(0));

    let deliveries = rows(&setup, &["deliveries", "list"]).await;
    assert_like(&deliveries[0], json!({"event": "order.paid", "status": "delivered", "attempts": 1}));
    assert_like(&json!(rows(&setup, &["requests", "list"]).await), json!([{"status": "done"}, {"status": "done"}]));
}

#[tokio::test]
async fn a_send_is_recorded_although_its_caller_hung_up() {
    let setup = Setup::new("").await;
    let gate = hold_answers(&setup);
    let process = Process::serve(&setup).await;
    let mut caller = TcpStream::connect(process.url.trim_start_matches("http://")).await.unwrap();
    let path = format!("/api/webhooks/template-dispatch/{MARKETING}?phone_number={PHONE}&v1=Ana");
    caller.write_all(format!("POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n").as_bytes()).await.unwrap();
    setup.graph.wait_for(1).await;
    drop(caller);
    assert_eq!(process.get("/readyz").await.status, 200);
    gate.cancel();

    let sent = eventually("message.sent", async || setup.sink.events("message.sent").pop()).await;
    assert_eq!(sent["content"], "Oferta para Ana!");
    assert_eq!(rows(&setup, &["requests", "list"]).await[0]["status"], "done");
    assert_eq!(process.dispatch(MARKETING, PHONE, &["Ana"]).await.outcome(), (409, "DUPLICATE_SEND"));
}
