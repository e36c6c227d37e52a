//! Tests of: senders.
