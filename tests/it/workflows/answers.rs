//! Which run a reply goes to, and what is made of it.

use serde_json::{Value, json};

use super::support::*;

fn ask(question: &str) -> Value {
    with(say(question), json!({"buttons": [reply_button("yes", "Sim")]}))
}

fn listen() -> Value {
    json!({"type": "wait_for_reply", "timeout": "1h"})
}

/// Taps the button under the message with this text.
async fn tap_under(clinic: &Clinic, contact: &str, question: &str) {
    let messages = clinic.api.get(&format!("/conversations/{contact}/messages")).await.json;
    let is_it = |message: &&Value| message["attachments"][0]["cards"][0]["title"] == question;
    let asked = messages["data"].as_array().unwrap().iter().find(is_it).unwrap();
    let reply = json!({"type": "button_reply", "button_reply": {"id": "yes", "title": "Sim"}});
    let context = json!({"id": format!("wamid.{}", asked["id"].as_str().unwrap())});
    clinic.meta(&meta::message(PHONE, json!({"type": "interactive", "interactive": reply, "context": context}))).await;
    clinic.settle().await;
}

/// A clinic whose provider makes each message's id from ours.
async fn with_contact() -> (Clinic, String) {
    let clinic = Clinic::open().await;
    let ours = |seen: &Seen| seen.json()["biz_opaque_callback_data"].as_str().unwrap().to_owned();
    clinic.graph.respond(move |seen| meta::accepted(&format!("wamid.{}", ours(seen))));
    let contact = clinic.hears(PHONE, "oi").await;
    (clinic, contact)
}

#[tokio::test]
async fn a_tap_answers_only_its_own_question_although_another_has_the_same_button() {
    let (clinic, contact) = with_contact().await;
    let visit = clinic.run(&contact, json!([ask("Confirma?"), listen(), ask("Lembrar?"), listen()])).await;
    let plan = clinic.run(&contact, json!([ask("Cancelar o plano?"), listen()])).await;
    for _twice in 0..2 {
        tap_under(&clinic, &contact, "Confirma?").await;
        assert_eq!([clinic.trail(&visit).await, clinic.trail(&plan).await], [json!(["0", "1", "2"]), json!(["0"])]);
    }
    tap_under(&clinic, &contact, "Lembrar?").await;
    assert_eq!(
        [clinic.statuses(&visit).await, clinic.statuses(&plan).await],
        [json!(["completed"]), json!(["waiting"])]
    );
}

#[tokio::test]
async fn a_tap_outlasts_a_wait_and_a_text_does_not() {
    let (clinic, contact) = with_contact().await;
    let path = clinic.run(&contact, json!([ask("Vem?"), wait("5s"), listen(), say("{{message.text}}")])).await;
    clinic.hears(PHONE, "outra coisa").await;
    tap_under(&clinic, &contact, "Vem?").await;
    clinic.pass("5s").await;
    assert_eq!(clinic.statuses(&path).await, json!(["completed"]));
    assert_eq!(clinic.last_send()["text"]["body"], "Sim");
}

#[tokio::test]
async fn a_message_from_before_the_question_is_no_answer_and_one_without_text_clears_no_field() {
    let (clinic, contact) = with_contact().await;
    let set = |value| json!({"type": "set_field", "field": "cidade", "value": value});
    let path = clinic.run(&contact, json!([set("Recife"), say("Cidade?"), listen(), set("{{message.text}}")])).await;
    let late = json!({"type": "text", "text": {"body": "tudo bem?"}, "timestamp": clinic.unix_time("20h")});
    for (fields, status) in [(late, "waiting"), (json!({"type": "unsupported"}), "completed")] {
        clinic.meta(&meta::message(PHONE, fields)).await;
        clinic.settle().await;
        assert_eq!(clinic.statuses(&path).await, json!([status]));
    }
    assert_eq!(clinic.contact(PHONE).await["custom_fields"]["cidade"], "Recife");
}

#[tokio::test]
async fn an_amount_is_compared_however_its_thousands_are_written() {
    let clinic = Clinic::open().await;
    let test = json!({"is": "greater", "value": "{{message.text}}", "than": 1000});
    let condition = json!({"type": "condition", "if": test, "then": "more", "else": "less"});
    clinic.launch_on(on("message.received"), json!([condition, last("more", say("+")), last("less", say("-"))])).await;
    for amount in ["1.500,00", "1,500.00", " 1500 ", "999,90", "muito"] {
        clinic.hears(PHONE, amount).await;
        clinic.settle().await;
    }
    assert_eq!(clinic.said(), json!(["+", "+", "+", "-", "-"]));
}
