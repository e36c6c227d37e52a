//! A peer that misbehaves costs only itself.

use std::convert::Infallible;

use axum::body::Body;
use bytes::Bytes;
use futures_util::stream;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_util::sync::CancellationToken;

use super::process::{Process, rows};
use crate::harness::*;

const EVENTS: usize = 10;

async fn all_delivered(setup: &Setup, webhook: &str) {
    let args = ["deliveries", "list", "--status", "delivered", "--webhook", webhook];
    eventually(webhook, async || (rows(setup, &args).await.len() == EVENTS).then_some(())).await;
}

#[tokio::test]
async fn a_hanging_url_holds_only_its_concurrency_and_an_endless_response_is_cut_short() {
    let setup = Setup::new(
        r#"
        delivery.timeout = "10m"
        webhooks.hanging = { url = "@sink/hanging", secret = "secret-of-a-webhook", concurrency = 3 }
        webhooks.endless = { url = "@sink/endless", secret = "secret-of-a-webhook" }
        "#,
    )
    .await;
    let gate = CancellationToken::new();
    let held = gate.clone();
    setup.sink.respond(move |seen| match seen.path.as_str() {
        "/hanging" => Reply::status(200).after(&held),
        "/endless" => {
            let chunk = || Ok::<_, Infallible>(Bytes::from(vec![b'x'; 4096]));
            Reply::raw(200, Body::from_stream(stream::repeat_with(chunk)))
        }
        _ => Reply::status(200),
    });
    let process = Process::serve(&setup).await;
    for _ in 0..EVENTS {
        assert_eq!(process.receive(&event("order.paid", json!({}))).await.status, 200);
    }

    setup.sink.wait_for(2 * EVENTS + 3).await;
    all_delivered(&setup, "crm").await;
    all_delivered(&setup, "endless").await;
    assert_eq!(setup.sink.all().iter().filter(|seen| seen.path == "/hanging").count(), 3);

    gate.cancel();
    all_delivered(&setup, "hanging").await;
    assert_eq!(setup.sink.all().len(), 3 * EVENTS);
}

#[tokio::test]
async fn clients_that_never_finish_their_headers_delay_nobody_and_are_dropped() {
    let setup = Setup::new("").await;
    let process = Process::serve(&setup).await;
    let mut stalled = Vec::new();
    for _ in 0..50 {
        let mut client = TcpStream::connect(process.url.trim_start_matches("http://")).await.unwrap();
        client.write_all(b"POST /api/webhooks/receive/prosalab HTTP/1.1\r\nHost: a\r\nX-Slow: ").await.unwrap();
        stalled.push(client);
    }
    assert_eq!(process.receive(&event("order.paid", json!({}))).await.outcome(), (200, "accepted"));
    setup.sink.wait_for(1).await;

    for mut client in stalled {
        let mut answer = Vec::new();
        let closed = tokio::time::timeout(std::time::Duration::from_mins(2), client.read_to_end(&mut answer)).await;
        assert!(closed.is_ok(), "the connection was kept open");
    }
}
