//! The main job: the receiver, contact inbound, template dispatch and outbound events.

mod accounts;
mod commands;
mod configuration;
mod deliveries;
mod dispatch;
mod duplicates;
mod inbound;
mod limits;
mod phones;
mod receiver;
mod sizes;
pub mod support;

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_lead_and_a_template_reach_the_provider_and_the_webhook() {
    let gateway = Gateway::start().await;
    assert_eq!(gateway.lead(PHONE, "João").await.outcome(), (200, "created"));
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &["João", "Retorno"]).await.outcome(), (200, "sent"));
    gateway.settle().await;
    assert_eq!(meta::variables(&gateway.graph.sends()[0]), ["João", "Retorno"]);
    assert_like(&gateway.sink.events("message.sent")[0], json!({"content": "Olá João, confirmamos: Retorno."}));
    assert_eq!(gateway.contact(PHONE).await["name"], "João");
    assert!(gateway.setup.database.dump().await["contacts"][0].contains(PHONE));
}
