//! Asking to leave, and what follows from it.

use serde_json::{Value, json};

use super::{raised, status, with};
use crate::harness::*;

async fn has_left(gateway: &Gateway, to: &str) -> bool {
    gateway.dispatch(UTILITY, to, &["Ana", &meta::new_wamid()]).await.outcome().1 == "CONTACT_OPTED_OUT"
}

#[tokio::test]
async fn only_a_whole_keyword_opts_out_whatever_its_case_accents_and_punctuation() {
    let gateway = Gateway::start().await;
    let leaving = ["sair", " SAIR!! ", "Saír.", "parar", "Pare", "stop", "descadastrar", "Bloquear  mensagens"];
    let staying = ["vou sair de casa", "não parar", "sairá", "bloquear", "!!!"];
    for (number, said) in leaving.iter().chain(&staying).enumerate() {
        gateway.meta(&meta::text(&phone(number), said)).await;
        assert_eq!(has_left(&gateway, &phone(number)).await, leaving.contains(said), "{said}");
    }
    assert_eq!(gateway.graph.sends().len(), staying.len());
    assert_eq!(raised(&gateway, "contact.opted_out").await.len(), leaving.len());
}

#[tokio::test]
async fn an_accounts_own_keywords_replace_the_usual_ones() {
    let gateway = Gateway::with("accounts.clinica.opt_out_keywords = ['Não quero']").await;
    for (said, leaves) in [("sair", false), ("nao quero", true)] {
        gateway.meta(&meta::text(PHONE, said)).await;
        assert_eq!(has_left(&gateway, PHONE).await, leaves, "{said}");
    }
}

#[tokio::test]
async fn the_source_is_campaign_reply_only_when_a_marketing_template_is_quoted() {
    let gateway = Gateway::start().await;
    let typed = json!({"type": "text", "text": {"body": "Sair"}});
    let tapped = json!({"type": "button", "button": {"payload": "b1", "text": "Bloquear mensagens"}});
    let cases = [
        (MARKETING, &typed, true, "campaign_reply"),
        (MARKETING, &tapped, true, "campaign_reply"),
        (MARKETING, &typed, false, "meta_cloud_inbound"),
        (UTILITY, &tapped, true, "meta_cloud_inbound"),
    ];
    for (number, (token, reply, quotes, source)) in cases.into_iter().enumerate() {
        let to = phone(number);
        let sent = gateway.dispatch(token, &to, &["Ana", "9h"]).await;
        let context = if quotes { json!({"context": {"id": sent.text("/wamid")}}) } else { json!({}) };
        gateway.meta(&meta::message(&to, with(reply.clone(), context))).await;
        let received = raised(&gateway, "message.received").await.remove(number);
        assert_like(&received["contact"], json!({"opted_out_at": gateway.now(), "external_ai_enabled": false}));
        let expected = json!({
            "contact_id": sent.json["contact_id"], "phone": to, "name": "Ana Lima", "source_platform": "whatsapp",
            "connection_id": received["connection"]["id"], "opted_out_at": gateway.now(), "source": source,
        });
        assert_eq!(raised(&gateway, "contact.opted_out").await[number], expected);
    }
}

#[tokio::test]
async fn the_event_goes_out_once_for_each_block_and_again_on_backfill_with_its_date() {
    let gateway = Gateway::start().await;
    let (first, leave) = (gateway.now(), meta::text(PHONE, "sair"));
    gateway.meta(&leave).await;
    gateway.advance("1h");
    for said in ["parar", "Oi de novo"] {
        gateway.meta(&meta::text(PHONE, said)).await;
    }
    assert!(has_left(&gateway, PHONE).await, "writing again lifts nothing");

    gateway.cli(&["contacts", "opt-in", PHONE]).await;
    gateway.meta(&leave).await;
    assert!(!has_left(&gateway, PHONE).await, "Meta's repeat of the old message blocks nothing");
    let second = gateway.now();
    gateway.meta(&meta::text(PHONE, "stop")).await;
    gateway.meta(&meta::text(&phone(1), "Oi")).await;

    gateway.advance("3d");
    gateway.cli(&["contacts", "backfill"]).await;
    let expected = json!([
        {"source": "meta_cloud_inbound", "opted_out_at": first},
        {"source": "meta_cloud_inbound", "opted_out_at": second},
        {"source": "backfill", "opted_out_at": second, "phone": PHONE},
    ]);
    assert_like(&json!(raised(&gateway, "contact.opted_out").await), expected);
}

fn failed_marketing(wamid: &str, to: &str) -> Value {
    json!({"id": wamid, "status": "failed", "recipient_id": to, "errors": [{"code": 131050}]})
}

fn preference(gateway: &Gateway, from: &str, value: &str, ago: &str) -> Value {
    let timestamp: u64 = gateway.unix_time(ago).parse().unwrap();
    let item = json!({"wa_id": from, "category": "marketing_messages", "value": value, "timestamp": timestamp});
    meta::update("user_preferences", json!({"user_preferences": [item]}))
}

#[tokio::test]
async fn metas_marketing_stop_refuses_only_marketing_until_a_later_resume() {
    let gateway = Gateway::start().await;
    let [by_preference, by_status, by_answer] = [1, 2, 3].map(phone);
    gateway.meta(&preference(&gateway, &by_preference, "stop", "0s")).await;
    let wamid = gateway.dispatch(MARKETING, &by_status, &["Ana"]).await.text("/wamid");
    gateway.meta(&status(failed_marketing(&wamid, &by_status))).await;
    gateway.graph.respond(|_| meta::error(400, 131050));
    assert_eq!(gateway.dispatch(MARKETING, &by_answer, &["Ana"]).await.outcome().1, "SEND_FAILED");
    gateway.graph.respond(meta::usual);

    gateway.advance("1h");
    for to in [&by_preference, &by_status, &by_answer] {
        gateway.meta(&preference(&gateway, to, "resume", "2h")).await;
        assert_eq!(gateway.dispatch(MARKETING, to, &["Ana"]).await.outcome().1, "CONTACT_OPTED_OUT", "{to}");
        assert!(!has_left(&gateway, to).await, "{to}");
        gateway.meta(&preference(&gateway, to, "resume", "1m")).await;
        gateway.meta(&preference(&gateway, to, "stop", "2m")).await;
        assert_eq!(gateway.dispatch(MARKETING, to, &["Ana"]).await.outcome(), (200, "sent"), "{to}");
    }
    assert!(raised(&gateway, "contact.opted_out").await.is_empty());
}

#[tokio::test]
async fn a_marketing_failure_from_before_a_resume_stops_nothing() {
    let gateway = Gateway::start().await;
    let wamid = gateway.dispatch(MARKETING, PHONE, &["Ana"]).await.text("/wamid");
    gateway.advance("25h");
    gateway.meta(&preference(&gateway, PHONE, "resume", "10s")).await;
    let failed = failed_marketing(&wamid, PHONE);
    gateway.meta(&status(super::with(failed, json!({"timestamp": gateway.unix_time("50s")})))).await;
    assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Ana"]).await.outcome(), (200, "sent"));
}
