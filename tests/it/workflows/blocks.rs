//! The blocks that act on a contact, and variables.

use serde_json::json;

use super::support::*;

#[tokio::test]
async fn a_run_sends_waits_tags_and_announces_its_end() {
    let clinic = Clinic::open().await;
    let contact = clinic.hears(PHONE, "oi").await;
    let remove = json!({"type": "remove_tags", "tags": ["novo", "Never made"]});
    let path = clinic.run(&contact, json!([say("Olá"), add_tag("Novo"), wait("2h"), add_tag("Cliente"), remove])).await;
    clinic.pass("1h 59m 59s").await;
    assert_like(&clinic.last_run(&path).await, json!({"status": "waiting", "node_id": "2"}));
    assert_like(&clinic.shown(&contact).await, json!({"tags": [{"name": "Novo"}]}));
    clinic.pass("1s").await;
    assert_like(&clinic.shown(&contact).await, json!({"tags": [{"name": "Cliente"}]}));
    assert_eq!(clinic.trail(&path).await, json!(["0", "1", "2", "3", "4"]));
    let runs = clinic.api.get(&format!("{path}/runs")).await.json;
    assert_like(&runs["data"], json!([{"status": "completed", "contact_id": contact, "ended_at": clinic.now()}]));
    assert_eq!(json!(clinic.sink.events("workflow_run.ended")), runs["data"]);
    assert_like(&json!(clinic.sink.events("message.sent")), json!([{"sender_type": "workflow"}]));
}

#[tokio::test]
async fn a_send_takes_buttons_media_and_templates() {
    let clinic = Clinic::open().await;
    let image = clinic.upload("image/png", 9).await;
    let bodies = [
        json!({"text": "Veja", "buttons": [link_button()]}),
        attached("image", &image),
        template("promo", &["{{contact.first_name}}"]),
    ];
    let nodes = bodies.map(|body| with(body, json!({"type": "send_message"})));
    clinic.run(&clinic.hears(PHONE, "oi").await, json!(nodes)).await;
    assert_eq!(pluck(&json!(clinic.graph.sends()), "/type"), json!(["interactive", "image", "template"]));
    assert_eq!(meta::variables(&clinic.last_send()), ["Ana"]);
}

#[tokio::test]
async fn a_send_obeys_opt_outs_blocks_the_window_and_the_provider() {
    let clinic = Clinic::open().await;
    let path = clinic.launch(clinic.definition(json!([wait("1h"), say("Olá"), add_tag("Avisado")]))).await;
    for (number, why) in ["asked not", "blocked", "24 hours", "#100"].into_iter().enumerate() {
        let phone = phone(number);
        clinic.start_run(&path, &clinic.hears(&phone, "oi").await).await;
        clinic.settle().await;
        match why {
            "asked not" => drop(clinic.hears(&phone, "sair").await),
            "blocked" => drop(clinic.cli(&["contacts", "block", &phone]).await),
            "24 hours" => clinic.advance("23h"),
            _ => clinic.graph.respond(|_| meta::error(400, 100)),
        }
        clinic.pass("1h").await;
        let run = clinic.last_run(&path).await;
        assert_like(&run, json!({"status": "failed", "node_id": "1"}));
        assert!(run["reason"].as_str().unwrap().contains(why), "{run:#}");
    }
    assert_eq!(clinic.graph.sends().len(), 1);

    let nodes = json!([with(say("Olá"), json!({"next": null, "on_error": "b"})), last("b", add_tag("Falhou"))]);
    let run = clinic.last_run(&clinic.run(&clinic.contact_id(&phone(3)).await, nodes).await).await;
    assert_like(&run, json!({"status": "completed", "steps": [{"outcome": "failed"}, {"node_id": "b"}]}));
}

#[tokio::test]
async fn a_wait_for_a_reply_ends_on_a_tap_a_text_or_its_timeout() {
    let clinic = Clinic::open().await;
    let nodes = json!([
        {"type": "send_message", "text": "Vem?", "buttons": [reply_button("yes", "Sim")]},
        {"type": "wait_for_reply", "timeout": "1h", "on_button": {"yes": "tap"}, "next": "text", "on_timeout": "late"},
        last("tap", say("Toque: {{message.text}}")),
        last("text", say("Texto: {{message.text}}")),
        last("late", say("Silêncio")),
    ]);
    let (contact, path) = (clinic.hears(PHONE, "oi").await, clinic.launch(clinic.definition(nodes)).await);
    for expected in ["Toque: Sim", "Texto: yes", "Silêncio"] {
        clinic.start_run(&path, &contact).await;
        clinic.settle().await;
        clinic.pass("59m").await;
        assert_eq!(clinic.last_run(&path).await["status"], "waiting");
        match expected {
            "Toque: Sim" => clinic.tap("yes", "Sim").await,
            "Texto: yes" => drop(clinic.hears(PHONE, "yes").await),
            _ => drop(clinic.hears(&phone(1), "Someone else").await),
        }
        // A reply that came in time wins, even when the engine gets to it after the timeout.
        clinic.pass("1m").await;
        assert_eq!(clinic.last_send()["text"]["body"], expected);
    }
    assert_eq!(clinic.last_run(&path).await["steps"][1]["outcome"], "timed_out");
}

#[tokio::test]
async fn a_condition_takes_one_of_two_ways() {
    let clinic = Clinic::open().await;
    let contact = clinic.hears(PHONE, "oi").await;
    clinic.run(&contact, json!([add_tag("VIP"), {"type": "set_field", "field": "idade", "value": "18,5"}])).await;
    let (name, age) = ("{{contact.name}}", "{{contact.fields.idade}}");
    let rows = [
        (json!({"is": "tagged", "tag": "vip"}), "yes"),
        (json!({"is": "tagged", "tag": "Outra"}), "no"),
        (json!({"is": "filled", "value": age}), "yes"),
        (json!({"is": "filled", "value": "{{contact.fields.cidade}}"}), "no"),
        (json!({"is": "equal", "value": name, "to": "ÁNA, lima!"}), "yes"),
        (json!({"is": "equal", "value": name, "to": "Ana"}), "no"),
        (json!({"is": "containing", "value": name, "text": "LIMA"}), "yes"),
        (json!({"is": "containing", "value": name, "text": "?"}), "no"),
        (json!({"is": "greater", "value": age, "than": 18}), "yes"),
        (json!({"is": "greater", "value": age, "than": 18.5}), "no"),
        (json!({"is": "less", "value": age, "than": 19}), "yes"),
        (json!({"is": "less", "value": name, "than": 19}), "no"),
    ];
    for (test, way) in rows {
        let fork = json!({"type": "condition", "if": test, "then": "yes", "else": "no"});
        let path = clinic.run(&contact, json!([fork, last("yes", add_tag("A")), last("no", add_tag("A"))])).await;
        assert_eq!(clinic.trail(&path).await, json!(["0", way]), "{test}");
    }
}

#[tokio::test]
async fn a_randomizer_takes_every_way_that_has_a_weight() {
    let clinic = Clinic::open().await;
    let throws = (0..60).map(|index| {
        let next = (index + 1).to_string();
        let ways = json!([
            {"weight": 1, "next": next},
            {"weight": 0, "next": "never"},
            {"weight": 1, "next": format!("b{index}")}
        ]);
        json!({"type": "randomizer", "options": ways})
    });
    let detours =
        (0..60).map(|index| with(add_tag("B"), json!({"id": format!("b{index}"), "next": (index + 1).to_string()})));
    let ends = [last("60", add_tag("Fim")), last("never", add_tag("Nunca"))];
    let path = clinic.run(&clinic.enroll(PHONE).await, throws.chain(detours).chain(ends).collect()).await;
    let trail = clinic.trail(&path).await;
    let trail = trail.as_array().unwrap();
    assert_eq!(trail.last().unwrap(), "60");
    // Sixty throws all fall the same way once in 2^59 runs.
    assert!((62..121).contains(&trail.len()), "{}", trail.len());
}

#[tokio::test]
async fn a_field_is_set_cleared_or_left_when_it_refuses_the_value() {
    let clinic = Clinic::open().await;
    let contact = clinic.enroll(PHONE).await;
    let rows = [
        ("Profissional", "completed", json!(["pro"])),
        ("ouro", "failed", json!(["pro"])),
        ("", "completed", json!([])),
    ];
    for (value, status, values) in rows {
        let path = clinic.run(&contact, json!([{"type": "set_field", "field": "plano", "value": value}])).await;
        assert_eq!(clinic.statuses(&path).await, json!([status]));
        assert_eq!(pluck(&clinic.shown(&contact).await["custom_fields"], "/value"), values);
    }
}

#[tokio::test]
async fn a_handoff_leaves_the_conversation_to_a_person() {
    let clinic = Clinic::open().await;
    for (number, pauses, status) in [(1, false, "completed"), (2, true, "cancelled")] {
        let contact = clinic.enroll(&phone(number)).await;
        let path = clinic.run(&contact, json!([{"type": "handoff", "pause_automations": pauses}, add_tag("A")])).await;
        assert_eq!(clinic.statuses(&path).await, json!([status]));
        assert_like(&clinic.shown(&contact).await, json!({"external_ai_enabled": false, "automations_paused": pauses}));
        assert_eq!(clinic.api.get(&format!("/conversations/{contact}")).await.json["unread"], true);
    }
}

#[tokio::test]
async fn what_a_customer_writes_is_never_read_as_a_variable() {
    let clinic = Clinic::open().await;
    let child = clinic.launch_on(on("manual"), json!([say("3 {{message.text}}")])).await;
    let nodes = json!([
        say("1 {{ message.text }} {{contact.name}} {{contact.phone}}{{contact.username}}"),
        {"type": "set_field", "field": "cidade", "value": "{{message.text}}"},
        say("2 {{contact.fields.cidade}}"),
        {"type": "start_workflow", "workflow_id": workflow_id(&child)},
    ]);
    clinic.launch_on(on("message.received"), nodes).await;
    let text = r#"{{contact.id}} "$1" \"#;
    clinic.hears(PHONE, text).await;
    clinic.settle().await;
    assert_eq!(clinic.said(), json!([format!("1 {text} Ana Lima {PHONE}"), format!("2 {text}"), format!("3 {text}")]));
}

#[tokio::test]
async fn a_text_field_keeps_its_limit() {
    let clinic = Clinic::open().await;
    let set = json!({"type": "set_field", "field": "cidade", "value": "{{message.text}}"});
    clinic.launch_on(on("message.received"), json!([set])).await;
    let contact = clinic.hears(PHONE, &"a".repeat(1001)).await;
    clinic.settle().await;
    assert!(!clinic.shown(&contact).await.to_string().contains(&"a".repeat(1001)));
}

#[tokio::test]
async fn a_word_is_no_number() {
    let clinic = Clinic::open().await;
    let fork = json!({"type": "condition", "if": {"is": "greater", "value": "infinity", "than": 18}, "then": "1"});
    let path = clinic.run(&clinic.enroll(PHONE).await, json!([fork, add_tag("Adulto")])).await;
    assert_eq!(clinic.trail(&path).await, json!(["0"]));
}
