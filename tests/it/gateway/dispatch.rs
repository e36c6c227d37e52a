//! Template dispatch: what reaches Meta, and what is refused.

use serde_json::json;

use super::support::*;
use crate::harness::*;

#[tokio::test]
async fn a_dispatch_creates_the_contact_calls_meta_and_raises_message_sent() {
    let gateway = Gateway::start().await;
    gateway.graph.respond(|_| meta::accepted("wamid.first"));
    let answer = gateway.dispatch(UTILITY, "(48) 9999-0000", &["João", "Retorno"]).await;
    let (contact, message) = (gateway.contact(PHONE).await["id"].clone(), answer.text("/message_id"));
    assert_eq!(
        answer.json,
        json!({"ok": true, "wamid": "wamid.first", "contact_id": contact, "message_id": message, "action": "sent"})
    );
    let call = gateway.graph.all().remove(0);
    assert_eq!(call.path, "/v27.0/200/messages");
    assert_eq!(call.header("authorization"), format!("Bearer {META_TOKEN}"));
    let parameters = json!([{"type": "text", "text": "João"}, {"type": "text", "text": "Retorno"}]);
    assert_like(
        &call.json(),
        json!({"messaging_product": "whatsapp", "to": "+5548999990000", "type": "template",
               "biz_opaque_callback_data": message,
               "template": {"name": "lembrete", "language": {"code": "pt_BR"},
                            "components": [{"type": "body", "parameters": parameters}]}}),
    );
    gateway.settle().await;
    assert_eq!(gateway.sink.events("contact.created").len(), 1);
    assert_like(
        &json!(gateway.sink.events("message.sent")),
        json!([{"message_id": message, "type": "template", "content": "Olá João, confirmamos: Retorno.",
                "media_url": null, "media_mimetype": null, "media_caption": null, "direction": "outbound",
                "sender_type": "api", "status": "sent", "created_at": gateway.now(),
                "contact": {"id": contact, "phone": PHONE, "is_ai_enabled": true, "external_ai_enabled": true,
                            "ai_paused_until": null, "opted_out_at": null},
                "connection": {"type": "whatsapp", "name": "Comercial"}}]),
    );
}

#[tokio::test]
async fn the_sample_requests_work_as_they_are() {
    let gateway = Gateway::start().await;
    for (name, outcome) in [("requests/inbound.json", CREATED), ("requests/inbound.form", UPDATED)] {
        assert_eq!(Answer::of(gateway.to_leads().body(fixture(name))).await.outcome(), outcome);
    }
    Answer::of(gateway.to_template(UTILITY).body(fixture("requests/dispatch.json"))).await;
    assert_eq!(last_values(&gateway), ["Otávio", "limpeza na quinta, às 15h"]);
    Answer::of(gateway.to_template(&format!("{UTILITY}?{}", fixture("requests/dispatch.query").trim()))).await;
    assert_eq!(last_values(&gateway), ["Otávio", "retorno na sexta"]);
    assert_eq!(recipients(&gateway), ["5541988776655"; 2]);
}

#[tokio::test]
async fn each_bad_request_gets_its_code_and_leaves_nothing_behind() {
    let gateway = Gateway::start().await;
    for token in ["promo", "00000000-0000-0000-0000-000000000000", "7f0c2a1e-5b3d-4e8f-9a6c-1d2e3f4a5b6c", "%FF"] {
        assert_refused(&gateway.dispatch(token, PHONE, &["Ana"]).await, 404, "TEMPLATE_NOT_FOUND", "token");
    }
    for (body, code, cause) in [
        (json!({"v1": "Ana"}), "MISSING_PHONE", "phone_number"),
        (json!({"phone_number": "", "v1": "Ana"}), "MISSING_PHONE", "phone_number"),
        (json!({"phone_number": "98888-7777", "v1": "Ana"}), "INVALID_PHONE", "DDD"),
        (json!({"phone_number": "+351912345678", "v1": "Ana"}), "INVALID_PHONE", "allow_international"),
        (json!({"phone_number": [PHONE, PHONE], "v1": "Ana"}), "INVALID_PHONE", "list"),
        (json!({"phone_number": PHONE}), "INVALID_PAYLOAD", "variable 1"),
        (json!({"phone_number": PHONE, "v1": " \n"}), "INVALID_PAYLOAD", "variable 1"),
        (json!({"phone_number": PHONE, "v1": "%FIRSTNAME%"}), "INVALID_PAYLOAD", "%FIRSTNAME%"),
        (json!({"phone_number": PHONE, "v1": "a".repeat(1025)}), "INVALID_PAYLOAD", "1024"),
    ] {
        assert_refused(&Answer::of(gateway.to_template(MARKETING).json(&body)).await, 400, code, cause);
    }
    assert_eq!((row_count(&gateway, "contacts").await, gateway.graph.all().len()), (0, 0));
}

#[tokio::test]
async fn refusals_rank_in_the_documented_order() {
    let mut gateway = Gateway::with("templates.promo.rate_limit.per_endpoint = 1").await;
    assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Ana"]).await.outcome(), SENT);
    gateway.cli(&["contacts", "opt-out", PHONE]).await;
    gateway.cli(&["contacts", "block", PHONE]).await;
    reconfigure(&mut gateway, "templates.promo.status = 'PAUSED'\naccounts.clinica.webhook_v2_enabled = false").await;
    let lacking = json!({"phone_number": PHONE});
    let (huge, small) = (padded(&lacking, 51_201), lacking.to_string());
    // Each step mends the fault that the step before it was refused for.
    for (mend, body, status, code, cause) in [
        ("", &huge, 403, "FEATURE_DISABLED", "webhook_v2_enabled"),
        ("accounts.clinica.webhook_v2_enabled = true", &huge, 403, "TEMPLATE_NOT_APPROVED", "PAUSED"),
        ("templates.promo.status = 'APPROVED'", &huge, 429, "RATE_LIMITED", "minute"),
        ("templates.promo.rate_limit.per_endpoint = 9", &huge, 413, "INVALID_PAYLOAD", "51200"),
        ("", &small, 400, "INVALID_PAYLOAD", "variable 1"),
    ] {
        reconfigure(&mut gateway, mend).await;
        assert_refused(&Answer::of(gzipped(gateway.to_template(MARKETING), body)).await, status, code, cause);
    }
    for (code, cause, mend) in [("CONTACT_OPTED_OUT", "asked", "opt-in"), ("CONTACT_BLOCKED", "blocked", "unblock")] {
        assert_refused(&gateway.dispatch(MARKETING, "554899990000", &["Ana"]).await, 403, code, cause);
        gateway.cli(&["contacts", mend, PHONE]).await;
    }
    assert_refused(&gateway.dispatch(MARKETING, PHONE, &["Ana"]).await, 409, "DUPLICATE_SEND", "window");
    assert_eq!(recipients(&gateway), [PHONE]);
}

#[tokio::test]
async fn a_template_may_allow_foreign_numbers() {
    let gateway = Gateway::with("templates.promo.allow_international = true").await;
    assert_eq!(gateway.dispatch(MARKETING, "351912345678", &["Nuno"]).await.outcome(), (400, "INVALID_PHONE"));
    assert_eq!(gateway.dispatch(MARKETING, "+351 912 345 678", &["Nuno"]).await.outcome(), SENT);
    assert_eq!(recipients(&gateway), ["351912345678"]);
}

#[tokio::test]
async fn the_sandbox_reports_a_send_delivered_and_calls_nobody() {
    let gateway = Gateway::with("connections.ensaio.kind = 'sandbox'\ntemplates.promo.connection = 'ensaio'").await;
    let answer = gateway.dispatch(MARKETING, PHONE, &["Ana"]).await;
    assert!(!answer.text("/wamid").is_empty());
    gateway.settle().await;
    assert_like(&json!(gateway.sink.events("message.sent")), json!([{"content": "Oferta para Ana!"}]));
    assert_like(&json!(gateway.sink.events("message.status_updated")), json!([{"status": "delivered"}]));
    assert!(gateway.graph.all().is_empty());
}
