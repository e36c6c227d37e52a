//! The body of a send.

use serde_json::{Value, json};

use crate::{
    channels::{Outgoing, Recipient, wire},
    model::{
        Identity,
        message::{Button, Card, Fault, MediaKind, TemplateUse},
        template::{Category, position},
    },
};

pub fn body(message: &Outgoing) -> Result<Value, Fault> {
    let (address_key, address) = match message.to {
        Recipient::Person(Identity::Phone { value }) => ("to", value.e164()),
        Recipient::Person(Identity::Bsuid { value, .. }) => ("recipient", value.clone()),
        _ => return Err(wire::rejected("the contact has neither a phone nor an id that Meta knows")),
    };
    let kind = message.content.kind();
    Ok(json!({
        "messaging_product": "whatsapp",
        "recipient_type": "individual",
        address_key: address,
        "biz_opaque_callback_data": message.id,
        "type": kind,
        kind: content(message),
    }))
}

fn content(message: &Outgoing) -> Value {
    let content = message.content;
    let body = json!({"text": content.text});
    if let Some(used) = &content.template {
        return template(used);
    }
    if let Some(file) = content.media.first() {
        let mut media = json!({"link": (message.link)(file.media_id)});
        if let Some(caption) = &content.text {
            media["caption"] = json!(caption);
        }
        if let Some(filename) = file.filename.as_ref().filter(|_| file.kind == MediaKind::File) {
            media["filename"] = json!(filename);
        }
        return media;
    }
    if !content.cards.is_empty() {
        let cards: Vec<_> = content.cards.iter().enumerate().map(|(index, each)| card(message, index, each)).collect();
        return json!({"type": "carousel", "body": body, "action": {"cards": cards}});
    }
    match content.buttons.first() {
        Some(Button::OpenUrl { .. }) => {
            json!({"type": "cta_url", "body": body, "action": action(&content.buttons, "")})
        }
        Some(Button::Reply { .. }) => {
            json!({"type": "button", "body": body, "action": action(&content.buttons, "reply")})
        }
        None => json!({"body": content.text, "preview_url": false}),
    }
}

fn template(used: &TemplateUse) -> Value {
    let mut values: Vec<_> = used.values.iter().collect();
    values.sort_by_key(|(slot, _)| position(slot));
    let parameter = |(slot, value): (&String, &String)| match position(slot) {
        Some(_) => json!({"type": "text", "text": value}),
        None => json!({"type": "text", "parameter_name": slot, "text": value}),
    };
    let parameters: Vec<_> = values.into_iter().map(parameter).collect();
    let mut template = json!({"name": used.name, "language": {"code": used.language}});
    let body = json!({"type": "body", "parameters": parameters});
    match (parameters.as_slice(), used.category) {
        ([], _) => {}
        // Its button, which copies the code, wants the code too.
        ([code], Category::Authentication) => {
            template["components"] =
                json!([body, {"type": "button", "sub_type": "url", "index": "0", "parameters": [code]}]);
        }
        _ => template["components"] = json!([body]),
    }
    template
}

fn card(message: &Outgoing, index: usize, card: &Card) -> Value {
    json!({
        "card_index": index,
        "type": "cta_url",
        "header": {"type": "image", "image": {"link": card.image(message.link)}},
        "body": {"text": card.text()},
        "action": action(&card.buttons, "quick_reply"),
    })
}

fn action(buttons: &[Button], reply_type: &str) -> Value {
    if let [Button::OpenUrl { title, url }] = buttons {
        return json!({"name": "cta_url", "parameters": {"display_text": title, "url": url}});
    }
    let reply =
        |button: &Button| json!({"type": reply_type, reply_type: {"id": button.reply_id(), "title": button.title()}});
    json!({"buttons": buttons.iter().map(reply).collect::<Vec<_>>()})
}
