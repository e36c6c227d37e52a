//! Comparing and reading text as people write it.

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// The words of a text, without case, accents or punctuation: `"  Não, PARE! "` is `"nao pare"`.
pub fn folded(text: &str) -> String {
    let bare: String = text.nfkd().filter(|c| !is_combining_mark(*c)).flat_map(char::to_lowercase).collect();
    bare.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Whether the whole of `text` is one of `keywords`. A keyword with no letters, such as an emoji, must be exact.
pub fn is_keyword(text: &str, keywords: &[String]) -> bool {
    let words = folded(text);
    keywords
        .iter()
        .any(|keyword| if words.is_empty() { keyword.trim() == text.trim() } else { folded(keyword) == words })
}

/// A name without its letter case and spare spaces, for names that may not repeat.
pub fn caseless(name: &str) -> String {
    one_line(name).nfc().flat_map(char::to_lowercase).collect()
}

pub const MAX_NAME_CHARS: usize = 200;

/// A typed name on one line, unless it is blank or too long.
pub fn name(typed: &str) -> Option<String> {
    Some(one_line(typed)).filter(|name| (1..=MAX_NAME_CHARS).contains(&name.chars().count()))
}

/// Line breaks, tabs and runs of spaces become one space, which is also all that Meta takes in a template's value.
pub fn one_line(text: &str) -> String {
    let text = text.replace('\0', "");
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The first `most` characters.
pub fn start(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
}

/// Reads trimmed text that is not empty, taking a number as text. Its errors never repeat the value.
pub fn filled<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) if text.trim().is_empty() => Err(D::Error::custom("it is empty")),
        Value::String(text) => Ok(text.trim().to_owned()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(D::Error::custom("expected text")),
    }
}
