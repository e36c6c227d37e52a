//! Drafts, revisions, versions and deletion.

use serde_json::json;

use super::support::*;

#[tokio::test]
async fn a_change_needs_the_current_revision_and_touches_only_what_it_sends() {
    let clinic = Clinic::open().await;
    let mut definition = clinic.definition(json!([with(say("Olá"), json!({"position": {"x": 1.5}}))]));
    definition["graph"]["zoom"] = json!(2);
    let made = clinic.api.post("/workflows", definition.clone()).await;
    assert_eq!((made.status, made.header("etag"), &made.json["graph"]), (201, "\"1\"", &definition["graph"]));
    let (path, title) = (format!("/workflows/{}", made.text("/id")), json!({"title": "Novo"}));
    assert_refused(&clinic.api.call("PATCH", &path, title.clone()).await, 428, "precondition_required", json!({}));
    let changed = clinic.edit(&path, title).await;
    assert_eq!(changed.header("etag"), "\"2\"");
    assert_like(
        &changed.json,
        json!({"title": "Novo", "status": "draft", "revision": 2, "graph": definition["graph"]}),
    );

    for (method, rest) in [("PATCH", ""), ("DELETE", ""), ("POST", "/publish"), ("POST", "/unpublish")] {
        let stale = clinic.api.request(method, &format!("{path}{rest}")).header("If-Match", "\"1\"").json(&json!({}));
        assert_refused(&Answer::of(stale).await, 412, "version_conflict", json!({"current_revision": 2}));
    }
}

#[tokio::test]
async fn of_two_changes_from_one_revision_only_one_is_taken() {
    let clinic = Clinic::open().await;
    let path = clinic.draft(clinic.definition(json!([say("Olá")]))).await;
    let rename = |title: &str| {
        Answer::of(clinic.api.request("PATCH", &path).header("If-Match", "\"1\"").json(&json!({"title": title})))
    };
    let (first, second) = tokio::join!(rename("A"), rename("B"));
    assert!(matches!((first.status, second.status), (200, 412) | (412, 200)));
}

#[tokio::test]
async fn even_a_draft_needs_a_channel_a_coherent_trigger_and_known_blocks() {
    let clinic = Clinic::open().await;
    let (good, before) = (clinic.definition(json!([say("Olá")])), clinic.state().await);
    let channel = |id: &str| json!({"channel": {"type": "whatsapp", "connection_id": id}});
    let reason = |reason: &str| json!({"reason": reason});
    let mut rows = vec![
        (json!({"title": " "}), "invalid_name", json!({})),
        (json!({"channel": null}), "invalid_channel", reason("required")),
        (channel(NOBODY), "invalid_channel", reason("not_found")),
        (channel(&clinic.instagram), "invalid_channel", reason("type_mismatch")),
        (json!({"folder_id": NOBODY}), "folder_not_found", json!({"field": "folder_id"})),
    ];
    let triggers = [
        (on("moon.rose"), "unknown_event"),
        (on("comment.received"), "channel_mismatch"),
        (on("contact.tag_added"), "tag_required"),
        (json!({"event": "manual", "tag": "A"}), "tag_not_allowed"),
        (json!({"event": "manual", "keywords": ["oi"]}), "keywords_not_allowed"),
        (json!({"event": "message.received", "keywords": [" "]}), "blank_keyword"),
        (json!({"event": "manual", "endpoint": "leads"}), "endpoint_not_allowed"),
        (json!({"event": "contact.posted", "endpoint": "nowhere"}), "endpoint_not_found"),
        (json!({"event": "manual", "replies_list_id": NOBODY}), "replies_list_not_allowed"),
    ];
    rows.extend(triggers.map(|(trigger, why)| (json!({"trigger": trigger}), "invalid_trigger", reason(why))));
    let graphs = [
        (json!("text"), json!({"node_id": null, "path": "graph"})),
        (chain(json!([say("a"), {"type": "teleport"}])), json!({"node_id": "1", "path": "graph.nodes[1]"})),
        (chain(json!([wait("soon")])), json!({"node_id": "0", "code": "invalid_block"})),
        (chain(json!([last("a", say("a")), last("a", say("b"))])), json!({"code": "duplicate_id"})),
        (chain(json!([last("", say("a"))])), json!({"code": "invalid_id"})),
        (chain(json!(vec![say("a"); 201])), json!({"code": "graph_too_large"})),
        (chain(json!([say(&"a".repeat(256 * 1024))])), json!({"code": "graph_too_large"})),
    ];
    rows.extend(graphs.map(|(graph, error)| (json!({"graph": graph}), "invalid_graph", json!({"errors": [error]}))));
    for (change, code, context) in rows {
        assert_refused(&clinic.api.post("/workflows", with(good.clone(), change)).await, 422, code, context);
    }
    assert_eq!(clinic.state().await, before);
}

#[tokio::test]
async fn a_run_finishes_on_the_version_that_it_started_with() {
    let clinic = Clinic::open().await;
    let (first, second) = (clinic.hears(PHONE, "oi").await, clinic.hears(&phone(1), "oi").await);
    let path = clinic.launch(clinic.definition(json!([wait("1h"), say("um")]))).await;
    clinic.edit(&path, json!({"graph": chain(json!([say("dois")]))})).await;
    clinic.start_run(&path, &first).await;
    clinic.settle().await;
    let newest = clinic.publish(&path).await.text("/published_version_id");
    clinic.start_run(&path, &second).await;
    clinic.settle().await;
    let moved = json!({"channel": {"type": "instagram", "connection_id": clinic.instagram}});
    assert_refused(&clinic.edit(&path, moved.clone()).await, 409, "workflow_published", json!({}));

    assert_eq!(bare(&clinic.api, "POST", &format!("{path}/unpublish")).await.text("/status"), "draft");
    assert_eq!(clinic.edit(&path, moved).await.status, 200);
    clinic.pass("1h").await;
    assert_eq!(clinic.said(), json!(["dois", "um"]));
    let versions = clinic.api.get(&format!("{path}/versions")).await;
    assert_like(&versions.json["data"], json!([{"id": newest, "number": 2}, {"number": 1}]));
    let oldest = clinic.api.get(&format!("{path}/versions/{}", versions.text("/data/1/id"))).await;
    assert_eq!(oldest.text("/graph/nodes/1/text"), "um");
}

#[tokio::test]
async fn deleting_stops_the_runs_and_needs_the_publish_scope_while_published() {
    let clinic = Clinic::open().await;
    let path = clinic.run(&clinic.hears(PHONE, "oi").await, json!([wait("1h"), say("tarde")])).await;
    let writer = clinic.api_of("clinica", "workflows:write").await;
    let refused = bare(&writer, "DELETE", &path).await;
    assert_refused(&refused, 403, "insufficient_scope", json!({"required_scope": "workflows:publish"}));
    clinic.edit(&path, json!({"title": "Velho"})).await;
    bare(&clinic.api, "POST", &format!("{path}/unpublish")).await;
    assert_eq!(bare(&writer, "DELETE", &path).await.status, 204);
    clinic.pass("1h").await;
    assert_eq!((clinic.api.get(&path).await.status, clinic.said()), (404, json!([])));
    let ended = json!(clinic.sink.events("workflow_run.ended"));
    assert_like(&ended, json!([{"status": "cancelled", "reason": "workflow_deleted"}]));
    let actions = ["created", "deleted", "published", "unpublished", "updated"];
    assert_eq!(clinic.audited().await, actions.map(|action| format!("workflow.{action}")));
}

#[tokio::test]
async fn the_list_has_five_filters() {
    let clinic = Clinic::open().await;
    let folder = create(&clinic.api, "/folders", json!({"name": "Vendas"})).await;
    let live = clinic.launch_on(on("contact.created"), json!([wait("1h")])).await;
    let draft = clinic.draft(with(clinic.instagram_definition(json!([say("a")])), json!({"folder_id": folder}))).await;
    let rows = [
        ("status=published".to_owned(), &live),
        ("status=draft".to_owned(), &draft),
        ("channel=instagram".to_owned(), &draft),
        ("trigger_event=contact.created".to_owned(), &live),
        (format!("connection_id={}", clinic.whatsapp), &live),
        (format!("folder_id={folder}"), &draft),
    ];
    for (query, path) in rows {
        assert_eq!(
            listed(&clinic.api, &format!("/workflows?{query}"), "/id").await,
            json!([workflow_id(path)]),
            "{query}"
        );
    }
}

#[tokio::test]
async fn unknown_fields_are_kept_inside_a_button_too() {
    let clinic = Clinic::open().await;
    let buttons = json!({"buttons": [with(reply_button("yes", "Sim"), json!({"color": "green"}))]});
    let path = clinic.launch(clinic.definition(json!([with(say("Vem?"), buttons)]))).await;
    assert_eq!(clinic.api.get(&path).await.text("/graph/nodes/0/buttons/0/color"), "green");
}

#[tokio::test]
async fn a_field_of_one_kind_of_button_is_an_unknown_one_on_another() {
    let clinic = Clinic::open().await;
    let nodes = json!([with(say("Veja"), json!({"buttons": [with(link_button(), json!({"id": "b1", "name": "x"}))]}))]);
    let path = clinic.launch(clinic.definition(nodes)).await;
    assert_eq!(clinic.api.get(&path).await.json["graph"]["nodes"][0]["buttons"][0]["id"], "b1");
}
