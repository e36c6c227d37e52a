//! Bodies as senders really write them, and mappings over them.

use portaria::internal::parse_form;
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::{gateway::support::*, harness::*};

const FORM: &str = "application/x-www-form-urlencoded";

#[tokio::test]
async fn every_way_of_writing_a_lead_gives_the_same_contact() {
    let gateway = Gateway::start().await;
    let plain = r#"{"contact": {"firstname": "Inês Sá", "phone": "PHONE"}}"#;
    let variants = [
        ("application/json; charset=utf-8", plain.to_owned()),
        ("", plain.to_owned()),
        ("text/plain", plain.to_owned()),
        (FORM, plain.to_owned()),
        ("multipart/form-data", plain.to_owned()),
        ("application/json", format!("\u{feff}\r\n {plain}\r\n")),
        ("application/json", json!(plain).to_string()),
        ("application/json", plain.replace("\"PHONE\"", "PHONE")),
        ("application/json", plain.replace("\"PHONE\"", "PHONE.0")),
        ("application/json", plain.replace("Inês Sá", r"In\u00eas\u0000 S\u00e1 \ud83d")),
        (FORM, "contact%5Bfirstname%5D=In%C3%AAs+S%C3%A1&contact%5Bphone%5D=%2BPHONE&seriesid=3".to_owned()),
        (FORM, "contact[firstname]=Inês Sá&contact[phone]=+PHONE&contact[email]=&\r\n".to_owned()),
        ("application/json", "contact[phone]=PHONE&contact[firstname]=In%c3%aas%20S%c3%a1".to_owned()),
    ];
    for (number, (content_type, body)) in variants.iter().enumerate() {
        let request = gateway.to_leads().header("Content-Type", *content_type);
        let answer = Answer::of(request.body(body.replace("PHONE", &phone(number)))).await;
        assert_eq!(answer.outcome(), CREATED, "{body}: {}", answer.json);
        assert_eq!(gateway.contact(&phone(number)).await["name"], "Inês Sá", "{body}");
    }
}

#[tokio::test]
async fn multipart_is_a_form_whose_files_are_left_out() {
    let gateway = Gateway::start().await;
    for name in ["Inês", "null", "undefined"] {
        let form = Form::new()
            .text("contact[firstname]", name)
            .part("photo", Part::bytes(vec![0xff_u8, 0xd8, 0]).file_name("photo.jpg"))
            .text("contact[phone]", PHONE);
        assert_eq!(Answer::of(gateway.to_leads().multipart(form)).await.status, 200);
        assert_eq!(gateway.contact(PHONE).await["name"], "Inês", "{name}");
    }
}

#[tokio::test]
async fn what_cannot_be_read_for_certain_is_refused_with_its_cause() {
    let gateway = Gateway::start().await;
    let deep = format!("a{}=1", "[b]".repeat(40));
    let nested = "[".repeat(10_000);
    let cases: [(&str, &[u8], &str, &str); 8] = [
        (FORM, b"contact[phone]=48999990000&contact[firstname]=In%EAs", "INVALID_PAYLOAD", "contact[firstname]"),
        ("application/json", b"{\"contact\": {\"firstname\": \"In\xeas\"}}", "INVALID_PAYLOAD", "UTF-8"),
        ("application/json", br#""{\"contact\": \"a \"quote\"\"}""#, "INVALID_PAYLOAD", "quote"),
        (FORM, b"contact=1&contact[phone]=48999990000", "INVALID_PAYLOAD", "contact[phone]"),
        (FORM, b"contact[phone]=48999990000&contact[phone]=48988880000", "MAPPING_FAILED", "array"),
        (FORM, deep.as_bytes(), "INVALID_PAYLOAD", "deep"),
        ("application/json", nested.as_bytes(), "INVALID_PAYLOAD", "JSON"),
        ("multipart/form-data; boundary=x", b"--x\r\nContent-Dispo", "INVALID_PAYLOAD", "multipart"),
    ];
    for (content_type, body, code, cause) in cases {
        let request = gateway.to_leads().header("Content-Type", content_type).body(body.to_vec());
        assert_refused(&Answer::of(request).await, 400, code, cause);
    }
    assert_eq!(row_count(&gateway, "contacts").await, 0);
}

#[test]
fn a_form_becomes_a_tree_in_which_numbers_are_keys() {
    for (form, tree) in [
        ("a[b][39]=x&a[b][0]=y", json!({"a": {"b": {"39": "x", "0": "y"}}})),
        ("a[]=x&a[]=&a[]=y", json!({"a": ["x", "", "y"]})),
        ("a=x&a=x&b=&b=y", json!({"a": "x", "b": "y"})),
        ("Seu+WhatsApp=1&Idade+[anos]=2", json!({"Seu WhatsApp": "1", "Idade [anos]": "2"})),
        ("a=1%2B1%3D2&b=50%&c", json!({"a": "1+1=2", "b": "50%", "c": ""})),
    ] {
        assert_eq!(parse_form(form).unwrap(), tree, "{form}");
    }
}

#[tokio::test]
async fn the_first_path_that_says_something_wins() {
    let gateway = Gateway::with(
        r#"
        [inbound.leads.variable_mapping]
        phone_number = ["$.celular", "$['tel-fixo']", "$.answers[?@.type == 'phone'].value"]
        rua = "$.endereço.rua"
        pedido = "$.pedido"
        "#,
    )
    .await;
    let bodies = [
        json!({"celular": phone(0), "tel-fixo": PHONE}),
        json!({"celular": "", "tel-fixo": phone(1)}),
        json!({"celular": "%CELULAR%", "tel-fixo": phone(2)}),
        json!({"celular": null, "answers": [{"type": "text", "value": PHONE}, {"type": "phone", "value": phone(3)}]}),
    ];
    for (number, body) in bodies.into_iter().enumerate() {
        let id = gateway.incoming(body).await.text("/contact_id");
        assert_eq!(gateway.contact(&phone(number)).await["id"], id);
    }
    let body = r#"{"celular": "48999990000", "endereço": {"rua": "das Flores"}, "pedido": 123456789012345678901}"#;
    Answer::of(gateway.to_leads().body(body)).await;
    let fields = json!({"rua": "das Flores", "pedido": "123456789012345678901"});
    assert_eq!(gateway.contact(PHONE).await["custom_fields"], fields);
}

#[tokio::test]
async fn a_document_too_costly_for_a_broad_path_is_refused() {
    let gateway = Gateway::with("inbound.leads.variable_mapping.phone_number = '$..phone'").await;
    assert_eq!(gateway.incoming(json!({"a": {"b": {"phone": PHONE}}})).await.outcome(), CREATED);
    let mut costly = json!({"phone": PHONE});
    costly["k".repeat(40_000)] = json!(vec![0; 20_000]);
    assert_refused(&gateway.incoming(costly).await, 400, "MAPPING_FAILED", "$..phone");
}

#[tokio::test]
async fn the_secret_may_travel_in_another_header() {
    let gateway = Gateway::with("inbound.leads.secret_header = 'X-HOTMART-HOTTOK'").await;
    assert_eq!(gateway.lead(PHONE, "Ana").await.outcome(), (401, "INVALID_SECRET"));
    let request = gateway.request("POST", "/api/webhooks/incoming/leads").header("x-hotmart-hottok", INBOUND_SECRET);
    assert_eq!(Answer::of(request.body(fixture("requests/inbound.json"))).await.outcome(), CREATED);
}
