//! What a handler knows of its request, and the lookups that many of them share.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use uuid::Uuid;

use super::error::{ApiError, Code};
use crate::{
    app::{App, Scope},
    db,
    model::{ContactId, Subject},
    store::{
        contacts::{self, Contact},
        keys::{Key, Permission},
    },
};

#[derive(Clone)]
pub struct Call {
    pub app: App,
    pub key: Key,
    pub path: String,
    /// The ids in the path, in order.
    pub ids: Vec<Uuid>,
    pub query: String,
    pub body: Bytes,
    pub if_match: Option<String>,
    /// The person whom the answer is about, so that their erasure also finds it under its idempotency key.
    pub about: Arc<OnceLock<Subject>>,
}

/// Makes a missing resource a 404.
pub trait Found<T> {
    fn found(self) -> Result<T, ApiError>;
}

impl<T> Found<T> for Option<T> {
    fn found(self) -> Result<T, ApiError> {
        self.ok_or_else(ApiError::not_found)
    }
}

impl Call {
    pub fn id<Id: From<Uuid>>(&self, index: usize) -> Id {
        self.ids.get(index).copied().unwrap_or_default().into()
    }

    pub async fn read(&self) -> db::Result<Scope> {
        self.app.read(self.key.account_id).await
    }

    pub async fn write(&self) -> db::Result<Scope> {
        self.app.write(self.key.account_id, self.key.actor()).await
    }

    /// A connection, and the contact whose id comes first in the path.
    pub async fn read_contact(&self) -> Result<(Scope, Contact), ApiError> {
        let mut scope = self.read().await?;
        let contact = contacts::get(&mut scope, self.id(0)).await?.found()?;
        Ok((scope, contact))
    }

    /// A transaction that holds a contact.
    pub async fn hold_contact(&self, id: ContactId) -> Result<(Scope, Contact), ApiError> {
        let mut scope = self.write().await?;
        let contact = contacts::hold(&mut scope, id).await?.found()?;
        self.is_about(&contact);
        Ok((scope, contact))
    }

    pub fn is_about(&self, contact: &Contact) {
        self.about.get_or_init(|| contact.subject);
    }

    pub fn require(&self, permission: Permission) -> Result<(), ApiError> {
        require(&self.key, permission)
    }
}

pub fn require(key: &Key, permission: Permission) -> Result<(), ApiError> {
    if key.scopes.0.contains(&permission) {
        return Ok(());
    }
    Err(ApiError::new(Code::InsufficientScope, format!("The API key does not have the {permission} scope."))
        .with("required_scope", permission))
}
