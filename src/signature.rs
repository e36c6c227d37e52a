//! Signing and checking webhook bodies.
//!
//! A signature covers the exact bytes on the wire, so check it before parsing, and never over JSON that was
//! serialized again.
//!
//! ```
//! use portaria::signature;
//!
//! let body = br#"{"event":"contact.created"}"#;
//! let header = signature::sign("my-secret", body);
//! assert!(header.starts_with("sha256="));
//! assert!(signature::verify("my-secret", body, &header));
//! assert!(!signature::verify("another-secret", body, &header));
//! ```

use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

/// The header that carries the result of [`sign`].
pub const SIGNATURE_HEADER: &str = "X-Prosalab-Signature";
/// The header that repeats the body's `event`. It is not signed.
pub const EVENT_HEADER: &str = "X-Prosalab-Event";
/// The header that repeats the body's `delivery_id`. It is not signed.
pub const DELIVERY_HEADER: &str = "X-Prosalab-Delivery";

const PREFIX: &str = "sha256=";

/// The value of [`SIGNATURE_HEADER`] for a body: `sha256=` and the HMAC-SHA256 in hexadecimal.
pub fn sign(secret: impl AsRef<[u8]>, body: &[u8]) -> String {
    format!("{PREFIX}{}", hex::encode(mac(secret.as_ref(), &[body])))
}

/// Whether `header` is the signature of `body`, compared in constant time.
#[must_use]
pub fn verify(secret: impl AsRef<[u8]>, body: &[u8], header: &str) -> bool {
    verify_encoded(secret.as_ref(), body, header, PREFIX, Encoding::Hex)
}

pub(crate) fn mac(key: &[u8], parts: &[&[u8]]) -> [u8; 32] {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    parts.iter().for_each(|part| mac.update(part));
    mac.finalize().into_bytes().into()
}

text_enum! {
    #[derive(Default)]
    pub(crate) enum Encoding {
        #[default]
        Hex = "hex",
        Base64 = "base64",
    }
}

pub(crate) fn verify_encoded(key: &[u8], body: &[u8], header: &str, prefix: &str, encoding: Encoding) -> bool {
    let offered = header.trim().strip_prefix(prefix).and_then(|digest| match encoding {
        Encoding::Hex => hex::decode(digest).ok(),
        Encoding::Base64 => BASE64.decode(digest).ok(),
    });
    offered.is_some_and(|offered| mac(key, &[body]).ct_eq(offered.as_slice()).into())
}

/// The Standard Webhooks scheme, which also signs an id and a time.
pub(crate) struct StandardKey(Vec<u8>);

impl StandardKey {
    pub const PREFIX: &str = "whsec_";

    pub fn new(secret: &str) -> Option<Self> {
        BASE64.decode(secret.strip_prefix(Self::PREFIX).unwrap_or(secret)).ok().filter(|key| !key.is_empty()).map(Self)
    }

    pub fn sign(&self, id: &str, timestamp: &str, body: &[u8]) -> String {
        format!("v1,{}", BASE64.encode(mac(&self.0, &[id.as_bytes(), b".", timestamp.as_bytes(), b".", body])))
    }

    /// The header lists signatures between spaces, and any one may match.
    pub fn verify(&self, id: &str, timestamp: &str, body: &[u8], header: &str) -> bool {
        let expected = self.sign(id, timestamp, body);
        header.split(' ').any(|offered| offered.as_bytes().ct_eq(expected.as_bytes()).into())
    }
}
