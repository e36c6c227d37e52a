//! Messages that a channel cannot carry.

use serde_json::{Value, json};

use super::clinic::*;
use crate::harness::*;

fn asking(buttons: Value) -> Value {
    json!({"text": "Vem?", "buttons": buttons})
}

#[tokio::test]
async fn some_messages_fit_no_channel() {
    let clinic = Clinic::open().await;
    let (conversation, yes) = (clinic.hears(PHONE, "oi").await, reply_button("y", "Sim"));
    let before = clinic.state().await;
    let rows = [
        (json!({}), "empty"),
        (json!({"text": " \n"}), "empty"),
        (with(template("promo", &["Ana"]), json!({"text": "Olá"})), "template_with_content"),
        (json!({"buttons": [yes]}), "buttons_without_text"),
        (with(attached("image", NOBODY), asking(json!([yes]))), "buttons_with_attachment"),
        (asking(json!([with(link_button(), json!({"url": "http://example.com"}))])), "invalid_url"),
        (asking(json!([yes, reply_button("y", "Não")])), "duplicate_button_id"),
        (cards(json!(vec![card(json!([yes])); 2])), "duplicate_button_id"),
    ];
    for (body, reason) in rows {
        let answer = clinic.send(&conversation, body).await;
        assert_refused(&answer, 422, "invalid_message", json!({"reason": reason}));
        assert!(answer.json["context"]["field"].is_string());
    }
    let malformed = [
        (asking(json!(["a", "b", "c", "d"].map(|id| reply_button(id, id)))), "buttons"),
        (asking(json!([reply_button("y", &"a".repeat(21))])), "title"),
        (asking(json!([reply_button("a b", "Sim")])), "id"),
        (asking(json!([reply_button(&"a".repeat(65), "Sim")])), "id"),
        (asking(json!([with(link_button(), json!({"color": "red"}))])), "color"),
        (cards(json!(vec![card(json!([])); 11])), "cards"),
    ];
    for (body, culprit) in malformed {
        assert_malformed(&clinic.send(&conversation, body).await, culprit);
    }
    assert_eq!(clinic.state().await, before);
}

#[tokio::test]
async fn each_channel_refuses_what_it_cannot_carry() {
    let clinic = Clinic::open().await;
    let (whatsapp, instagram) = (clinic.hears(PHONE, "oi").await, clinic.direct("oi").await);
    let (linked, yes) = (card(json!([link_button()])), reply_button("y", "Sim"));
    let captioned = |body: Value| with(body, json!({"text": "Veja"}));
    let rows = [
        (&whatsapp, asking(json!([link_button(), yes])), "buttons"),
        (&whatsapp, asking(json!([link_button(), link_button()])), "buttons"),
        (&whatsapp, asking(json!([yes, reply_button("n", "Sim")])), "buttons"),
        (&whatsapp, captioned(attached("audio", NOBODY)), "text"),
        (&whatsapp, captioned(cards(json!([linked]))), "attachments[0].cards"),
        (&whatsapp, cards(json!([linked, linked])), "text"),
        (&whatsapp, captioned(cards(json!([linked, card(json!([yes]))]))), "attachments[0].cards[1].buttons"),
        (&whatsapp, captioned(cards(json!([linked, {"title": "No image"}]))), "attachments[0].cards[1]"),
        (&instagram, template("promo", &["Ana"]), "template"),
        (&instagram, captioned(attached("image", NOBODY)), "text"),
        (&instagram, captioned(cards(json!([linked]))), "text"),
    ];
    for (conversation, body, field) in rows {
        let channel = if *conversation == whatsapp { "whatsapp" } else { "instagram" };
        let context = json!({"channel": channel, "field": field});
        assert_refused(&clinic.send(conversation, body).await, 422, "content_not_supported", context);
    }
    assert!(clinic.graph.sends().is_empty());
}

#[tokio::test]
async fn a_text_passes_at_its_limit_and_not_one_character_beyond() {
    let clinic = Clinic::open().await;
    let (whatsapp, instagram) = (clinic.hears(PHONE, "oi").await, clinic.direct("oi").await);
    let buttons = json!({"buttons": [link_button()]});
    let rows = [
        (&whatsapp, json!({}), "é", 4096, 4096),
        (&whatsapp, buttons.clone(), "é", 1024, 1024),
        (&whatsapp, attached("image", &clinic.upload("image/png", 9).await), "é", 1024, 1024),
        (&whatsapp, cards(json!(vec![card(json!([link_button()])); 10])), "é", 1024, 1024),
        (&instagram, json!({}), "a", 1000, 1000),
        (&instagram, json!({}), "é", 500, 1000),
        (&instagram, buttons, "é", 640, 640),
    ];
    for (conversation, rest, letter, most, stated) in rows {
        let body = |length: usize| with(rest.clone(), json!({"text": letter.repeat(length)}));
        assert_eq!(clinic.send(conversation, body(most)).await.status, 201, "{most}");
        let context = json!({"field": "text", "max_length": stated});
        assert_refused(&clinic.send(conversation, body(most + 1)).await, 422, "text_too_long", context);
    }
}

#[tokio::test]
async fn media_is_checked_against_the_channel_when_it_is_sent() {
    const MIB: usize = 1024 * 1024;
    let clinic = Clinic::open().await;
    let (whatsapp, instagram) = (clinic.hears(PHONE, "oi").await, clinic.direct("oi").await);
    let rows = [
        ("image", "image/png", 5 * MIB, ["", ""]),
        ("image", "image/jpeg", 5 * MIB + 1, ["too_large", ""]),
        ("image", "image/jpeg", 8 * MIB + 1, ["too_large", "too_large"]),
        ("image", "image/gif", 9, ["content_type", ""]),
        ("image", "image/webp", 9, ["", "content_type"]),
        ("image", "video/mp4", 9, ["type_mismatch", "type_mismatch"]),
        ("video", "video/mp4", 16 * MIB + 1, ["too_large", ""]),
        ("video", "video/webm", 9, ["content_type", ""]),
        ("audio", "audio/mpeg", 9, ["", "content_type"]),
        ("audio", "audio/wav", 9, ["content_type", ""]),
        ("file", "application/pdf", 25 * MIB + 1, ["", "too_large"]),
        ("file", "application/zip", 9, ["content_type", "content_type"]),
    ];
    for (kind, content_type, size, reasons) in rows {
        let media = clinic.upload(content_type, size).await;
        for (conversation, reason) in [&whatsapp, &instagram].into_iter().zip(reasons) {
            let answer = clinic.send(conversation, attached(kind, &media)).await;
            if reason.is_empty() {
                assert_eq!(answer.status, 201, "{content_type}: {:#}", answer.json);
            } else {
                let context = json!({"reason": reason, "media_id": media, "content_type": content_type, "size": size});
                assert_refused(&answer, 422, "media_not_supported", context);
            }
        }
    }
}

#[tokio::test]
async fn an_empty_list_of_cards_is_refused() {
    let clinic = Clinic::open().await;
    let answer = clinic.send(&clinic.hears(PHONE, "oi").await, with(cards(json!([])), json!({"text": "Veja"}))).await;
    assert!([400, 422].contains(&answer.status), "{}", answer.status);
}

#[tokio::test]
async fn a_pdf_is_known_by_its_whole_content_type() {
    let clinic = Clinic::open().await;
    let body = attached("file", &clinic.upload("text/pdf", 9).await);
    assert_eq!(clinic.send(&clinic.hears(PHONE, "oi").await, body).await.outcome(), (422, "media_not_supported"));
}
