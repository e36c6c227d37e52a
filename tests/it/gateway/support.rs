//! What the tests of the gateway and of its senders share.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use reqwest::RequestBuilder;
use serde_json::Value;

use crate::harness::*;

pub const CREATED: (u16, &str) = (200, "created");
pub const UPDATED: (u16, &str) = (200, "updated");
pub const SENT: (u16, &str) = (200, "sent");
pub const ACCEPTED: (u16, &str) = (200, "accepted");
pub const DUPLICATE: (u16, &str) = (409, "DUPLICATE_SEND");
pub const LIMITED: (u16, &str) = (429, "RATE_LIMITED");

/// The answer is a refusal in the common shape, and its sentence holds `cause`.
#[track_caller]
pub fn assert_refused(answer: &Answer, status: u16, code: &str, cause: &str) {
    assert_eq!(answer.outcome(), (status, code), "expected a refusal about {cause:?}, but got {}", answer.json);
    assert_eq!(answer.json["ok"], false);
    assert!(answer.text("/error").contains(cause), "{cause:?} is not named in {}", answer.json);
}

pub fn fixture_path(name: &str) -> String {
    format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(fixture_path(name)).unwrap()
}

/// Writes a file in the gateway's folder, and returns its path.
pub fn scratch_file(gateway: &Gateway, name: &str, content: &str) -> String {
    let path = gateway.setup.folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    path.display().to_string()
}

/// JSON of exactly `size` bytes.
pub fn padded(body: &Value, size: usize) -> String {
    let text = body.to_string();
    format!("{text}{}", " ".repeat(size - text.len()))
}

pub fn gzipped(request: RequestBuilder, body: &str) -> RequestBuilder {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(body.as_bytes()).unwrap();
    request.header("Content-Encoding", "gzip").body(encoder.finish().unwrap())
}

/// Changes the file and applies it, with no restart.
pub async fn reconfigure(gateway: &mut Gateway, changes: &str) {
    gateway.setup.change(changes);
    gateway.cli(&["apply"]).await;
}

/// One text field of each row.
pub fn column(rows: &[Value], field: &str) -> Vec<String> {
    rows.iter().map(|row| row[field].as_str().unwrap().to_owned()).collect()
}

/// Each logged request, oldest first: the code of a refused one, or else its status.
pub async fn logged(gateway: &Gateway) -> Vec<String> {
    let rows = gateway.rows(&["requests", "list"]).await;
    let word = |row: &Value| row[if row["status"] == "refused" { "code" } else { "status" }].clone();
    rows.iter().map(|row| word(row).as_str().unwrap().to_owned()).collect()
}

/// Whom Meta was asked to write to, in order, as digits.
pub fn recipients(gateway: &Gateway) -> Vec<String> {
    column(&gateway.graph.sends(), "to").iter().map(|to| to.strip_prefix('+').unwrap().to_owned()).collect()
}

/// The values of the latest send.
pub fn last_values(gateway: &Gateway) -> Vec<String> {
    meta::variables(gateway.graph.sends().last().unwrap()).into_iter().map(str::to_owned).collect()
}

pub async fn row_count(gateway: &Gateway, table: &str) -> usize {
    gateway.setup.database.texts(&format!("SELECT 'row' FROM {table}")).await.len()
}

/// The tables in which some row holds `text`.
pub async fn tables_holding(gateway: &Gateway, text: &str) -> Vec<String> {
    let tables = gateway.setup.database.dump().await;
    tables.into_iter().filter(|(_, rows)| rows.iter().any(|row| row.contains(text))).map(|(table, _)| table).collect()
}

/// Tries the same 256 values on every run.
pub fn for_all<S: Strategy>(values: S, property: impl Fn(S::Value)) {
    let config = Config { cases: 256, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&values, |value| {
        property(value);
        Ok(())
    });
    result.unwrap();
}
