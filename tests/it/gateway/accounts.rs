//! Two accounts in one database share nothing.

use serde_json::json;

use super::support::*;
use crate::harness::*;

const SHOP_TOKEN: &str = "2f6b8d04-7c1e-4a93-b0d5-e8a3c6f1b759";
const SHOP: &str = r#"
    accounts.loja = { name = "Loja", webhook_v2_enabled = true }
    inbound.vitrine = { account = "loja", auth_mode = "public", variable_mapping = { phone = "$.p", name = "$.n" } }
    connections.balcao = { account = "loja", kind = "sandbox" }
    webhooks.erp = { account = "loja", url = "@sink/erp", secret = "s" }

    [templates.oferta]
    account = "loja"
    connection = "balcao"
    name = "promo"
    category = "MARKETING"
    status = "APPROVED"
    body = "Oferta!"
    dispatch_token = "2f6b8d04-7c1e-4a93-b0d5-e8a3c6f1b759"
"#;

#[tokio::test]
async fn one_phone_is_two_contacts_with_their_own_windows_consent_and_events() {
    let gateway = Gateway::with(SHOP).await;
    assert_eq!(gateway.lead(PHONE, "Paciente").await.outcome(), CREATED);
    assert_eq!(gateway.dispatch(MARKETING, PHONE, &["Paciente"]).await.outcome(), SENT);
    gateway.receive(&event("contact.opted_out", json!({"phone": PHONE}))).await;
    let request = gateway.request("POST", "/api/webhooks/incoming/vitrine");
    assert_eq!(Answer::of(request.json(&json!({"p": PHONE, "n": "Cliente"}))).await.outcome(), CREATED);
    assert_eq!(gateway.dispatch(SHOP_TOKEN, PHONE, &[]).await.outcome(), SENT);
    gateway.settle().await;
    let seen = gateway.sink.all();
    assert_eq!(seen.len(), 6);
    for each in seen {
        assert_eq!(each.json()["company_id"] == COMPANY, each.path == "/hook", "{}", each.json());
    }
    gateway.cli(&["contacts", "erase", PHONE, "--account", "clinica"]).await;
    let export = gateway.cli(&["contacts", "export", PHONE, "--account", "loja"]).await;
    assert!(export.contains("Cliente") && !export.contains("Paciente"), "{export}");
    assert_eq!(gateway.rows(&["requests", "list", "--account", "loja"]).await.len(), 2);
}

#[tokio::test]
async fn a_command_needs_its_account_and_reaches_no_other() {
    let gateway = Gateway::with(SHOP).await;
    let contact = gateway.lead(PHONE, "Ana").await.text("/contact_id");
    assert!(gateway.try_cli(&["requests", "list"]).await.unwrap_err().contains("--account"));
    assert!(gateway.try_cli(&["requests", "list", "--account", "outra"]).await.unwrap_err().contains("outra"));
    for (list, action) in [("requests", "show"), ("requests", "replay"), ("deliveries", "retry")] {
        let id = column(&gateway.rows(&[list, "list", "--account", "clinica"]).await, "id").remove(0);
        assert!(gateway.rows(&[list, "list", "--account", "loja"]).await.is_empty());
        let error = gateway.try_cli(&[list, action, &id, "--account", "loja"]).await.unwrap_err();
        assert!(error.contains("there is no"), "{list} {action}: {error}");
    }
    for action in ["show", "block", "export"] {
        assert!(gateway.try_cli(&["contacts", action, &contact, "--account", "loja"]).await.is_err(), "{action}");
    }
}

#[tokio::test]
async fn an_entry_can_neither_use_nor_take_over_what_is_another_accounts() {
    let mut gateway = Gateway::with(SHOP).await;
    for (key, wrong, right, named) in [
        ("templates.oferta.connection", "'comercial'", "'balcao'", "templates.oferta.connection"),
        ("webhooks.erp.sources", "['prosalab']", "'@unset'", "webhooks.erp.sources"),
        ("inbound.leads.account", "'loja'", "'clinica'", "inbound.leads"),
    ] {
        gateway.setup.change(&format!("{key} = {wrong}"));
        let error = gateway.try_cli(&["apply"]).await.unwrap_err();
        assert!(error.contains(named), "{error}");
        gateway.setup.change(&format!("{key} = {right}"));
    }
}
