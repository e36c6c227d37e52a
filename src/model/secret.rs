use std::fmt;

use rand::{RngExt, distr::Alphanumeric};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// A credential. It has no `Display` and hides from `Debug`; it serializes only to be sealed by the vault.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(#[serde(deserialize_with = "super::text::filled")] String);

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        Self(value.into())
    }

    /// `length` random letters and digits after `prefix`.
    pub fn generate(prefix: &str, length: usize) -> Self {
        Self(prefix.chars().chain(rand::rng().sample_iter(Alphanumeric).take(length).map(char::from)).collect())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Compares digests, so that the time taken tells nothing of the secret, its length included.
    pub fn matches(&self, offered: impl AsRef<[u8]>) -> bool {
        Sha256::digest(&self.0).as_slice().ct_eq(Sha256::digest(offered).as_slice()).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[secret]")
    }
}
