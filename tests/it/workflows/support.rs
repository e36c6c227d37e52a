//! Making workflows and reading their runs.

use serde_json::{Value, json};

pub use crate::{api::clinic::*, harness::*};

/// A graph whose nodes are `0`, `1`… unless they have an id, each leading to the next unless it says otherwise.
pub fn chain(nodes: Value) -> Value {
    let numbered = nodes.as_array().unwrap().iter().enumerate();
    let nodes: Vec<_> = numbered.map(|(index, node)| with(json!({"id": index.to_string()}), node.clone())).collect();
    let next = |index: usize| nodes.get(index + 1).map(|next| next["id"].clone());
    let linked = nodes.iter().enumerate().map(|(index, node)| with(json!({"next": next(index)}), node.clone()));
    json!({"start": nodes[0]["id"], "nodes": linked.collect::<Value>()})
}

pub fn say(text: &str) -> Value {
    json!({"type": "send_message", "text": text})
}

pub fn wait(duration: &str) -> Value {
    json!({"type": "wait", "duration": duration})
}

pub fn add_tag(name: &str) -> Value {
    json!({"type": "add_tags", "tags": [name]})
}

/// A node with this id, at which the run ends.
pub fn last(id: &str, node: Value) -> Value {
    with(node, json!({"id": id, "next": null}))
}

pub fn on(event: &str) -> Value {
    json!({"event": event})
}

impl Clinic {
    /// A workflow on WhatsApp, with no trigger.
    pub fn definition(&self, nodes: Value) -> Value {
        json!({
            "title": "Fluxo", "channel": {"type": "whatsapp", "connection_id": self.whatsapp}, "graph": chain(nodes)
        })
    }

    pub fn instagram_definition(&self, nodes: Value) -> Value {
        with(self.definition(nodes), json!({"channel": {"type": "instagram", "connection_id": self.instagram}}))
    }

    /// Creates a workflow, and returns its path.
    pub async fn draft(&self, definition: Value) -> String {
        format!("/workflows/{}", create(&self.api, "/workflows", definition).await)
    }

    pub async fn publish(&self, workflow: &str) -> Answer {
        let answer = bare(&self.api, "POST", &format!("{workflow}/publish")).await;
        assert_eq!(answer.status, 200, "{:#}", answer.json);
        answer
    }

    /// Creates and publishes a workflow, and returns its path.
    pub async fn launch(&self, definition: Value) -> String {
        let workflow = self.draft(definition).await;
        self.publish(&workflow).await;
        workflow
    }

    pub async fn launch_on(&self, trigger: Value, nodes: Value) -> String {
        self.launch(with(self.definition(nodes), json!({"trigger": trigger}))).await
    }

    pub async fn edit(&self, workflow: &str, changes: Value) -> Answer {
        let revision = self.api.get(workflow).await;
        Answer::of(self.api.request("PATCH", workflow).header("If-Match", revision.header("etag")).json(&changes)).await
    }

    pub async fn start_run(&self, workflow: &str, contact: &str) -> Answer {
        self.api.post(&format!("{workflow}/runs"), json!({"contact_id": contact})).await
    }

    /// Publishes these nodes and runs them for a contact, as far as they go now. Returns the workflow's path.
    pub async fn run(&self, contact: &str, nodes: Value) -> String {
        let workflow = self.launch(self.definition(nodes)).await;
        assert_eq!(self.start_run(&workflow, contact).await.outcome(), (202, ""));
        self.settle().await;
        workflow
    }

    /// The statuses of a workflow's runs, the newest first.
    pub async fn statuses(&self, workflow: &str) -> Value {
        listed(&self.api, &format!("{workflow}/runs?limit=100"), "/status").await
    }

    /// The newest run, with its steps.
    pub async fn last_run(&self, workflow: &str) -> Value {
        let id = self.api.get(&format!("{workflow}/runs")).await.text("/data/0/id");
        self.api.get(&format!("{workflow}/runs/{id}")).await.json
    }

    /// The nodes that the newest run has passed.
    pub async fn trail(&self, workflow: &str) -> Value {
        pluck(&self.last_run(workflow).await["steps"], "/node_id")
    }

    /// The text of each send to WhatsApp.
    pub fn said(&self) -> Value {
        pluck(&json!(self.graph.sends()), "/text/body")
    }

    pub async fn shown(&self, contact: &str) -> Value {
        self.api.get(&format!("/contacts/{contact}")).await.json
    }

    pub async fn pause(&self, contact: &str, paused: bool) {
        let answer =
            self.api.call("PATCH", &format!("/contacts/{contact}/automations"), json!({"paused": paused})).await;
        assert_eq!(answer.json["automations_paused"], paused);
    }
}

pub fn workflow_id(path: &str) -> &str {
    path.trim_start_matches("/workflows/")
}
