//! The product's vocabulary. Nothing here does I/O.

#[macro_use]
pub mod column;

mod actor;
pub mod field;
mod identity;
mod ids;
pub mod message;
mod phone;
mod secret;
pub mod template;
pub mod text;
mod time;

pub use actor::{Actor, ActorKind};
pub use identity::{Identity, Platform, Subject};
pub use ids::*;
pub use phone::{Phone, PhoneError};
pub use secret::Secret;
pub use time::Timestamp;
