//! Portaria is a self-hosted webhook gateway for WhatsApp businesses.
//!
//! The gateway is the `portaria` binary. This library is for programs that receive its events, or Prosalab's:
//! [`signature`] signs and checks bodies, and [`events`] parses them.

#[macro_use]
mod model;
#[macro_use]
mod db;

mod app;
mod blobs;
mod catalog;
mod channels;
mod cli;
mod clock;
mod config;
pub mod events;
mod flows;
mod http;
mod intake;
#[doc(hidden)]
pub mod internal;
mod limits;
mod links;
mod mapping;
mod net;
mod outbox;
mod private;
mod reconcile;
mod send;
pub mod signature;
mod store;
mod tally;
mod vault;
mod workers;
mod workflows;
