//! Tests of: channels.
