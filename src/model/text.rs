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
    keywords.iter().any(|keyword| if words.is_empty() { keyword.trim() == text.trim() } else { folded(keyword) == words })
}

/// A name without its letter case, for names that may not repeat.
pub fn caseless(name: &str) -> String {
    name.trim().nfc().flat_map(char::to_lowercase).collect()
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
