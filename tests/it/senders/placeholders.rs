//! What a sender's tool did not replace never reaches a customer.

use crate::{gateway::support::*, harness::*};

#[tokio::test]
async fn a_placeholder_is_refused_by_the_name_of_its_variable() {
    let gateway = Gateway::start().await;
    for value in [
        "%FIRSTNAME%",
        "Olá, %firstname%!",
        "%DEAL_TITLE%",
        "\u{fffd}AL_TITLE%",
        "10% para %FIRSTNAME%",
        "{{ $json.name }}",
        "{{123__nome}}",
        "plano [object Object]",
        "undefined",
        " undefined undefined ",
        "*|NOME|*",
        "[field id=\"nome\"]",
    ] {
        let answer = gateway.dispatch(UTILITY, PHONE, &["Ana", value]).await;
        assert_refused(&answer, 400, "INVALID_PAYLOAD", "variable 2");
    }
    assert!(gateway.graph.all().is_empty());
}

#[tokio::test]
async fn a_tag_in_a_url_is_named_even_where_decoding_would_damage_it() {
    let gateway = Gateway::with("templates.promo.defaults = { 1 = 'cliente' }").await;
    for tag in ["%FIRSTNAME%", "%DEAL_TITLE%", "%CAMPAIGN%", "%ACCT_NAME%", "%DATA_CONSULTA%", "%BAIRRO%", "%celular%"]
        .into_iter()
        .chain(["%UF%", "%2VIA%", "%1A_PARCELA%", "%ENDEREÇO%"])
    {
        for written in [tag.to_owned(), tag.replace('%', "%25"), format!("Ol%C3%A1+{tag}")] {
            let answer = Answer::of(gateway.to_template(&format!("{MARKETING}?phone={PHONE}&v1={written}"))).await;
            assert_refused(&answer, 400, "INVALID_PAYLOAD", "variable 1");
        }
    }
    assert!(gateway.graph.all().is_empty());
}

#[tokio::test]
async fn honest_text_passes_unchanged() {
    let gateway = Gateway::start().await;
    for value in [
        "50% off",
        "de 10% a 20%",
        "10%ou20%",
        "10%OU20%",
        "https://loja.example/voc%EA%20n%E3o%20A_B%20",
        "100%",
        "Jo%C3%A3o",
        "https://loja.example/caf%C3%A9%20com%20p%C3%A3o",
        "{chaves} e [colchetes]",
        "undefined behaviour",
        "R$ 1.200,00 & 3 + 4",
    ] {
        assert_eq!(gateway.dispatch(UTILITY, PHONE, &["Ana", value]).await.outcome(), SENT, "{value}");
        assert_eq!(last_values(&gateway), ["Ana", value]);
    }
}
