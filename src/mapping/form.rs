//! Forms and query strings as JSON trees: `contact[fields][39]=x` is `{"contact": {"fields": {"39": "x"}}}`.
//!
//! A number in brackets is a key, never a position, since ActiveCampaign numbers its custom fields.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::{placeholder, quoted};

const MAX_DEPTH: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum FormError {
    #[error("the field {} is not UTF-8", quoted(.0))]
    NotUtf8(String),
    #[error("the field {} nests more than {MAX_DEPTH} deep", quoted(.0))]
    TooDeep(String),
    #[error("the field {} is given both as a value and as a group of fields", quoted(.0))]
    Conflict(String),
}

pub fn parse(form: &str) -> Result<Value, FormError> {
    let mut tree = Map::new();
    for pair in form.trim_end_matches(['\r', '\n']).split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let key = decode(key).ok_or_else(|| FormError::NotUtf8(key.to_owned()))?;
        let value = decode(value).ok_or_else(|| FormError::NotUtf8(key.clone()))?;
        insert(&mut tree, &key, value.into())?;
    }
    Ok(tree.into())
}

/// A tag such as `%DEAL_TITLE%` would decode to garbage, so it is kept whole for the placeholder check to name.
fn decode(encoded: &str) -> Option<String> {
    let spaced = encoded.replace('+', " ");
    if placeholder::tag(&spaced).is_some() {
        return Some(spaced);
    }
    percent_decode_str(&spaced).decode_utf8().ok().map(Into::into)
}

/// Puts a field in the tree. A key that ends in `[]`, or comes again with another value, makes a list.
pub fn insert(tree: &mut Map<String, Value>, key: &str, value: Value) -> Result<(), FormError> {
    let (name, is_list) = key.trim().strip_suffix("[]").map_or((key.trim(), false), |name| (name, true));
    let mut steps = steps(name);
    if steps.len() > MAX_DEPTH {
        return Err(FormError::TooDeep(key.to_owned()));
    }
    let conflict = || FormError::Conflict(key.to_owned());
    let last = steps.pop().unwrap_or_default();
    let mut group = tree;
    for step in steps {
        let slot = group.entry(step).or_insert(Value::Null);
        if is_blank(slot) {
            *slot = Map::new().into();
        }
        group = slot.as_object_mut().ok_or_else(conflict)?;
    }
    match group.entry(last).or_insert(Value::Null) {
        Value::Array(list) => list.push(value),
        slot if is_blank(slot) => *slot = if is_list { vec![value].into() } else { value },
        _ if is_blank(&value) => {}
        Value::Object(_) => return Err(conflict()),
        slot if *slot == value && !is_list => {}
        slot => *slot = vec![slot.take(), value].into(),
    }
    Ok(())
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// A label that merely holds a bracket, such as `Idade [anos] hoje`, is one step.
fn steps(name: &str) -> Vec<&str> {
    match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
        Some((head, rest)) if !head.is_empty() && !head.ends_with(' ') => {
            std::iter::once(head).chain(rest.split("][")).collect()
        }
        _ => vec![name],
    }
}
