//! Reading conversations and their messages.

use serde_json::json;

use super::clinic::*;
use crate::harness::*;

#[tokio::test]
async fn conversations_go_by_their_last_message_and_can_be_filtered() {
    let clinic = Clinic::open().await;
    let (commenter, silent) = (clinic.comment("c1", "Lindo").await, clinic.enroll(&phone(1)).await);
    assert_eq!(listed(&clinic.api, "/conversations", "/id").await, json!([]));
    let unlisted = clinic.api.get(&format!("/conversations/{silent}")).await.json;
    assert_like(&unlisted, json!({"contact": {"id": silent}, "reply_window": {"state": "closed", "closes_at": null}}));

    let answered = clinic.hears(PHONE, "oi").await;
    clinic.send(&answered, json!({"text": "Olá"})).await;
    clinic.advance("1m");
    clinic.direct("oi").await;
    let rows = [
        ("", json!([commenter, answered])),
        ("order=asc", json!([answered, commenter])),
        ("channel=whatsapp", json!([answered])),
        ("channel=instagram", json!([commenter])),
        ("unread=true", json!([commenter])),
        ("unread=false", json!([answered])),
        ("last_message_after=2026-11-03T12:00:00Z", json!([commenter])),
    ];
    for (query, ids) in rows {
        assert_eq!(listed(&clinic.api, &format!("/conversations?{query}"), "/id").await, ids, "{query}");
    }
}

#[tokio::test]
async fn messages_come_newest_first_and_say_who_sent_them() {
    let clinic = Clinic::open().await;
    let conversation = clinic.hears(PHONE, "um").await;
    clinic.advance("1m");
    clinic.send(&conversation, json!({"text": "dois"})).await;
    clinic.advance("1m");
    let echo = json!({"to": PHONE, "id": meta::new_wamid(), "type": "text", "text": {"body": "três"}});
    clinic.meta(&meta::update("smb_message_echoes", json!({"message_echoes": [echo]}))).await;
    let path = format!("/conversations/{conversation}/messages");
    assert_eq!(listed(&clinic.api, &path, "/sender/type").await, json!(["unattributed", "api", "contact"]));
    let later = format!("{path}?order=asc&created_after=2026-11-03T12:00:00Z");
    assert_eq!(listed(&clinic.api, &later, "/text").await, json!(["dois", "três"]));
}

#[tokio::test]
async fn a_tap_comes_back_with_its_button_and_the_message_that_offered_it() {
    let clinic = Clinic::open().await;
    let (whatsapp, instagram) = (clinic.hears(PHONE, "oi").await, clinic.direct("oi").await);
    let question = json!({"text": "Confirma?", "buttons": [reply_button("yes", "Sim")]});
    let asked = [clinic.send(&whatsapp, question.clone()).await, clinic.send(&instagram, question).await];
    clinic.advance("1m");
    clinic.tap("yes", "Sim").await;
    let postback = |mid: &str, payload: &str| {
        json!({
            "sender": {"id": FOLLOWER},
            "postback": {"mid": mid, "title": "Sim", "payload": payload}
        })
    };
    clinic.on_instagram("messaging", postback("m1", "yes")).await;
    for (conversation, asked) in [&whatsapp, &instagram].into_iter().zip(asked) {
        let page = clinic.api.get(&format!("/conversations/{conversation}/messages")).await.json;
        let button = json!({"id": "yes", "title": "Sim", "source": "api"});
        assert_like(
            &page["data"][0],
            json!({"text": "Sim", "button": button, "reply_to_message_id": asked.text("/id")}),
        );
    }
    clinic.advance("1m");
    clinic.tap("unheard-of", "Sim").await;
    clinic.on_instagram("messaging", postback("m2", "HOURS")).await;
    for (conversation, source) in [(whatsapp, "other"), (instagram, "ice_breaker")] {
        let page = clinic.api.get(&format!("/conversations/{conversation}/messages")).await;
        assert_eq!(page.text("/data/0/button/source"), source);
    }
    clinic.settle().await;
    assert_eq!(clinic.sink.events("message.received").len(), 6);
}

#[tokio::test]
async fn a_message_that_comes_during_a_send_stays_unread() {
    let (clinic, gate) = (Clinic::open().await, tokio_util::sync::CancellationToken::new());
    let (conversation, held) = (clinic.hears(PHONE, "oi").await, gate.clone());
    clinic.graph.respond(move |seen| meta::usual(seen).after(&held));
    tokio::join!(clinic.send(&conversation, json!({"text": "Olá"})), async {
        clinic.graph.wait_for(1).await;
        clinic.advance("1s");
        clinic.hears(PHONE, "tem horário?").await;
        gate.cancel();
    });
    assert_eq!(clinic.api.get(&format!("/conversations/{conversation}")).await.json["unread_count"], 1);
}
