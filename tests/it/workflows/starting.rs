//! Triggers, and runs started through the API.

use serde_json::json;

use super::support::*;

#[tokio::test]
async fn a_keyword_must_be_the_whole_message_on_the_workflows_connection() {
    let clinic = Clinic::open().await;
    let keyword =
        clinic.launch_on(json!({"event": "message.received", "keywords": ["Olá"]}), json!([add_tag("A")])).await;
    let any = clinic.launch_on(on("message.received"), json!([add_tag("B")])).await;
    let draft =
        clinic.draft(with(clinic.definition(json!([add_tag("C")])), json!({"trigger": on("message.received")}))).await;
    clinic.direct("olá").await;
    for text in ["  OLA!! ", "olá, tudo bem?", "sair"] {
        clinic.hears(PHONE, text).await;
        clinic.settle().await;
    }
    for (path, count) in [(keyword, 1), (any, 2), (draft, 0)] {
        assert_eq!(clinic.statuses(&path).await, json!(vec!["completed"; count]));
    }
}

#[tokio::test]
async fn new_contacts_posts_and_tags_each_start_their_own_workflows() {
    let clinic =
        Clinic::with("inbound.site = { auth_mode = 'public', variable_mapping = { phone_number = '$.p' } }").await;
    let rows = [
        (on("contact.created"), 3),
        (on("contact.posted"), 2),
        (json!({"event": "contact.posted", "endpoint": "leads"}), 2),
        (json!({"event": "contact.posted", "endpoint": "site"}), 0),
        (json!({"event": "contact.tag_added", "tag": "vip"}), 1),
        (json!({"event": "contact.tag_added", "tag": "Outra"}), 0),
        (on("manual"), 0),
    ];
    let mut paths = Vec::new();
    for (trigger, _) in &rows {
        paths.push(clinic.launch_on(trigger.clone(), json!([add_tag("Visto")])).await);
    }
    let (tag, contact) = (clinic.tag("VIP").await, clinic.enroll(&phone(1)).await);
    clinic.direct("On another channel").await;
    for _ in 0..2 {
        clinic.lead(PHONE, "Ana").await;
        clinic.hears(&phone(2), "oi").await;
        clinic.advance("10m");
        bare(&clinic.api, "PUT", &format!("/contacts/{contact}/tags/{tag}")).await;
        clinic.settle().await;
    }
    for (path, (trigger, count)) in paths.iter().zip(rows) {
        assert_eq!(clinic.statuses(path).await, json!(vec!["completed"; count]), "{trigger}");
    }
}

#[tokio::test]
async fn a_comment_is_answered_in_public_and_by_one_direct_message() {
    let clinic = Clinic::open().await;
    clinic.graph.respond(|_| Reply::json(200, json!({"id": meta::new_wamid(), "message_id": meta::new_wamid()})));
    let list = create(&clinic.api, "/replies-lists", json!({"name": "Promo", "replies": ["Veja o direct!"]})).await;
    let nodes = json!([{"type": "reply_to_comment"}, say("Oi, {{contact.username}}"), say("A second one")]);
    let trigger = json!({"event": "comment.received", "keywords": ["quero"], "replies_list_id": list});
    let path = clinic.launch(with(clinic.instagram_definition(nodes), json!({"trigger": trigger}))).await;
    clinic.comment("41", "Lindo").await;
    clinic.comment("42", "QUERO!").await;
    clinic.settle().await;
    let calls: Vec<_> = clinic.graph.all().iter().map(|seen| json!([seen.path, seen.json()])).collect();
    let direct = json!({"recipient": {"comment_id": "42"}, "message": {"text": "Oi, bia.souza"}});
    assert_eq!(
        calls,
        [json!(["/v27.0/42/replies", {"message": "Veja o direct!"}]), json!(["/v27.0/900/messages", direct])]
    );
    assert_like(&clinic.last_run(&path).await, json!({"status": "failed", "node_id": "2"}));
}

#[tokio::test]
async fn an_awaited_reply_starts_no_catch_all_and_a_tap_on_an_apis_button_moves_nothing() {
    let clinic = Clinic::open().await;
    let contact = clinic.hears(PHONE, "oi").await;
    let any = clinic.launch_on(on("message.received"), json!([add_tag("A")])).await;
    let waiting = clinic.run(&contact, json!([{"type": "wait_for_reply", "timeout": "1h"}])).await;
    clinic.send(&contact, json!({"text": "Vem?", "buttons": [reply_button("yes", "Sim")]})).await;
    clinic.tap("yes", "Sim").await;
    clinic.settle().await;
    assert_eq!((clinic.statuses(&waiting).await, clinic.statuses(&any).await), (json!(["waiting"]), json!([])));
    clinic.hears(PHONE, "Amanhã").await;
    clinic.settle().await;
    assert_eq!((clinic.statuses(&waiting).await, clinic.statuses(&any).await), (json!(["completed"]), json!([])));
}

#[tokio::test]
async fn a_requested_run_is_queued_once_and_can_be_found() {
    let clinic = Clinic::open().await;
    let (contact, other) = (clinic.enroll(PHONE).await, clinic.enroll(&phone(1)).await);
    let promo = with(template("promo", &["{{contact.name}}"]), json!({"type": "send_message"}));
    let path = clinic.launch(clinic.definition(json!([promo]))).await;
    let runs = format!("{path}/runs");
    let request =
        || clinic.api.request("POST", &runs).header("Idempotency-Key", "k").json(&json!({"contact_id": contact}));
    let (first, again) = (Answer::of(request()).await, Answer::of(request()).await);
    assert_like(&first.json, json!({"workflow_id": workflow_id(&path), "contact_id": contact, "status": "queued"}));
    assert_eq!((again.status, &again.json), (202, &first.json));
    assert_refused(&clinic.start_run(&path, &contact).await, 409, "run_in_progress", json!({}));
    clinic.pass("1h").await;
    clinic.start_run(&path, &other).await;
    let rows = [
        (format!("contact_id={contact}"), &contact),
        ("status=queued".to_owned(), &other),
        ("started_after=2026-11-03T12:30:00Z".to_owned(), &other),
        ("started_before=2026-11-03T12:30:00Z".to_owned(), &contact),
    ];
    for (query, found) in rows {
        assert_eq!(listed(&clinic.api, &format!("{runs}?{query}"), "/contact_id").await, json!([found]), "{query}");
    }
    assert_eq!(clinic.graph.sends().len(), 1);
}

#[tokio::test]
async fn a_requested_run_needs_a_published_workflow_that_can_reach_the_contact() {
    let mut clinic = Clinic::open().await;
    let (contact, follower, wrote_at) = (clinic.hears(PHONE, "oi").await, clinic.direct("oi").await, clinic.now());
    let lead = clinic.lead(&phone(1), "Caio").await.text("/contact_id");
    let path = clinic.draft(clinic.definition(json!([say("Olá")]))).await;
    assert_refused(&clinic.start_run(&path, &contact).await, 409, "workflow_not_published", json!({}));
    clinic.publish(&path).await;
    assert_refused(&clinic.start_run(&path, NOBODY).await, 404, "not_found", json!({}));
    for stranger in [&follower, &lead] {
        let context = json!({"connection_id": clinic.whatsapp});
        assert_refused(&clinic.start_run(&path, stranger).await, 422, "contact_not_on_channel", context);
    }
    clinic.advance("24h");
    let context = json!({"last_inbound_at": wrote_at});
    assert_refused(&clinic.start_run(&path, &contact).await, 422, "messaging_window_closed", context);
    assert_eq!(clinic.statuses(&path).await, json!([]));

    let path = clinic.launch(clinic.instagram_definition(json!([add_tag("A")]))).await;
    clinic.drop_instagram().await;
    let context = json!({"connection_id": clinic.instagram});
    assert_refused(&clinic.start_run(&path, &follower).await, 422, "channel_disconnected", context);
}

#[tokio::test]
async fn a_triggers_list_is_posted_first_when_no_block_posts_it() {
    let clinic = Clinic::open().await;
    clinic.graph.respond(|_| Reply::json(200, json!({"id": "43"})));
    let list = create(&clinic.api, "/replies-lists", json!({"name": "Promo", "replies": ["Valeu!"]})).await;
    let trigger = json!({"trigger": {"event": "comment.received", "replies_list_id": list}});
    let path = clinic.launch(with(clinic.instagram_definition(json!([add_tag("Fã")])), trigger)).await;
    clinic.comment("42", "Lindo").await;
    clinic.settle().await;
    assert_eq!(clinic.trail(&path).await, json!(["(trigger)", "0"]));
    assert_eq!(clinic.graph.all()[0].json(), json!({"message": "Valeu!"}));
}

#[tokio::test]
async fn a_lead_that_is_retried_or_replayed_is_welcomed_once() {
    let clinic = Clinic::with("").await;
    let workflow = clinic.launch_on(on("contact.posted"), json!([add_tag("Lead")])).await;
    for _ in 0..2 {
        clinic.lead(PHONE, "Ana").await;
        clinic.settle().await;
    }
    clinic.advance("1h");
    let first = clinic.rows(&["requests", "list", "--account", "clinica"]).await[0]["id"].clone();
    clinic.cli(&["requests", "replay", first.as_str().unwrap(), "--account", "clinica"]).await;
    clinic.settle().await;
    assert_eq!(clinic.statuses(&workflow).await, json!(["completed"]));
    clinic.lead(PHONE, "Ana").await;
    clinic.settle().await;
    assert_eq!(clinic.statuses(&workflow).await, json!(["completed", "completed"]));
}

#[tokio::test]
async fn no_trigger_fires_for_a_blocked_contact() {
    let clinic = Clinic::open().await;
    let path = clinic.launch_on(on("message.received"), json!([add_tag("Falou")])).await;
    clinic.cli(&["contacts", "block", PHONE]).await;
    clinic.hears(PHONE, "oi").await;
    clinic.settle().await;
    assert_eq!(clinic.statuses(&path).await, json!([]));
}

#[tokio::test]
async fn a_tag_is_found_whatever_the_spaces_in_its_name() {
    let clinic = Clinic::open().await;
    let trigger = json!({"event": "contact.tag_added", "tag": "Quer  agendar"});
    let path = clinic.launch_on(trigger, json!([say("Vamos?")])).await;
    clinic.run(&clinic.hears(PHONE, "oi").await, json!([add_tag("Quer  agendar")])).await;
    assert_eq!(clinic.statuses(&path).await, json!(["completed"]));
}

#[tokio::test]
async fn a_requested_run_has_no_comment_to_answer_and_goes_on() {
    let clinic = Clinic::open().await;
    let list = create(&clinic.api, "/replies-lists", json!({"name": "Cupom", "replies": ["Veja o direct"]})).await;
    let definition = clinic.instagram_definition(json!([{"type": "reply_to_comment"}, say("Seu cupom")]));
    let trigger = json!({"event": "comment.received", "replies_list_id": list});
    let path = clinic.launch(with(definition, json!({"trigger": trigger}))).await;
    clinic.start_run(&path, &clinic.direct("oi").await).await;
    clinic.settle().await;
    assert_eq!((clinic.statuses(&path).await, clinic.graph.all().len()), (json!(["completed"]), 1));
}
