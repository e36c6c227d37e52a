//! Tests of: faults.
