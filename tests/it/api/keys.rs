//! API keys: their format, storage, lifetimes and end.

use serde_json::json;

use crate::harness::*;

async fn new_key(gateway: &Gateway, name: &str, scopes: &str, lifetime: &str) -> Result<Api, String> {
    let args = ["keys", "create", "--name", name, "--scopes", scopes, "--expires-in", lifetime];
    Ok(Api { client: Client::clone(gateway), key: gateway.try_cli(&args).await?.trim().to_owned() })
}

#[tokio::test]
async fn a_key_is_shown_once_and_names_its_account() {
    let gateway = Gateway::start().await;
    let api = new_key(&gateway, "Loja", "webhooks:read", "30d").await.unwrap();
    let random = api.key.strip_prefix("gaio_").unwrap();
    assert!(random.len() == 46 && random.chars().all(|c| c.is_ascii_alphanumeric()));
    let me = api.get("/me").await;
    let account = json!({"id": COMPANY, "name": "Clínica Sorriso", "alias": "clinica"});
    assert_like(&me.json, json!({"account": account, "api_key": {"name": "Loja", "scopes": ["webhooks:read"]}}));
    assert!(me.text("/api_key/expires_at").starts_with("2026-12-03T12:00:00"));
    assert!(!gateway.cli(&["keys", "list"]).await.contains(random));
    assert!(!format!("{:?}", gateway.setup.database.dump().await).contains(random));

    for header in [api.key.clone(), format!("Basic {}", api.key), format!("Bearer {}x", api.key), "Bearer".to_owned()] {
        let answer = Answer::of(gateway.request("GET", "/v1/me").header("Authorization", header)).await;
        assert_eq!((answer.status, answer.json), (401, json!({"message": "Unauthorized"})));
    }
    for (name, scopes, lifetime) in [(" ", "contacts:read", "30d"), ("A", "root", "30d"), ("A", "contacts:read", "7d")]
    {
        assert!(new_key(&gateway, name, scopes, lifetime).await.is_err(), "{name} {scopes} {lifetime}");
    }
}

#[tokio::test]
async fn a_key_works_until_the_last_second_of_its_lifetime() {
    let gateway = Gateway::start().await;
    for (lifetime, days) in [("30d", 30), ("60d", 60), ("90d", 90), ("180d", 180), ("1y", 365)] {
        let api = new_key(&gateway, "A", "contacts:read", lifetime).await.unwrap();
        gateway.advance(&format!("{}s", days * 86_400 - 1));
        assert_eq!(api.get("/me").await.status, 200, "{lifetime}");
        gateway.advance("1s");
        assert_eq!(api.get("/me").await.status, 401, "{lifetime}");
    }
}

#[tokio::test]
async fn an_account_has_25_keys_not_counting_revoked_and_expired_ones() {
    let gateway = Gateway::start().await;
    let first = new_key(&gateway, "First", "contacts:read", "1y").await.unwrap();
    for _ in 0..24 {
        new_key(&gateway, "Twin", "contacts:read", "30d").await.unwrap();
    }
    assert!(new_key(&gateway, "More", "contacts:read", "1y").await.err().unwrap().contains("25"));
    assert!(gateway.try_cli(&["keys", "revoke", "Twin"]).await.unwrap_err().contains("several"));

    gateway.cli(&["keys", "revoke", "First"]).await;
    assert_eq!(first.get("/me").await.status, 401);
    new_key(&gateway, "More", "contacts:read", "1y").await.unwrap();
    gateway.advance("30d");
    let last = new_key(&gateway, "Last", "contacts:read", "1y").await.unwrap();
    gateway.cli(&["keys", "revoke", &last.get("/me").await.text("/api_key/id")]).await;
    assert_eq!(last.get("/me").await.status, 401);

    let audit = gateway.rows(&["audit", "list"]).await;
    let count = |action: &str| audit.iter().filter(|row| row["action"] == action).count();
    assert_eq!((count("api_key.created"), count("api_key.revoked")), (27, 2));
}

#[tokio::test]
async fn an_account_without_the_api_is_forbidden() {
    let gateway = Gateway::with("accounts.clinica.api_enabled = false").await;
    let answer = gateway.api().await.get("/me").await;
    assert_eq!((answer.status, answer.json), (403, json!({"message": "Forbidden"})));
}
