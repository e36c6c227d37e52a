//! Folders, replies lists, and what a workflow keeps from being deleted.

use serde_json::json;

use super::support::*;

#[tokio::test]
async fn folders_form_a_tree_and_a_deleted_ones_contents_move_up() {
    let clinic = Clinic::open().await;
    let api = &clinic.api;
    let top = create(api, "/folders", json!({"name": "Vendas"})).await;
    let middle = create(api, "/folders", json!({"name": "Natal", "parent_id": top})).await;
    let bottom = create(api, "/folders", json!({"name": "2026", "parent_id": middle})).await;
    let rows = [
        (json!({"name": " "}), "invalid_name", json!({})),
        (json!({"parent_id": NOBODY}), "folder_not_found", json!({"field": "parent_id"})),
        (json!({"parent_id": top}), "invalid_parent", json!({})),
        (json!({"parent_id": bottom}), "invalid_parent", json!({})),
    ];
    for (change, code, context) in rows {
        assert_refused(&api.call("PATCH", &format!("/folders/{top}"), change).await, 422, code, context);
    }
    let path = clinic.draft(with(clinic.definition(json!([say("a")])), json!({"folder_id": middle}))).await;
    let in_top = format!("/workflows?folder_id={top}");
    assert_eq!(listed(api, &in_top, "/id").await, json!([]));
    assert_eq!(bare(api, "DELETE", &format!("/folders/{middle}")).await.status, 204);
    assert_eq!(listed(api, &in_top, "/id").await, json!([workflow_id(&path)]));
    assert_eq!(api.get(&format!("/folders/{bottom}")).await.text("/parent_id"), top);
    let moved = api.call("PATCH", &format!("/folders/{bottom}"), json!({"parent_id": null})).await;
    assert_like(&moved.json, json!({"name": "2026", "parent_id": null}));
    assert_eq!(clinic.audited().await, ["workflow.created"]);
}

#[tokio::test]
async fn a_replies_list_has_a_name_of_its_own_and_1_to_100_replies() {
    let clinic = Clinic::open().await;
    let good = json!({"name": "Gratidão", "replies": ["Valeu!"]});
    let id = create(&clinic.api, "/replies-lists", good.clone()).await;
    let rows = [
        (json!({"name": "GRATIDÃO"}), 409, "replies_list_already_exists", json!({"replies_list_id": id})),
        (json!({"name": ""}), 422, "invalid_name", json!({})),
        (json!({"replies": ["a", " "]}), 422, "invalid_reply", json!({"index": 1})),
        (json!({"replies": ["a".repeat(1001)]}), 422, "invalid_reply", json!({"index": 0})),
        (json!({"replies": []}), 422, "invalid_reply", json!({"index": 0})),
        (json!({"replies": vec!["a"; 101]}), 422, "invalid_reply", json!({"index": 100})),
    ];
    for (change, status, code, context) in rows {
        assert_refused(&clinic.api.post("/replies-lists", with(good.clone(), change)).await, status, code, context);
    }
    clinic.api.call("PATCH", &format!("/replies-lists/{id}"), json!({"replies": ["Obrigada!"]})).await;
    let lists = clinic.api.get("/replies-lists").await.json;
    assert_like(&lists["data"], json!([{"name": "Gratidão", "replies": ["Obrigada!"]}]));
}

#[tokio::test]
async fn a_tag_or_a_list_is_in_use_while_a_draft_or_the_published_version_names_it() {
    let clinic = Clinic::open().await;
    let tag = format!("/tags/{}", clinic.tag("VIP").await);
    let list = create(&clinic.api, "/replies-lists", json!({"name": "Promo", "replies": ["Valeu!"]})).await;
    let nodes = json!([{"type": "reply_to_comment"}, {"type": "condition", "if": {"is": "tagged", "tag": "vip"}}]);
    let trigger = json!({"event": "comment.received", "replies_list_id": list});
    let path = clinic.draft(with(clinic.instagram_definition(nodes), json!({"trigger": trigger}))).await;
    let list = format!("/replies-lists/{list}");
    let users = json!({"workflow_ids": [workflow_id(&path)], "workflow_count": 1});
    for is_draft in [true, false] {
        assert_refused(&clinic.api.call("PATCH", &tag, json!({"name": "Vip"})).await, 409, "tag_in_use", users.clone());
        assert_refused(&bare(&clinic.api, "DELETE", &tag).await, 409, "tag_in_use", users.clone());
        assert_refused(&bare(&clinic.api, "DELETE", &list).await, 409, "replies_list_in_use", users.clone());
        if is_draft {
            clinic.publish(&path).await;
            clinic.edit(&path, json!({"trigger": null, "graph": chain(json!([say("a")]))})).await;
        }
    }
    bare(&clinic.api, "POST", &format!("{path}/unpublish")).await;
    let deleted = clinic.draft(clinic.definition(json!([add_tag("VIP")]))).await;
    for path in [deleted, tag, list] {
        assert_eq!(bare(&clinic.api, "DELETE", &path).await.status, 204, "{path}");
    }
}
