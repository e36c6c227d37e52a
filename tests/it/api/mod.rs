//! The `/v1` API, apart from workflows.

mod channel_limits;
pub mod clinic;
mod contacts;
mod conventions;
mod conversations;
mod every_route;
mod idempotency;
mod keys;
mod media;
mod openapi;
mod sending;
mod tags;
mod webhooks;
