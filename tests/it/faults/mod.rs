//! Crashes, outages, many nodes and day-to-day operation.
#![cfg(unix)]

mod demo;
mod files;
mod isolation;
mod kills;
mod nodes;
mod observability;
mod outages;
pub mod process;
mod retries;
mod seeded;
mod stopping;
mod upkeep;
