//! The one send path: dispatch, the API, the inbox and workflows all come through here.
//!
//! A send is a reservation, committed under the contact's lock; the provider's call, outside any transaction;
//! and the result, committed with whatever the caller has to record. Nothing repeats a call whose answer is lost.

mod draft;
mod fit;
mod policy;
pub mod status;

use std::{sync::Arc, time::Duration};

pub use draft::{Draft, DraftAttachment, DraftTemplate, template_content};
pub use fit::{Unfit, check as check_fit};
pub use policy::{Existing, Once, REPEAT_WINDOW, window_closes_at};

use crate::{
    app::{App, Scope},
    catalog::Entry,
    channels::{self, Accepted, Line, Outgoing, Recipient},
    config::{Connection, Provider},
    db::{self, DbError},
    links::{self, Purpose},
    model::{
        Identity, Timestamp,
        message::{Cause, Content, Fault, MessageStatus, SenderType},
    },
    store::{
        connections, consent,
        contacts::{self, Contact},
        identities::{self, Newcomer},
        messages::{self, Message},
    },
};

/// How long after its timeout a call that nobody recorded is taken for lost.
const RECORDING_MARGIN: Duration = Duration::from_secs(5);
const LINK_LIFE: Duration = Duration::from_hours(24);

/// Why nothing was reserved.
#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error("the contact asked not to get messages")]
    OptedOut,
    #[error("the contact asked WhatsApp to stop marketing messages")]
    MarketingStopped,
    #[error("the contact is blocked")]
    Blocked,
    /// Without details while the earlier send is still in flight.
    #[error("the same template went to this contact within its duplicate window")]
    Duplicate(Option<Existing>),
    #[error("the contact has not written on this connection in the last 24 hours")]
    WindowClosed { last_inbound_at: Option<Timestamp> },
    #[error("the conversation has no working connection")]
    Disconnected,
    #[error(transparent)]
    Unfit(#[from] Unfit),
    #[error(transparent)]
    Db(#[from] DbError),
}

pub struct Order {
    pub connection: Arc<Entry<Connection>>,
    pub content: Content,
    pub sender: SenderType,
    /// By default, the contact's own address on the connection.
    pub to: Option<Recipient>,
    /// Holds a template to its duplicate window.
    pub once: Option<Once>,
}

impl Order {
    pub fn new(connection: Arc<Entry<Connection>>, content: Content, sender: SenderType) -> Self {
        Self { connection, content, sender, to: None, once: None }
    }
}

/// The right to make one call, once the transaction that gave it has committed.
#[must_use]
pub struct Reservation {
    pub message: Message,
    pub answer_by: Timestamp,
    connection: Arc<Entry<Connection>>,
    to: Recipient,
}

/// What the caller records in the transaction of the result.
pub trait Sequel: Send + Sync + 'static {
    fn record(&self, scope: &mut Scope, message: &Message) -> impl Future<Output = db::Result<()>> + Send;
}

impl Sequel for () {
    async fn record(&self, _: &mut Scope, _: &Message) -> db::Result<()> {
        Ok(())
    }
}

/// The call was made, but the database did not take its result.
#[derive(Debug, thiserror::Error)]
#[error("the provider was called, but its answer could not be stored: {error}")]
pub struct Unrecorded {
    pub was_accepted: bool,
    pub error: DbError,
}

/// Checks the policy for a held contact, and writes the message as being sent.
pub async fn reserve(scope: &mut Scope, contact: &Contact, order: Order) -> Result<Reservation, SendError> {
    policy::check(scope, contact, &order).await?;
    let Order { connection, content, sender, to, once } = order;
    let to = match to {
        Some(to) => to,
        None => Recipient::Person(address(scope, contact, &connection).await?),
    };
    let mut message = Message::outbound(scope, contact.id, connection.id, sender, content);
    message.requested_at = once.map_or(scope.now, |once| once.requested_at);
    if matches!(to, Recipient::Comment(_)) {
        message.kind = messages::COMMENT.to_owned();
    }
    let answer_by = scope.now + connection.timeout + RECORDING_MARGIN;
    messages::insert(scope, &message, Some(answer_by)).await?;
    Ok(Reservation { message, answer_by, connection, to })
}

/// Reserves a reply in a held contact's conversation.
pub async fn reserve_reply(
    scope: &mut Scope,
    contact: &Contact,
    draft: Draft,
    sender: SenderType,
) -> Result<Reservation, SendError> {
    let connection = conversation_connection(scope, contact, &draft).ok_or(SendError::Disconnected)?;
    let content = draft.compose(scope, &connection).await?;
    reserve(scope, contact, Order::new(connection, content, sender)).await
}

/// A contact who has no connection yet is reached on the template's, or else on the channel's first.
fn conversation_connection(scope: &Scope, contact: &Contact, draft: &Draft) -> Option<Arc<Entry<Connection>>> {
    let catalog = &scope.catalog;
    if let Some(id) = contact.connection_id {
        return catalog.connections.find(scope.account, id).cloned();
    }
    let first = catalog.connections.of(scope.account).find(|connection| connection.platform() == contact.platform)?;
    let template = draft.template.as_ref().and_then(|wanted| wanted.find(catalog, first));
    template.and_then(|template| catalog.connections.live_by_key(&template.connection)).or(Some(first)).cloned()
}

async fn address(scope: &mut Scope, contact: &Contact, connection: &Connection) -> db::Result<Identity> {
    if let Some(phone) = &contact.phone {
        return Ok(phone.clone().into());
    }
    let is_known_there = |identity: &Identity| {
        matches!(identity, Identity::Lid { .. }) == matches!(connection.provider, Provider::Uazapi(_))
    };
    Ok(identities::of(scope, contact.id)
        .await?
        .into_iter()
        .find(is_known_there)
        .unwrap_or_else(|| contact.identity.clone()))
}

/// Calls the provider and records the result. The message's status tells how it went.
pub async fn complete(app: &App, reservation: Reservation, sequel: impl Sequel) -> Result<Message, Unrecorded> {
    let Reservation { message, connection, to, .. } = &reservation;
    let link = |media| links::url(app, Purpose::Download, media, app.now() + LINK_LIFE);
    let outgoing = Outgoing { id: message.id, to, content: &message.content, link: &link };
    let outcome =
        channels::of(connection).send(Line { http: &app.net.trusted, timeout: connection.timeout }, &outgoing).await;
    let label = outcome.as_ref().map_or_else(|fault| fault.cause.as_str(), |_| "accepted");
    metrics::counter!("portaria_sends_total", "outcome" => label).increment(1);
    if outcome.is_err() {
        tracing::warn!(connection = connection.key, message_id = %message.id, cause = label, "a send did not succeed");
    }
    let was_accepted = outcome.is_ok();
    let call = Arc::new((app.clone(), reservation, outcome, sequel));
    let attempt = move || {
        let call = call.clone();
        async move {
            let (app, reservation, outcome, sequel) = &*call;
            let mut scope = app.write(reservation.connection.account, reservation.message.actor.clone()).await?;
            let message = record(&mut scope, reservation, outcome).await?;
            sequel.record(&mut scope, &message).await?;
            scope.commit().await.map(|()| message)
        }
    };
    app.insist(attempt).await.map_err(|error| Unrecorded { was_accepted, error })
}

async fn record(
    scope: &mut Scope,
    reservation: &Reservation,
    outcome: &Result<Accepted, Fault>,
) -> db::Result<Message> {
    let Reservation { message: reserved, connection, to, .. } = reservation;
    let mut statuses = Vec::new();
    if let Ok(accepted) = outcome {
        let key = status::lock(scope, connection.id, &accepted.provider_id).await?;
        statuses = messages::take_early_statuses(scope, key).await?;
        statuses.push((if accepted.is_delivered { MessageStatus::Delivered } else { MessageStatus::Sent }, None));
        statuses.sort_by_key(|(status, _)| *status);
        if let (Some(alias), Recipient::Person(asked)) = (&accepted.alias, to)
            && contacts::find(scope, asked).await?.is_some()
        {
            identities::resolve(scope, &[asked.clone(), alias.clone()], Newcomer::default()).await?;
        }
    }
    let mut held = status::hold(scope, reserved).await?;
    // Without either, the person was erased meanwhile, and only the caller still wants to know.
    let mut message = held.as_ref().map_or(reserved, |(_, message)| message).clone();
    match outcome {
        Ok(accepted) => {
            message.provider_id = Some(accepted.provider_id.clone());
            connections::note(scope, connection.id, None).await?;
            let Some((contact, _)) = &mut held else { return Ok(Message { status: MessageStatus::Sent, ..message }) };
            for (status, fault) in statuses {
                status::advance(scope, contact, &mut message, status, fault).await?;
            }
        }
        // A status has shown that it went out after all.
        Err(_) if message.status >= MessageStatus::Sent => {}
        Err(fault) => {
            message.status =
                if fault.cause == Cause::NoAnswer { MessageStatus::Unknown } else { MessageStatus::Refused };
            message.error = Some(fault.clone());
            match fault.cause {
                Cause::AuthorizationLost => connections::note(scope, connection.id, Some(&fault.detail)).await?,
                Cause::MarketingStopped if held.is_some() => {
                    consent::set_marketing(scope, message.contact_id, true, scope.now).await?
                }
                _ => {}
            }
        }
    }
    messages::save(scope, &message).await.map(|()| message)
}
