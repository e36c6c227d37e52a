//! Contact inbound: the mapping, the upsert and the refusals.

use futures_util::future::join_all;
use serde_json::json;

use super::support::*;
use crate::harness::*;

const ROUTE: &str = "/api/webhooks/incoming/leads";

#[tokio::test]
async fn a_lead_is_created_and_then_updated_under_any_spelling_of_its_phone() {
    let gateway = Gateway::start().await;
    let first = gateway.lead(PHONE, "João").await;
    let id = first.text("/contact_id");
    assert_eq!(
        first.json,
        json!({
            "ok": true,
            "contact_id": id,
            "action": "created",
            "custom_fields_captured": 0,
            "new_pending_definitions": []
        })
    );
    for (phone, name, kept) in [
        ("(48) 9999-0000", " João\tPedro ", "João Pedro"),
        ("+55 48 99999-0000", "", "João Pedro"),
        ("554899990000", "%FIRSTNAME%", "João Pedro"),
        (PHONE, "Jo\0ca", "Joca"),
    ] {
        assert_like(&gateway.lead(phone, name).await.json, json!({"action": "updated", "contact_id": id}));
        assert_eq!(gateway.contact(PHONE).await["name"], kept);
    }
    gateway.settle().await;
    assert_like(
        &json!(gateway.sink.events("contact.created")),
        json!([{"contact_id": id, "phone": PHONE, "name": "João", "source_platform": "whatsapp",
                "connection_id": null, "created_at": gateway.now()}]),
    );
}

#[tokio::test]
async fn simultaneous_leads_with_one_phone_make_one_contact() {
    let gateway = Gateway::start().await;
    let answers = join_all([PHONE, "4899990000"].repeat(6).into_iter().map(|phone| gateway.lead(phone, "Ana"))).await;
    assert_eq!(answers.iter().filter(|answer| answer.outcome() == CREATED).count(), 1);
    assert_eq!(answers.iter().filter(|answer| answer.outcome() == UPDATED).count(), 11);
    assert_eq!(row_count(&gateway, "contacts").await, 1);
}

#[tokio::test]
async fn an_update_lifts_neither_an_opt_out_nor_a_block() {
    let gateway = Gateway::start().await;
    gateway.cli(&["contacts", "opt-out", PHONE]).await;
    gateway.cli(&["contacts", "block", PHONE]).await;
    assert_eq!(gateway.lead(PHONE, "Ana").await.outcome(), UPDATED);
    let expected = json!({"name": "Ana", "opted_out_at": gateway.now(), "is_blocked": true});
    assert_like(&gateway.contact(PHONE).await, expected);
}

#[tokio::test]
async fn a_public_endpoint_needs_no_secret_and_the_aliases_map_name_and_phone() {
    let gateway =
        Gateway::with("[inbound.site]\nauth_mode = 'public'\nvariable_mapping = { name = '$.n', phone = '$.p' }").await;
    let request = gateway.request("POST", "/api/webhooks/incoming/site");
    let answer = Answer::of(request.json(&json!({"n": "Nuno", "p": "+351 912 345 678"}))).await;
    assert_like(&answer.json, json!({"action": "created", "custom_fields_captured": 0}));
    assert_like(&gateway.contact("+351912345678").await, json!({"name": "Nuno", "phone": "351912345678"}));
}

#[tokio::test]
async fn other_keys_are_custom_fields_and_an_undefined_one_is_pending_once() {
    let gateway = Gateway::with(
        r#"
        inbound.leads.variable_mapping = { plano = "$.plano", idade = "$.idade", origem = "$.origem" }
        custom_fields.plano = { type = "dropdown", options = [{ value = "pro", label = "Profissional" }] }
        custom_fields.idade = { type = "number" }
        "#,
    )
    .await;
    let contact = json!({"phone": PHONE});
    let first =
        gateway.incoming(json!({"contact": contact, "plano": "Profissional", "idade": "41", "origem": "feira"}));
    assert_like(&first.await.json, json!({"custom_fields_captured": 3, "new_pending_definitions": ["origem"]}));
    let second = gateway.incoming(json!({"contact": contact, "plano": "ouro", "idade": "", "origem": "site"})).await;
    assert_like(&second.json, json!({"custom_fields_captured": 1, "new_pending_definitions": []}));
    assert!(second.text("/custom_fields_skipped/0").contains("plano"));
    assert_eq!(gateway.contact(PHONE).await["custom_fields"], json!({"plano": "pro", "idade": 41, "origem": "site"}));
}

#[tokio::test]
async fn each_bad_body_gets_its_code_and_changes_no_contact() {
    let gateway = Gateway::start().await;
    for (body, code, cause) in [
        ("", "INVALID_PAYLOAD", "empty"),
        (r#"{"contact": {"phone": "48999990000""#, "INVALID_PAYLOAD", "JSON"),
        ("<lead id=\"1\"/>", "INVALID_PAYLOAD", "neither"),
        ("{}", "MISSING_PHONE", "$.contact.phone"),
        (r#"{"contact": {"phone": null}}"#, "MISSING_PHONE", "$.contact.phone"),
        (r#"{"contact": {"phone": " "}}"#, "MISSING_PHONE", "$.contact.phone"),
        (r#"{"contact": {"phone": "%PHONE%"}}"#, "MISSING_PHONE", "$.contact.phone"),
        (r#"[{"contact": {"phone": "48999990000"}}, {}]"#, "MISSING_PHONE", "list"),
        (r#"{"contact": {"phone": ["48999990000"]}}"#, "MAPPING_FAILED", "phone_number"),
        (r#"{"contact": {"phone": "48999990000", "firstname": {"a": 1}}}"#, "MAPPING_FAILED", "first_name"),
        (r#"{"contact": {"phone": "não tenho"}}"#, "INVALID_PHONE", "não tenho"),
        (r#"{"contact": {"phone": "351912345678"}}"#, "INVALID_PHONE", "+"),
        (r#"{"contact": {"phone": 5.54899999E+12}}"#, "INVALID_PHONE", "scientific"),
    ] {
        assert_refused(&Answer::of(gateway.to_leads().body(body)).await, 400, code, cause);
    }
    assert_eq!((row_count(&gateway, "contacts").await, row_count(&gateway, "events").await), (0, 0));
}

#[tokio::test]
async fn only_the_exact_secret_in_its_header_is_taken() {
    let gateway = Gateway::start().await;
    for (header, secret) in [
        ("X-Other", INBOUND_SECRET),
        ("X-Prosalab-Secret", ""),
        ("X-Prosalab-Secret", &INBOUND_SECRET[1..]),
        ("X-Prosalab-Secret", &format!("{INBOUND_SECRET}x")),
        ("X-Prosalab-Secret", &INBOUND_SECRET.to_uppercase()),
    ] {
        let request = gateway.request("POST", ROUTE).header(header, secret).body(fixture("requests/inbound.json"));
        assert_refused(&Answer::of(request).await, 401, "INVALID_SECRET", "secret");
    }
    assert_eq!(row_count(&gateway, "contacts").await, 0);
}

#[tokio::test]
async fn refusals_rank_in_the_documented_order() {
    let mut gateway = Gateway::with("inbound.leads.rate_limit = { per_endpoint = 1, per_ip = 1 }").await;
    assert_eq!(gateway.lead(PHONE, "Ana").await.outcome(), CREATED);
    reconfigure(&mut gateway, "inbound.leads.active = false\naccounts.clinica.webhook_v2_enabled = '@unset'").await;
    let huge = padded(&json!({}), 102_401);
    let astray = gzipped(gateway.request("POST", "/api/webhooks/incoming/nobody"), &huge);
    assert_refused(&Answer::of(astray).await, 404, "ENDPOINT_NOT_FOUND", "slug");
    // Each step mends the fault that the step before it was refused for.
    for (mend, secret, body, status, code, cause) in [
        ("", "wrong", huge.as_str(), 410, "ENDPOINT_INACTIVE", "switched off"),
        ("inbound.leads.active = true", "wrong", &huge, 403, "FEATURE_DISABLED", "webhook_v2_enabled"),
        ("accounts.clinica.webhook_v2_enabled = true", "wrong", &huge, 429, "RATE_LIMITED", "IP"),
        ("inbound.leads.rate_limit.per_ip = 9", "wrong", &huge, 401, "INVALID_SECRET", "secret"),
        ("", INBOUND_SECRET, &huge, 429, "RATE_LIMITED", "endpoint"),
        ("inbound.leads.rate_limit.per_endpoint = 9", INBOUND_SECRET, &huge, 413, "INVALID_PAYLOAD", "102400"),
        ("", INBOUND_SECRET, "{}", 400, "MISSING_PHONE", "phone"),
    ] {
        reconfigure(&mut gateway, mend).await;
        let request = gzipped(gateway.request("POST", ROUTE).header("X-Prosalab-Secret", secret), body);
        assert_refused(&Answer::of(request).await, status, code, cause);
    }
}

#[tokio::test]
async fn an_unexpected_database_error_is_a_500_that_leaves_no_half_of_the_change() {
    let gateway = Gateway::start().await;
    gateway.setup.database.execute("ALTER TABLE requests RENAME TO elsewhere").await;
    assert_refused(&gateway.lead(PHONE, "Ana").await, 500, "INTERNAL_ERROR", "internal");
    assert_refused(&gateway.dispatch(MARKETING, PHONE, &["Ana"]).await, 500, "INTERNAL_ERROR", "internal");
    assert_eq!((row_count(&gateway, "contacts").await, row_count(&gateway, "events").await), (0, 0));
    assert!(gateway.graph.all().is_empty());
}
