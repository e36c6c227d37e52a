//! The three fields that tell a bot whether to answer.

use serde_json::{Value, json};

use super::raised;
use crate::harness::*;

/// What staff typed in the Business app, `ago` before now.
fn echo(gateway: &Gateway, to: &str, ago: &str) -> Value {
    let echo = json!({
        "from": "554830001000", "to": to, "id": meta::new_wamid(), "timestamp": gateway.unix_time(ago),
        "type": "text", "text": {"body": "Sair"},
    });
    meta::update("smb_message_echoes", json!({"message_echoes": [echo]}))
}

#[tokio::test]
async fn an_echo_takes_over_between_five_seconds_and_ten_minutes_after_the_contact_wrote() {
    let gateway = Gateway::start().await;
    // How long after the contact's message the echo arrives, and how long it was on its way.
    let cases = [
        ("1s", "0s", true),
        ("5s", "0s", true),
        ("6s", "0s", false),
        ("599s", "0s", false),
        ("600s", "0s", true),
        ("60s", "58s", true),
        ("1h", "59m", false),
    ];
    for (number, (after, delay, stays_on)) in cases.into_iter().enumerate() {
        let to = phone(number);
        gateway.meta(&meta::text(&to, "Oi")).await;
        gateway.advance(after);
        gateway.meta(&echo(&gateway, &to, delay)).await;
        let contact =
            json!({"phone": to, "external_ai_enabled": stays_on, "is_ai_enabled": true, "opted_out_at": null});
        let expected = json!({"direction": "outbound", "content": "Sair", "contact": contact});
        assert_like(&raised(&gateway, "message.sent").await[number], expected);
    }
    gateway.meta(&echo(&gateway, PHONE, "0s")).await;
    assert_eq!(gateway.contact(PHONE).await["external_ai_enabled"], true, "this contact never wrote");
}

#[tokio::test]
async fn events_carry_the_state_that_contacts_ai_sets_and_a_pause_leaves_the_external_ai_off() {
    let gateway = Gateway::start().await;
    gateway.meta(&meta::text(PHONE, "Oi")).await;
    let until = json!(gateway.now() + std::time::Duration::from_hours(5));
    let cases = [
        (vec!["--enabled", "false"], (false, true, &Value::Null)),
        (vec!["--enabled", "true", "--pause", "2h"], (true, false, &until)),
        (vec!["--resume"], (true, false, &Value::Null)),
        (vec!["--external", "true"], (true, true, &Value::Null)),
    ];
    let new = json!({"is_ai_enabled": true, "external_ai_enabled": true, "ai_paused_until": null});
    assert_like(&raised(&gateway, "message.received").await[0]["contact"], new);
    for (flags, (own, external, paused_until)) in cases {
        gateway.cli(&[vec!["contacts", "ai", PHONE], flags].concat()).await;
        gateway.advance("3h");
        gateway.meta(&meta::text(PHONE, "Oi")).await;
        let expected = json!({"is_ai_enabled": own, "external_ai_enabled": external, "ai_paused_until": paused_until});
        assert_like(&raised(&gateway, "message.received").await.pop().unwrap()["contact"], expected);
    }
}
