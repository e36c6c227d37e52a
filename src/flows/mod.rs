//! Whatever spans entities.

pub mod channel_updates;
pub mod dispatch;
pub mod endpoints;
pub mod enrollment;
pub mod health;
pub mod inbound;
mod incoming_message;
pub mod login;
pub mod media;
pub mod people;
pub mod privacy;
pub mod receive;
pub mod refusal;
pub mod templates;
pub mod timeline;
mod update_effects;
pub mod webhooks;
