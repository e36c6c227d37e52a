//! Tests of: api.
