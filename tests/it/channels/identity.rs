//! One person under several names.

use serde_json::{Value, json};

use super::{each, raised, status};
use crate::harness::*;

/// A message from someone known by a business-scoped id, and perhaps by a phone.
fn from_user(user_id: &str, from: Option<&str>, body: &str) -> Value {
    let message =
        json!({"from": from, "from_user_id": user_id, "id": meta::new_wamid(), "type": "text", "text": {"body": body}});
    let contact = json!({"user_id": user_id, "profile": {"name": "Ana Lima", "username": "ana.lima"}});
    meta::update("messages", json!({"contacts": [contact], "messages": [message]}))
}

async fn last_sender(gateway: &Gateway) -> String {
    raised(gateway, "message.received").await.pop().unwrap()["contact"]["id"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_reply_without_the_ninth_digit_opts_out_the_same_contact() {
    let gateway = Gateway::start().await;
    let sent = gateway.dispatch(MARKETING, PHONE, &["Ana"]).await;
    gateway.meta(&meta::text("554899990000", "Sair")).await;
    let expected = json!([{"contact_id": sent.json["contact_id"], "phone": PHONE}]);
    assert_like(&json!(raised(&gateway, "contact.opted_out").await), expected);
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", "9h"]).await.outcome().1, "CONTACT_OPTED_OUT");
}

#[tokio::test]
async fn a_sender_that_the_channel_names_is_never_an_invalid_phone() {
    let gateway = Gateway::start().await;
    let senders = ["554832220000", "351912345678", "5500123", "99912345678901"];
    for from in senders {
        gateway.meta(&meta::text(from, "Oi")).await;
    }
    assert_eq!(each(&raised(&gateway, "message.received").await, "/contact/phone"), senders);
}

#[tokio::test]
async fn a_contact_with_no_phone_is_answered_and_opted_out_by_its_id() {
    let gateway = Gateway::start().await;
    let api = gateway.api().await;
    gateway.meta(&from_user("BR.71aa", None, "Oi")).await;
    let path = format!("/conversations/{}/messages", last_sender(&gateway).await);
    assert_like(&gateway.sink.events("message.received")[0]["contact"], json!({"phone": null, "name": "Ana Lima"}));
    assert_eq!(api.post(&path, json!({"text": "Olá"})).await.status, 201);
    let send = gateway.graph.sends().remove(0);
    assert_eq!((&send["recipient"], send.get("to")), (&json!("BR.71aa"), None));

    gateway.meta(&from_user("BR.71aa", None, "Sair")).await;
    assert_eq!(each(&raised(&gateway, "contact.opted_out").await, "/phone"), ["BR.71aa"]);
    assert_eq!(api.post(&path, json!({"text": "Fique"})).await.outcome(), (422, "contact_blocked"));
}

#[tokio::test]
async fn a_merge_keeps_the_opt_out_the_block_the_window_and_both_ids() {
    let gateway = Gateway::start().await;
    let api = gateway.api().await;
    let cases =
        [("Sair", false, "CONTACT_OPTED_OUT"), ("Oi", true, "CONTACT_BLOCKED"), ("Oi", false, "DUPLICATE_SEND")];
    let mut number = 0;
    for (said, is_blocked, code) in cases {
        for phone_is_older in [true, false] {
            number += 1;
            let (to, user_id) = (phone(number), format!("BR.{number}bb"));
            if phone_is_older {
                gateway.lead(&to, "Ana").await;
            }
            gateway.advance("1s");
            gateway.meta(&from_user(&user_id, None, said)).await;
            let hidden = last_sender(&gateway).await;
            if is_blocked {
                gateway.cli(&["contacts", "block", &hidden]).await;
            }
            gateway.advance("1s");
            let known = gateway.dispatch(MARKETING, &to, &["Ana"]).await.text("/contact_id");
            assert_ne!(hidden, known);

            gateway.meta(&from_user(&user_id, Some(&to), "Sou eu")).await;
            let merged = last_sender(&gateway).await;
            for id in [&hidden, &known] {
                let expected = json!({"id": merged, "whatsapp": {"phone": format!("+{to}")}});
                assert_like(&api.get(&format!("/contacts/{id}")).await.json, expected);
                let messages = api.get(&format!("/conversations/{id}/messages")).await;
                assert_eq!(messages.json["data"].as_array().unwrap().len(), 3);
            }
            assert_eq!(gateway.dispatch(MARKETING, &to, &["Ana"]).await.outcome().1, code, "{phone_is_older}");
        }
    }
    assert_eq!(raised(&gateway, "contact.opted_out").await.len(), 2, "a merge is no new block");
}

#[tokio::test]
async fn a_status_and_a_change_of_number_carry_an_opt_out_to_each_new_name() {
    let gateway = Gateway::start().await;
    let sent = gateway.dispatch(MARKETING, PHONE, &["Ana"]).await;
    let wamid = sent.text("/wamid");
    let delivered = json!({"id": wamid, "status": "delivered", "recipient_id": PHONE, "recipient_user_id": "BR.old"});
    gateway.meta(&status(delivered)).await;
    gateway.meta(&from_user("BR.old", None, "Sair")).await;
    assert_eq!(last_sender(&gateway).await, sent.text("/contact_id"));

    let system = json!({"type": "user_changed_user_id", "wa_id": phone(1), "user_id": "BR.new"});
    gateway.meta(&meta::message(PHONE, json!({"type": "system", "system": system}))).await;
    gateway.meta(&from_user("BR.new", None, "Oi")).await;
    assert_like(&gateway.contact(&last_sender(&gateway).await).await, json!({"phone": phone(1)}));
    for to in [PHONE, &phone(1)] {
        assert_eq!(gateway.dispatch(UTILITY, to, &["Ana", "9h"]).await.outcome().1, "CONTACT_OPTED_OUT", "{to}");
    }
}

#[tokio::test]
async fn a_hidden_sender_who_quotes_our_message_opts_out_the_phone_that_it_went_to() {
    let gateway = Gateway::start().await;
    let sent = gateway.dispatch(MARKETING, PHONE, &["Ana"]).await;
    let mut reply = from_user("BR.7f3a", None, "Sair");
    reply["entry"][0]["changes"][0]["value"]["messages"][0]["context"] = json!({"id": sent.json["wamid"]});
    gateway.meta(&reply).await;
    assert_eq!(last_sender(&gateway).await, sent.text("/contact_id"));
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", "9h"]).await.outcome().1, "CONTACT_OPTED_OUT");
}

#[tokio::test]
async fn a_mexican_mobile_is_one_contact_with_or_without_its_old_one() {
    let gateway = Gateway::with("templates.lembrete.allow_international = true").await;
    gateway.meta(&meta::text("5215512345678", "stop")).await;
    assert_eq!(gateway.dispatch(UTILITY, "+52 55 1234 5678", &["Ana", "9h"]).await.outcome().1, "CONTACT_OPTED_OUT");
}

#[tokio::test]
async fn a_renamed_connection_hears_each_message_once() {
    let mut gateway = Gateway::start().await;
    let renamed = format!(
        r#"templates = "@unset"
        connections.comercial = "@unset"
        [connections.vendas]
        kind = "meta_cloud"
        base_url = "@graph"
        phone_number_id = "200"
        waba_id = "100"
        access_token = "{META_TOKEN}"
        app_secret = "{APP_SECRET}"
        verify_token = "{VERIFY_TOKEN}""#
    );
    gateway.restart(&renamed).await;
    gateway.channel("vendas", &meta::text(PHONE, "Oi")).await;
    assert_eq!(each(&raised(&gateway, "message.received").await, "/connection/name"), ["vendas"]);
}

#[tokio::test]
async fn any_update_that_ties_a_hidden_id_to_a_phone_carries_the_opt_out_over() {
    let gateway = Gateway::start().await;
    let sent = gateway.dispatch(UTILITY, &phone(2), &["Ana", "8h"]).await;
    let updates = [
        meta::message(&phone(0), json!({"from_user_id": "BR.0", "type": "reaction", "reaction": {"emoji": "👍"}})),
        status(
            json!({"id": "another tool's", "status": "read", "recipient_id": phone(1), "recipient_user_id": "BR.1"}),
        ),
        status(json!({"id": sent.json["wamid"], "status": "delivered", "recipient_user_id": "BR.2"})),
    ];
    for (number, update) in updates.iter().enumerate() {
        gateway.meta(&from_user(&format!("BR.{number}"), None, "Sair")).await;
        gateway.meta(update).await;
        let answer = gateway.dispatch(UTILITY, &phone(number), &["Ana", "9h"]).await;
        assert_eq!(answer.outcome().1, "CONTACT_OPTED_OUT", "{number}");
    }
    let stranger = json!({"id": "other", "status": "read", "recipient_id": phone(3), "recipient_user_id": "BR.3"});
    gateway.meta(&status(stranger)).await;
    assert!(gateway.contact(&phone(3)).await.is_null());
}

#[tokio::test]
async fn a_status_never_merges_two_phones_through_a_hidden_id() {
    let gateway = Gateway::start().await;
    for number in [1, 2] {
        let sent = gateway.dispatch(UTILITY, &phone(number), &["Ana", "8h"]).await;
        gateway.meta(&status(json!({"id": sent.json["wamid"], "status": "read", "recipient_user_id": "BR.1"}))).await;
    }
    assert_ne!(gateway.contact(&phone(1)).await["id"], gateway.contact(&phone(2)).await["id"]);
}

#[tokio::test]
async fn a_received_opt_out_may_name_a_hidden_id_and_is_erased_with_its_person() {
    let gateway = Gateway::start().await;
    gateway.receive(&event("contact.opted_out", json!({"phone": "BR.9x", "name": "Zuleica"}))).await;
    gateway.meta(&from_user("BR.9x", Some(PHONE), "Oi")).await;
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", "9h"]).await.outcome().1, "CONTACT_OPTED_OUT");

    gateway.cli(&["contacts", "erase", PHONE]).await;
    assert!(gateway.setup.database.dump().await.values().flatten().all(|row| !row.contains("Zuleica")));
    gateway.meta(&meta::text(PHONE, "Oi")).await;
    assert_eq!(gateway.contact(PHONE).await["external_ai_enabled"], false);
}
