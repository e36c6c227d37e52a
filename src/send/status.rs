//! Moving one of our messages forward, on the provider's answer or on its later word.

use uuid::Uuid;

use crate::{
    app::Scope,
    db::Result,
    events::EventKind,
    model::{
        ActorKind, ConnectionId,
        message::{Fault, MessageStatus},
    },
    store::{
        ai::{self, AiChange},
        contacts::{self, Contact},
        messages::{self, Message},
        requests,
    },
};

/// Keeps a status and the send's own answer from missing each other. Take it before any contact.
pub async fn lock(scope: &mut Scope, connection: ConnectionId, provider_id: &str) -> Result<Uuid> {
    let key = scope.app.vault.digest(connection.0, &["provider id", provider_id]);
    scope.lock(key).await.map(|()| key)
}

/// Holds a message's contact, and reads the message again under that lock.
pub async fn hold(scope: &mut Scope, message: &Message) -> Result<Option<(Contact, Message)>> {
    let contact = contacts::hold(scope, message.contact_id).await?;
    Ok(contact.zip(messages::get(scope, message.id).await?))
}

/// Raises the events of a step forward, and ignores a step back. The caller saves the message.
pub async fn advance(
    scope: &mut Scope,
    contact: &mut Contact,
    message: &mut Message,
    status: MessageStatus,
    fault: Option<Fault>,
) -> Result<()> {
    if message.status == MessageStatus::Unknown {
        requests::confirm(scope, contact.id, message.id).await?;
    }
    if message.status < MessageStatus::Sent {
        (message.status, message.error) = (MessageStatus::Sent, None);
        note_sent(scope, contact, message).await?;
        message.announce(scope, EventKind::MessageSent, contact).await?;
    }
    if status <= message.status {
        return Ok(());
    }
    (message.status, message.error) = (status, fault);
    message.announce(scope, EventKind::MessageStatusUpdated, contact).await?;
    if status == MessageStatus::Failed {
        message.announce(scope, EventKind::MessageFailed, contact).await?;
    }
    Ok(())
}

/// A reply by a person or through the API also reads the conversation, and a person's takes it from the bot.
async fn note_sent(scope: &mut Scope, contact: &mut Contact, message: &Message) -> Result<()> {
    if message.kind == messages::COMMENT {
        return Ok(());
    }
    if contact.unread > 0 && matches!(message.actor.kind, ActorKind::User | ActorKind::ApiKey) {
        contact.unread = contact.unread.min(messages::count_heard_since(scope, message).await?);
    }
    contact.connection_id.get_or_insert(message.connection_id);
    contact.last_message_at = contact.last_message_at.max(Some(message.created_at));
    contact.updated_at = scope.now;
    contacts::save(scope, contact).await?;
    if message.actor.kind == ActorKind::User {
        ai::set(scope, contact, AiChange::TAKEN_OVER).await?;
    }
    Ok(())
}
