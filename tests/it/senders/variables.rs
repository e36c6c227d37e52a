//! Where a dispatch finds its phone and its values.

use serde_json::json;

use crate::{gateway::support::*, harness::*};

async fn post(gateway: &Gateway, to: &str, query: &str, body: &str) -> Answer {
    let request = gateway.to_template(&format!("{UTILITY}?{}", query.replace("TO", to)));
    Answer::of(request.body(body.replace("TO", to))).await
}

/// Each case is a query and a body, in which `TO` stands for a new phone, and the values that it must get.
async fn assert_sends(gateway: &Gateway, cases: &[(&str, &str, [&str; 2])]) {
    for (number, (query, body, values)) in cases.iter().enumerate() {
        let answer = post(gateway, &phone(number), query, body).await;
        assert_eq!(answer.outcome(), SENT, "{query} {body}: {}", answer.json);
        assert_eq!(last_values(gateway), values, "{query} {body}");
    }
    assert_eq!(recipients(gateway), (0..cases.len()).map(phone).collect::<Vec<_>>());
}

#[tokio::test]
async fn every_shape_of_variables_is_read() {
    let both = ["Zé", "15"];
    let cases = [
        ("", r#"{"phone_number": "TO", "variables": {"2": "15", "1": "Zé", "3": "%SPARE%"}}"#, both),
        ("", r#"{"phone_number": TO, "variables": ["Zé", 15]}"#, both),
        ("", r#"{"phone_number": "TO", "variables": [null, "Zé", 15.0]}"#, both),
        ("", r#"{"phone_number": "TO", "variables": "{\"1\": \"Zé\", \"2\": 15}"}"#, both),
        ("", r#"{"phone_number": "TO", "variables": "[\"Zé\", \"15\"]"}"#, both),
        ("", r#"{"Phone ": "TO", "V1": "Zé", "v2": 15}"#, both),
        ("", r#"[{"phone": "TO", "v1": "Zé", "v2": "15"}]"#, both),
        ("", "phone_number=TO&variables%5B1%5D=Z%C3%A9&variables%5B2%5D=15", both),
        ("phone=TO&v1=Z%C3%A9&v2=15", "", both),
        ("phone_number=+TO&v2=15&v1=Z%C3%A9", r#"{"":""}"#, both),
        ("phone=TO&v1=Z%C3%A9&v2=15", "contact%5Bid%5D=7&contact%5Bphone%5D=48999990000", both),
        ("phone=TO&v1=Z%C3%A9&v2=15", "{broken", both),
    ];
    assert_sends(&Gateway::start().await, &cases).await;
}

#[tokio::test]
async fn the_body_wins_then_the_query_then_the_mapping_then_the_defaults() {
    let gateway = Gateway::with(
        "[templates.lembrete]\ndefaults = { 1 = 'default' }\n\
         variable_mapping = { phone_number = '$.contact.phone', 1 = '$.contact.name', 2 = '$.contact.plan' }",
    )
    .await;
    let cases = [
        ("phone=TO&v1=query&v2=query", r#"{"phone_number": "+TO", "v1": "body", "v2": ""}"#, ["body", "query"]),
        ("v1=query", "contact[phone]=TO&contact[name]=mapped&contact[plan]=mapped", ["query", "mapped"]),
        ("phone=&v1=", "contact[phone]=TO&contact[name]=&contact[plan]=mapped", ["default", "mapped"]),
        ("phone=%PHONE%", "contact[phone]=TO&contact[name]=%FIRSTNAME%&contact[plan]=mapped", ["default", "mapped"]),
        ("phone=48999990000&v1=theirs", r#"{"phone_number": "TO", "v2": "body"}"#, ["default", "body"]),
    ];
    assert_sends(&gateway, &cases).await;
}

#[tokio::test]
async fn values_are_made_fit_for_meta() {
    let cases = [
        ("", r#"{"phone": "TO", "v1": " Ana\r\n\tLima ", "v2": "a      b"}"#, ["Ana Lima", "a b"]),
        ("", r#"{"phone": "TO", "v1": "A\u0000na\ud83d", "v2": "\ud83d\ude00"}"#, ["Ana", "😀"]),
        ("", r#"{"phone": "TO", "v1": 0, "v2": 123456789012345678901}"#, ["0", "123456789012345678901"]),
    ];
    assert_sends(&Gateway::start().await, &cases).await;
}

#[tokio::test]
async fn a_request_that_could_be_misread_is_refused_with_its_cause() {
    let gateway = Gateway::start().await;
    for (query, body, code, cause) in [
        ("phone=48988880000&v2=theirs", r#"{"phone": "TO", "v1": "a"}"#, "INVALID_PAYLOAD", "variable 2"),
        ("", r#"{"phone": "TO", "variables": ["a", null, "c"]}"#, "INVALID_PAYLOAD", "variable 2"),
        ("", r#"{"phone": "TO", "variables": {"0": "a", "1": "b", "2": "c"}}"#, "INVALID_PAYLOAD", "key 0"),
        ("", r#"{"phone": "TO", "variables": "a, b"}"#, "INVALID_PAYLOAD", "not JSON"),
        ("", r#"{"phone": "TO", "v1": {"first": "a"}, "v2": "b"}"#, "INVALID_PAYLOAD", "variable 1"),
        ("v1=a&v2=b", r#"[{"phone": "TO"}, {"phone": "48988880000"}]"#, "INVALID_PAYLOAD", "list"),
        ("phone=TO&phone=48988880000&v1=a&v2=b", "", "INVALID_PHONE", "list"),
        ("phone=TO&v1=Jo%E3o&v2=b", "", "INVALID_PAYLOAD", "UTF-8"),
        ("v1=a&v2=b", r#"{"phone": "TO",}"#, "MISSING_PHONE", "not valid JSON"),
    ] {
        assert_refused(&post(&gateway, PHONE, query, body).await, 400, code, cause);
    }
    assert!(gateway.graph.all().is_empty());
}

#[tokio::test]
async fn named_parameters_go_by_their_names() {
    let gateway = Gateway::with("templates.lembrete.body = 'Oi {{nome}}, até {{dia}}.'").await;
    let answer = post(&gateway, PHONE, "dia=sexta", r#"{"phone": "TO", "variables": {"nome": "Ana"}}"#).await;
    assert_eq!(answer.outcome(), SENT);
    let parameters = gateway.graph.sends()[0]["template"]["components"][0]["parameters"].clone();
    for (name, text) in [("nome", "Ana"), ("dia", "sexta")] {
        let parameter = json!({"type": "text", "parameter_name": name, "text": text});
        assert!(parameters.as_array().unwrap().contains(&parameter), "{parameters}");
    }
    assert_refused(&post(&gateway, PHONE, "phone=TO&nome=Ana", "").await, 400, "INVALID_PAYLOAD", "variable dia");
}

#[tokio::test]
async fn a_tenth_value_comes_after_the_ninth() {
    let slots: Vec<_> = (1..=11).map(|slot| format!("{{{{{slot}}}}}")).collect();
    let gateway = Gateway::with(&format!("templates.lembrete.body = '{}'", slots.join(" "))).await;
    let values = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"];
    assert_eq!(gateway.dispatch(UTILITY, PHONE, &values).await.outcome(), SENT);
    assert_eq!(last_values(&gateway), values);
}

#[tokio::test]
async fn a_mapping_never_pairs_one_persons_values_with_anothers_phone() {
    let gateway = Gateway::with(
        r#"templates.promo.variable_mapping = { phone = "$[*].tel", 1 = "$[*].nome" }
        inbound.leads.variable_mapping = { phone_number = "$[*].tel", first_name = "$[*].nome" }"#,
    )
    .await;
    let (two, one) =
        (json!([{"nome": "Ana", "tel": ""}, {"nome": "Bia", "tel": PHONE}]), json!([{"nome": "Bia", "tel": PHONE}]));
    for request in [gateway.to_template(MARKETING), gateway.to_leads()] {
        assert_refused(&Answer::of(request.json(&two)).await, 400, "MAPPING_FAILED", "several people");
    }
    assert_eq!(Answer::of(gateway.to_template(MARKETING).json(&one)).await.outcome(), SENT);
}

#[tokio::test]
async fn ticked_boxes_are_spelled_out_and_a_sheets_error_is_refused() {
    let gateway = Gateway::start().await;
    assert_refused(&gateway.dispatch(UTILITY, PHONE, &["Ana", "#N/A"]).await, 400, "INVALID_PAYLOAD", "variable 2");
    gateway.dispatch(UTILITY, PHONE, &["Ana", "||Limpeza||Clareamento||"]).await;
    assert_eq!(meta::variables(&gateway.graph.sends()[0]), ["Ana", "Limpeza, Clareamento"]);
}

#[tokio::test]
async fn an_unreadable_query_matters_only_when_the_body_leaves_something_to_it() {
    let gateway = Gateway::with("templates.promo.defaults.1 = \"cliente\"").await;
    let post = |body| Answer::of(gateway.to_template(&format!("{MARKETING}?v1=Jo%E3o")).json(&body));
    assert_refused(&post(json!({"phone": PHONE})).await, 400, "INVALID_PAYLOAD", "not UTF-8");
    assert_eq!(post(json!({"phone": PHONE, "v1": "João"})).await.outcome(), SENT);
}
