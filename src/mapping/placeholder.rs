//! Spots what a sender's tool was meant to replace and did not.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

/// n8n, Zapier, Make and Typeform; JavaScript's objects; RD Station; Elementor; a tag damaged by percent-decoding.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\{\{.*?\}\}|\[object Object\]|\*\|[A-Za-z0-9_:]+\|\*|\[field id=[^\]]*\]|\x{FFFD}[A-Za-z0-9_]+%")
        .expect("a valid pattern")
});
/// ActiveCampaign's `%TAG%`. One that is short, accented or led by a digit must be in capitals.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%(?:[A-Za-z][A-Za-z0-9_:|*/-]{2,}|[0-9]*\p{Lu}[\p{Lu}0-9_-]+)%").expect("a valid pattern")
});

/// What a spreadsheet's cell holds when its formula fails.
const SHEET_ERRORS: [&str; 9] =
    ["#N/A", "#N/D", "#REF!", "#VALUE!", "#VALOR!", "#NAME?", "#NOME?", "#DIV/0!", "#ERROR!"];

/// The first placeholder in `text`.
pub fn find(text: &str) -> Option<&str> {
    let mut words = text.split_whitespace().peekable();
    if words.peek().is_some() && words.all(|word| word == "undefined") {
        return Some("undefined");
    }
    if SHEET_ERRORS.contains(&text.trim()) {
        return Some(text.trim());
    }
    MARKUP.find(text).map(|found| found.as_str()).or_else(|| tag(text))
}

/// The first `%TAG%` in `text`, which may still be percent-encoded.
pub fn tag(text: &str) -> Option<&str> {
    if is_percent_encoded(text) {
        return None;
    }
    let mut from = 0;
    while let Some(found) = TAG.find_at(text, from) {
        let name = found.as_str().trim_matches('%');
        let is_two_percentages = text[..found.start()].ends_with(|c: char| c.is_ascii_digit())
            && name.ends_with(|c: char| c.is_ascii_digit());
        if !is_two_percentages && !is_escape_then_text(name, &text[found.end()..]) {
            return Some(found.as_str());
        }
        from = found.end() - 1;
    }
    None
}

/// Every `%` starts an escape and together they spell UTF-8, as in a link.
fn is_percent_encoded(text: &str) -> bool {
    text.split('%').skip(1).all(starts_with_hex_pair) && percent_decode_str(text).decode_utf8().is_ok()
}

/// The `E3o` of `Jo%E3o%20` and the `EDlia` of `Cec%EDlia%20`, but not `DEAL_TITLE`, `Campaign` or `1A_PARCELA`.
fn is_escape_then_text(name: &str, following: &str) -> bool {
    let Some((pair, rest)) = name.split_at_checked(2).filter(|_| starts_with_hex_pair(name)) else { return false };
    if pair.contains(|c: char| c.is_ascii_digit()) {
        return !rest.contains('_') || starts_with_hex_pair(following);
    }
    !pair.contains(char::is_lowercase) && (rest.is_empty() || rest.contains(char::is_lowercase))
}

fn starts_with_hex_pair(text: &str) -> bool {
    text.as_bytes().first_chunk::<2>().is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit))
}
