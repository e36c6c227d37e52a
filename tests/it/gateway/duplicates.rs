//! The two duplicate windows, and what opens and shuts them.

use futures_util::future::join_all;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::support::*;
use crate::harness::*;

const SPANISH: &str = "9a2c4e61-0d3b-4f78-b5e9-6c1a8d0f3e27";

#[tokio::test]
async fn equal_content_is_refused_for_ten_minutes_in_utility_and_authentication() {
    for category in ["UTILITY", "AUTHENTICATION"] {
        let gateway = Gateway::with(&format!("templates.promo.category = '{category}'")).await;
        let first = gateway.dispatch(MARKETING, PHONE, &["Ana"]).await;
        assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Bia"]).await.outcome(), SENT);
        assert_eq!(gateway.dispatch(MARKETING, &phone(1), &["Ana"]).await.outcome(), SENT);
        gateway.advance("9m 59s 999ms");
        let again = gateway.dispatch(MARKETING, "48 9999-0000", &[" Ana\n"]).await;
        assert_eq!(again.outcome(), DUPLICATE);
        assert_eq!(
            again.json["existing"],
            json!({"message_id": first.json["message_id"], "sent_at": "2026-11-03T12:00:00.000Z",
                   "next_eligible_at": "2026-11-03T12:10:00.000Z"})
        );
        gateway.advance("1ms");
        assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Ana"]).await.outcome(), SENT);
        assert_eq!(gateway.graph.sends().len(), 4);
    }
}

#[tokio::test]
async fn marketing_goes_by_name_for_a_day_whatever_the_language_or_values_and_across_a_restart() {
    let mut gateway = Gateway::with(&format!(
        "[templates.promo_es]\nconnection = 'comercial'\nname = 'promo'\nlanguage = 'es'\ncategory = 'MARKETING'\n\
         status = 'APPROVED'\nbody = 'Hola'\ndispatch_token = '{SPANISH}'"
    ))
    .await;
    assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Ana"]).await.outcome(), SENT);
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", "hoje"]).await.outcome(), SENT);
    gateway.restart("").await;
    gateway.advance("23h 59m 59s 999ms");
    for token in [MARKETING, SPANISH] {
        let again = gateway.dispatch(token, PHONE, &["Bia"]).await;
        assert_eq!(again.outcome(), DUPLICATE);
        assert_eq!(again.text("/existing/next_eligible_at"), "2026-11-04T12:00:00.000Z");
    }
    gateway.advance("1ms");
    assert_eq!(gateway.dispatch(SPANISH, PHONE, &[]).await.outcome(), SENT);
}

#[tokio::test]
async fn simultaneous_dispatches_send_once() {
    let gateway = Gateway::start().await;
    let spellings = [PHONE, "4899990000"].repeat(8);
    let answers = join_all(spellings.into_iter().map(|phone| gateway.dispatch(MARKETING, phone, &["Ana"]))).await;
    assert_eq!(answers.iter().filter(|answer| answer.outcome() == SENT).count(), 1);
    assert_eq!(answers.iter().filter(|answer| answer.outcome() == DUPLICATE).count(), 15);
    assert_eq!(recipients(&gateway), [PHONE]);
}

#[tokio::test]
async fn a_duplicate_of_a_send_in_flight_has_no_existing() {
    let (gateway, gate) = (Gateway::start().await, CancellationToken::new());
    let held = gate.clone();
    gateway.graph.respond(move |seen| meta::usual(seen).after(&held));
    let (first, second) = tokio::join!(gateway.dispatch(MARKETING, PHONE, &["Ana"]), async {
        gateway.graph.wait_for(1).await;
        let second = gateway.dispatch(MARKETING, PHONE, &["Ana"]).await;
        gate.cancel();
        second
    });
    assert_eq!((first.outcome(), second.outcome()), (SENT, DUPLICATE));
    assert_eq!(second.json.get("existing"), None);
}

#[tokio::test]
async fn a_send_that_the_provider_refuses_frees_the_window() {
    let gateway = Gateway::start().await;
    for (status, code) in [(400, 132_001), (400, 131_026), (429, 130_429), (503, 131_016)] {
        gateway.graph.respond(move |_| meta::error(status, code));
        let answer = gateway.dispatch(MARKETING, PHONE, &["Ana"]).await;
        assert_refused(&answer, 502, "SEND_FAILED", &code.to_string());
        assert_eq!(answer.json.get("outcome_unknown"), None);
    }
    gateway.graph.respond(meta::usual);
    gateway.pass("1h").await;
    assert_eq!((gateway.graph.sends().len(), gateway.sink.events("message.sent").len()), (4, 0));
    assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Ana"]).await.outcome(), SENT);
}

#[tokio::test]
async fn a_send_with_an_unknown_outcome_is_never_repeated_and_keeps_the_window_shut() {
    let gateway = Gateway::with("connections.comercial.timeout = '2s'").await;
    let replies: [fn() -> Reply; 6] = [
        Reply::hang,
        || Reply::raw(502, "<html>Bad gateway</html>"),
        || Reply::json(200, json!({})),
        || meta::error(500, 1),
        || meta::error(503, 2),
        || meta::error(500, 131_000),
    ];
    for (number, reply) in replies.into_iter().enumerate() {
        gateway.graph.respond(move |_| reply());
        let answer = gateway.dispatch(MARKETING, &phone(number), &["Ana"]).await;
        assert_refused(&answer, 502, "SEND_FAILED", "may have gone out");
        assert_eq!(answer.json["outcome_unknown"], true);
        gateway.graph.respond(meta::usual);
        gateway.pass("1h").await;
        assert_eq!(gateway.dispatch(MARKETING, &phone(number), &["Ana"]).await.outcome(), DUPLICATE);
    }
    assert_eq!(recipients(&gateway), (0..6).map(phone).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_5xx_with_a_code_that_we_do_not_know_keeps_the_window_shut() {
    let gateway = Gateway::start().await;
    gateway.graph.respond(|_| meta::error(504, 504));
    assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Ana"]).await.json["outcome_unknown"], true);
    assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Ana"]).await.outcome(), DUPLICATE);
}
