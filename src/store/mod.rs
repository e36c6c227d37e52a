//! Each entity's SQL, with the history and the events that a change to it must leave.

pub mod ai;
pub mod audit;
pub mod connections;
pub mod consent;
pub mod contacts;
pub mod cues;
pub mod fields;
pub mod history;
pub mod idempotency;
pub mod identities;
pub mod keys;
pub mod media;
mod merge;
pub mod messages;
pub mod requests;
pub mod retention;
pub mod seen;
pub mod tags;
pub mod traces;
pub mod updates;
pub mod users;
pub mod uses;
