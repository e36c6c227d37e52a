//! What each kind of channel update does.

use super::incoming_message;
use crate::{
    app::Scope,
    catalog::{Entry, stored},
    channels::Update,
    config::Connection,
    db::Result,
    model::{
        Identity, Phone, Subject, Timestamp,
        message::{Cause, Direction, Fault, MessageStatus},
    },
    send::status,
    store::{
        consent, contacts,
        history::Change,
        identities::{self, Newcomer},
        messages::{self, Message},
    },
};

const QUIETLY: Newcomer = Newcomer { name: None, connection: None, is_quiet: true };

/// Returns the subject of the contact that it turned out to be about.
pub async fn apply(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    who: &[Identity],
    update: &Update,
) -> Result<Option<Subject>> {
    match update {
        Update::Message(message) => incoming_message::take(scope, connection, who, message).await.map(Some),
        Update::Edit { provider_id, text } => {
            link(scope, who).await?;
            incoming_message::edit(scope, connection, provider_id, text.clone()).await
        }
        Update::Status { provider_id, ours, status, fault, at } => {
            let key = status::lock(scope, connection.id, provider_id).await?;
            if !who.is_empty() && fault.as_ref().is_some_and(|fault| fault.cause == Cause::MarketingStopped) {
                set_marketing(scope, who, true, *at).await?;
            }
            match incoming_message::known(scope, connection, provider_id, *ours).await? {
                Some(message) => follow_status(scope, who, &message, provider_id, *status, fault.clone()).await,
                None => {
                    link(scope, who).await?;
                    messages::keep_early_status(scope, key, *status, fault.clone()).await.map(|()| None)
                }
            }
        }
        Update::Marketing { is_stopped, at } => set_marketing(scope, who, *is_stopped, *at).await.map(Some),
        Update::SamePerson { new_phone } => unite(scope, who, new_phone.as_ref()).await.map(Some),
        Update::Template { name, language, report } => {
            stored::report(scope, connection.id, name, language, report.clone()).await.map(|()| None)
        }
        Update::Nothing => link(scope, who).await.map(|()| None),
    }
}

/// Ties together the names that an update gives one person, so that an opt-out under one holds under all.
/// It makes no contact of a stranger.
async fn link(scope: &mut Scope, who: &[Identity]) -> Result<()> {
    if who.len() < 2 {
        return Ok(());
    }
    for identity in who {
        if contacts::find(scope, identity).await?.is_some() {
            return identities::resolve(scope, who, QUIETLY).await.map(drop);
        }
    }
    Ok(())
}

async fn follow_status(
    scope: &mut Scope,
    who: &[Identity],
    message: &Message,
    provider_id: &str,
    status: MessageStatus,
    fault: Option<Fault>,
) -> Result<Option<Subject>> {
    // A status is often the first to give a phone's hidden id.
    let names: Vec<_> = who.iter().cloned().chain(addressee(scope, who, message).await?).collect();
    link(scope, &names).await?;
    let Some((mut contact, mut message)) = status::hold(scope, message).await? else { return Ok(None) };
    message.provider_id.get_or_insert_with(|| provider_id.to_owned());
    status::advance(scope, &mut contact, &mut message, status, fault).await?;
    messages::save(scope, &message).await.map(|()| Some(contact.subject))
}

/// Whom our message went to, when its status gives only a hidden id that no phone has claimed.
async fn addressee(scope: &mut Scope, who: &[Identity], message: &Message) -> Result<Option<Identity>> {
    let ([hidden], Direction::Outbound) = (who, message.direction) else { return Ok(None) };
    if !hidden.is_hidden() || contacts::find(scope, hidden).await?.is_some_and(|contact| contact.phone.is_some()) {
        return Ok(None);
    }
    Ok(contacts::get(scope, message.contact_id).await?.map(|contact| contact.identity))
}

async fn set_marketing(
    scope: &mut Scope,
    who: &[Identity],
    is_stopped: bool,
    at: Option<Timestamp>,
) -> Result<Subject> {
    let contact = identities::resolve(scope, who, QUIETLY).await?.contact;
    let at = at.unwrap_or(scope.now).min(scope.now);
    consent::set_marketing(scope, contact.id, is_stopped, at).await.map(|()| contact.subject)
}

/// The old phone stays among the contact's identities, with its opt-out.
async fn unite(scope: &mut Scope, who: &[Identity], new_phone: Option<&Phone>) -> Result<Subject> {
    let mut contact = identities::resolve(scope, who, QUIETLY).await?.contact;
    if let Some(phone) = new_phone.filter(|phone| contact.phone.as_ref() != Some(phone)) {
        contact.phone = Some(phone.clone());
        contacts::change(scope, &mut contact, Change::PhoneChanged, phone.digits()).await?;
    }
    Ok(contact.subject)
}
