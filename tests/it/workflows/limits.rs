//! What stops runs, and how long they are kept.

use serde_json::json;

use super::support::*;

#[tokio::test]
async fn triggers_and_requests_share_an_hourly_limit_for_each_contact() {
    let clinic = Clinic::with("accounts.clinica.runs_per_hour = 2").await;
    let path = clinic.launch_on(on("message.received"), json!([say("Olá")])).await;
    for _ in 0..3 {
        clinic.hears(PHONE, "oi").await;
        clinic.settle().await;
    }
    clinic.hears(&phone(1), "oi").await;
    clinic.pass("59m").await;
    assert_eq!(clinic.graph.sends().len(), 3);
    let contact = clinic.contact_id(PHONE).await;
    assert_refused(&clinic.start_run(&path, &contact).await, 429, "run_limit_reached", json!({}));
    clinic.advance("1m");
    assert_eq!(clinic.start_run(&path, &contact).await.status, 202);
}

#[tokio::test]
async fn a_pause_cancels_a_run_at_its_next_step_and_keeps_new_ones_from_starting() {
    let clinic = Clinic::open().await;
    let path = clinic.launch_on(on("message.received"), json!([wait("1h"), say("Olá")])).await;
    let contact = clinic.hears(PHONE, "oi").await;
    clinic.settle().await;
    clinic.pause(&contact, true).await;
    clinic.pass("1h").await;
    assert_like(&clinic.last_run(&path).await, json!({"status": "cancelled", "reason": "automations_paused"}));
    assert_refused(&clinic.start_run(&path, &contact).await, 409, "contact_automations_paused", json!({}));
    for paused in [true, false] {
        clinic.pause(&contact, paused).await;
        clinic.hears(PHONE, "oi").await;
        clinic.settle().await;
    }
    assert_eq!((clinic.statuses(&path).await, clinic.said()), (json!(["waiting", "cancelled"]), json!([])));
}

#[tokio::test]
async fn a_loop_that_waits_ends_at_1000_steps() {
    let clinic = Clinic::open().await;
    let mut nodes = vec![json!({"type": "remove_tags", "tags": ["A"]}); 199];
    nodes.push(with(wait("1s"), json!({"next": "0"})));
    let path = clinic.run(&clinic.enroll(PHONE).await, json!(nodes)).await;
    for _ in 0..5 {
        clinic.pass("1s").await;
    }
    let run = clinic.last_run(&path).await;
    assert_eq!((&run["status"], run["steps"].as_array().unwrap().len()), (&json!("failed"), 1000));
    assert!(run["reason"].as_str().unwrap().starts_with("step_limit"));
}

#[tokio::test]
async fn workflows_that_start_each_other_stop_after_ten_starts() {
    let clinic = Clinic::with("accounts.clinica.runs_per_hour = 1000").await;
    let starts = |path: &str| json!([{"type": "start_workflow", "workflow_id": workflow_id(path)}]);
    let first = clinic.draft(clinic.definition(json!([wait("1s")]))).await;
    let second = clinic.launch(clinic.definition(starts(&first))).await;
    clinic.edit(&first, json!({"graph": chain(starts(&second))})).await;
    clinic.publish(&first).await;
    clinic.start_run(&first, &clinic.enroll(PHONE).await).await;
    clinic.settle().await;
    let ended = clinic.sink.events("workflow_run.ended");
    let reasons: Vec<_> = ended.iter().filter_map(|run| run["reason"].as_str()).collect();
    assert_eq!((ended.len(), reasons.len()), (11, 1));
    assert!(reasons[0].contains("more than 10 times"));
}

#[tokio::test]
async fn a_workflow_that_sets_off_its_own_trigger_stops_too() {
    let clinic = Clinic::with("accounts.clinica.runs_per_hour = 1000").await;
    let (tag, contact) = (clinic.tag("Eco").await, clinic.enroll(PHONE).await);
    let nodes = json!([{"type": "remove_tags", "tags": ["Eco"]}, add_tag("Eco")]);
    let path = clinic.launch_on(json!({"event": "contact.tag_added", "tag": "Eco"}), nodes).await;
    bare(&clinic.api, "PUT", &format!("/contacts/{contact}/tags/{tag}")).await;
    clinic.settle().await;
    assert_eq!(clinic.statuses(&path).await, json!(vec!["completed"; 11]));
}

#[tokio::test]
async fn a_run_is_kept_for_90_days_after_it_ends() {
    let clinic = Clinic::open().await;
    let contact = clinic.enroll(PHONE).await;
    let (short, long) =
        (clinic.run(&contact, json!([add_tag("A")])).await, clinic.run(&contact, json!([wait("200d")])).await);
    for (time, kept) in [("90d", json!(["completed"])), ("1s", json!([]))] {
        clinic.advance(time);
        clinic.server.prune().await.unwrap();
        assert_eq!((clinic.statuses(&short).await, clinic.statuses(&long).await), (kept, json!(["waiting"])));
    }
    assert!(clinic.state().await["run_steps"].is_empty());
}

#[tokio::test]
async fn erasing_a_person_erases_their_runs() {
    let clinic = Clinic::open().await;
    let path = clinic.launch_on(on("message.received"), json!([add_tag("A"), wait("1h"), say("Olá")])).await;
    clinic.hears(PHONE, "Moro na Rua das Acácias").await;
    clinic.settle().await;
    clinic.cli(&["contacts", "erase", PHONE]).await;
    clinic.pass("1h").await;
    assert_eq!((clinic.statuses(&path).await, clinic.said()), (json!([]), json!([])));
    assert!(!format!("{:?}", clinic.state().await).contains("Moro na Rua"));
}
