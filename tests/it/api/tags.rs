//! Tags, and tags on contacts.

use serde_json::json;

use super::clinic::*;
use crate::harness::*;

#[tokio::test]
async fn names_are_filled_and_unique_in_any_case() {
    let clinic = Clinic::open().await;
    let (taken, other) = (clinic.tag("Ação").await, format!("/tags/{}", clinic.tag("Outra").await));
    for (method, path) in [("POST", "/tags"), ("PATCH", other.as_str())] {
        let twin = clinic.api.call(method, path, json!({"name": " AÇÃO "})).await;
        assert_refused(&twin, 409, "tag_already_exists", json!({"tag_id": taken}));
        assert_refused(&clinic.api.call(method, path, json!({"name": " "})).await, 422, "invalid_name", json!({}));
    }
    assert_eq!(clinic.api.call("PATCH", &other, json!({"name": "OUTRA"})).await.text("/name"), "OUTRA");
}

#[tokio::test]
async fn holders_are_listed_in_the_order_in_which_they_got_the_tag() {
    let clinic = Clinic::open().await;
    let (tag, first, second) = (clinic.tag("VIP").await, clinic.enroll(PHONE).await, clinic.enroll(&phone(1)).await);
    for (method, contact) in [("PUT", &first), ("PUT", &second), ("PUT", &second), ("DELETE", &first), ("PUT", &first)]
    {
        clinic.advance("1m");
        let answer = bare(&clinic.api, method, &format!("/contacts/{contact}/tags/{tag}")).await;
        let tags = if method == "PUT" { json!([{"id": tag, "name": "VIP"}]) } else { json!([]) };
        assert_like(&answer.json, json!({"contact_id": contact, "tags": tags}));
    }
    let holders = format!("/tags/{tag}/contacts");
    assert_eq!(listed(&clinic.api, &holders, "/id").await, json!([second, first]));
    let recent = format!("{holders}?tagged_since=2026-11-03T12:05:00Z");
    assert_eq!(listed(&clinic.api, &recent, "/id").await, json!([first]));

    clinic.api.call("PATCH", &format!("/tags/{tag}"), json!({"name": "Ouro"})).await;
    assert_eq!(listed(&clinic.api, "/contacts", "/tags/0/name").await, json!(["Ouro", "Ouro"]));
    assert_eq!(bare(&clinic.api, "DELETE", &format!("/tags/{tag}")).await.status, 204);
    assert_eq!(listed(&clinic.api, "/contacts", "/tags").await, json!([[], []]));
    clinic.settle().await;
    assert_eq!(["contact.tag_added", "contact.tag_removed"].map(|kind| clinic.sink.events(kind).len()), [3, 1]);
}

#[tokio::test]
async fn a_tag_comes_off_every_contact_of_the_same_person() {
    let clinic = Clinic::open().await;
    let (tag, first, second) = (clinic.tag("VIP").await, clinic.enroll(PHONE).await, clinic.direct("oi").await);
    clinic.cli(&["contacts", "link", &first, &second]).await;
    let people = listed(&clinic.api, "/contacts", "/person_id").await;
    assert_eq!(people[0], people[1]);
    for (method, contact) in [("PUT", &first), ("PUT", &second), ("DELETE", &first)] {
        bare(&clinic.api, method, &format!("/contacts/{contact}/tags/{tag}")).await;
    }
    assert_eq!(listed(&clinic.api, "/contacts", "/tags").await, json!([[], []]));
    clinic.settle().await;
    assert_eq!(clinic.sink.events("contact.tag_removed").len(), 2);
}
