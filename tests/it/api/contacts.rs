//! Creating, finding and changing contacts.

use serde_json::json;

use super::clinic::*;
use crate::harness::*;

#[tokio::test]
async fn a_contact_is_created_with_consent_and_then_added_to() {
    let clinic = Clinic::open().await;
    let (first, second, plan) = (clinic.tag("Cliente").await, clinic.tag("VIP").await, clinic.field("plano").await);
    let extras = json!({"tag_ids": [first], "custom_fields": [{"field_id": plan, "value": "Profissional"}]});
    let id = create(&clinic.api, "/contacts", with(clinic.newcomer("(48) 99999-0000"), extras)).await;
    clinic.advance("1s");
    let changes = json!({"name": "Caio P.", "tag_ids": [second]});
    let again = clinic.api.post("/contacts", with(clinic.newcomer("+554899990000"), changes)).await;
    assert_eq!(again.status, 200);
    let expected = json!({
        "id": id, "name": "Caio P.", "instagram": null, "whatsapp": {"phone": "+5548999990000"},
        "channel": {"type": "whatsapp", "connection_id": clinic.whatsapp},
        "tags": [{"id": first, "name": "Cliente"}, {"id": second}],
        "custom_fields": [{"field_id": plan, "name": "Plano", "type": "dropdown", "value": "pro"}],
    });
    assert_like(&again.json, expected);
    assert_eq!(clinic.api.get(&format!("/contacts/{id}")).await.json, again.json);

    let history = clinic.api.get(&format!("/contacts/{id}/history")).await.json;
    for change in ["consent", "tag_added", "field_changed"] {
        let entry = history["data"].as_array().unwrap().iter().find(|entry| entry["change"] == change).unwrap();
        assert_like(&entry["actor"], json!({"kind": "api_key", "name": "CRM"}));
    }
    clinic.settle().await;
    assert_like(&json!(clinic.sink.events("contact.created")), json!([{"contact_id": id, "phone": PHONE}]));
    assert!(clinic.audited().await.is_empty());
}

#[tokio::test]
async fn a_refused_contact_changes_nothing() {
    let clinic = Clinic::open().await;
    let (tag, age) = (clinic.tag("Cliente").await, clinic.field("idade").await);
    let before = clinic.state().await;
    let rows = [
        (json!({"phone": "123"}), "invalid_phone", json!({})),
        (json!({"phone": "447911123456"}), "invalid_phone", json!({})),
        (json!({"name": " "}), "invalid_name", json!({})),
        (json!({"connection_id": NOBODY}), "invalid_connection", json!({})),
        (json!({"connection_id": clinic.instagram}), "invalid_connection", json!({})),
        (json!({"consent": false}), "consent_required", json!({})),
        (json!({"tag_ids": [tag, NOBODY]}), "tag_not_found", json!({"tag_ids": [NOBODY]})),
        (
            json!({"custom_fields": [{"field_id": NOBODY, "value": 1}]}),
            "custom_field_not_found",
            json!({"field_ids": [NOBODY]}),
        ),
        (json!({"custom_fields": [{"field_id": age, "value": "1"}]}), "invalid_custom_field_value", json!({})),
    ];
    for (change, code, context) in rows {
        assert_refused(&clinic.api.post("/contacts", with(clinic.newcomer(PHONE), change)).await, 422, code, context);
    }
    let (tags, values) = (vec![tag; 21], vec![json!({"field_id": age, "value": 1}); 51]);
    for (name, list) in [("tag_ids", json!(tags)), ("custom_fields", json!(values))] {
        assert_malformed(&clinic.api.post("/contacts", with(clinic.newcomer(PHONE), json!({name: list}))).await, name);
    }
    assert_eq!(clinic.state().await, before);
}

#[tokio::test]
async fn contacts_are_found_by_phone_or_instagram_in_any_spelling() {
    let clinic = Clinic::open().await;
    let (local, foreign) = (clinic.enroll(PHONE).await, clinic.enroll("+447911123456").await);
    let follower = clinic.comment("c1", "Lindo").await;
    let rows = [
        ("phone=%2B5548999990000", json!([local])),
        ("phone=4899990000", json!([local])),
        ("phone=%2B447911123456", json!([foreign])),
        ("phone=48999990001", json!([])),
        ("instagram_username=bia.souza", json!([follower])),
        ("instagram_username=%40Bia.Souza", json!([follower])),
        ("instagram_id=7001&phone=48999990000", json!([])),
    ];
    for (query, ids) in rows {
        assert_eq!(listed(&clinic.api, &format!("/contacts?{query}"), "/id").await, ids, "{query}");
    }
    assert_refused(&clinic.api.get("/contacts?phone=12").await, 422, "invalid_phone", json!({}));
    let shown = clinic.api.get(&format!("/contacts/{follower}")).await.json;
    assert_like(&shown, json!({"whatsapp": null, "instagram": {"id": FOLLOWER, "username": "bia.souza"}}));
}

#[tokio::test]
async fn updated_since_follows_activity_and_not_edits_through_the_api() {
    let clinic = Clinic::open().await;
    let (talker, edited) = (clinic.enroll(PHONE).await, clinic.enroll(&phone(1)).await);
    clinic.advance("1h");
    clinic.hears(PHONE, "oi").await;
    bare(&clinic.api, "PUT", &format!("/contacts/{edited}/tags/{}", clinic.tag("A").await)).await;
    assert_eq!(listed(&clinic.api, "/contacts", "/id").await, json!([edited, talker]));
    assert_eq!(listed(&clinic.api, "/contacts?updated_since=2026-11-03T09:30:00-03:00", "/id").await, json!([talker]));
}

#[tokio::test]
async fn custom_fields_are_checked_together_and_raise_an_event_for_each_change() {
    let clinic = Clinic::open().await;
    let path = format!("/contacts/{}/custom-fields", clinic.enroll(PHONE).await);
    let (city, age, plan) = (clinic.field("cidade").await, clinic.field("idade").await, clinic.field("plano").await);
    let good = json!({"field_id": city, "value": "Recife"});
    let rows = [
        (&age, json!("1.234"), "expected_number"),
        (&age, json!(1e300), "invalid_number"),
        (&plan, json!(7), "expected_string"),
        (&plan, json!("ouro"), "invalid_option"),
        (&city, json!("Natal"), "duplicate_field"),
    ];
    for (field, value, reason) in rows {
        let body = json!({"custom_fields": [good, {"field_id": field, "value": value}]});
        let errors = json!({"errors": [{"field_id": field, "reason": reason}]});
        assert_refused(&clinic.api.call("PATCH", &path, body).await, 422, "invalid_custom_field_value", errors);
    }
    for length in [0, 1001] {
        let body = json!({"custom_fields": [{"field_id": city, "value": "a".repeat(length)}]});
        assert_eq!(clinic.api.call("PATCH", &path, body).await.outcome(), (422, "invalid_custom_field_value"));
    }
    for _ in 0..2 {
        let set = clinic.api.call("PATCH", &path, json!({"custom_fields": [{"field_id": age, "value": 41.5}]})).await;
        assert_like(&set.json, json!({"custom_fields": [{"field_id": age, "value": 41.5}]}));
    }
    clinic.settle().await;
    assert_eq!(bare(&clinic.api, "DELETE", &format!("{path}/{age}")).await.json["custom_fields"], json!([]));
    clinic.settle().await;
    let events = json!(clinic.sink.events("contact.custom_field_changed"));
    assert_eq!(pluck(&events, "/custom_field/value"), json!([41.5, null]));
}

#[tokio::test]
async fn only_the_ai_fields_that_are_sent_change() {
    let clinic = Clinic::open().await;
    let path = format!("/contacts/{}/ai", clinic.enroll(PHONE).await);
    let off = clinic.api.call("PATCH", &path, json!({"is_ai_enabled": false})).await;
    assert_like(&off.json, json!({"is_ai_enabled": false, "external_ai_enabled": true, "ai_paused_until": null}));
    let paused = clinic.api.call("PATCH", &path, json!({"ai_paused_until": "2026-11-04T00:00:00Z"})).await;
    assert!(paused.text("/ai_paused_until").starts_with("2026-11-04T00:00:00"));
    let resumed = clinic.api.call("PATCH", &path, json!({"ai_paused_until": null, "external_ai_enabled": true})).await;
    assert_eq!(resumed.json, off.json);
}
