//! A message that a channel reports: from a contact, or an echo of one to a contact.

use std::time::Duration;

use crate::{
    app::Scope,
    catalog::Entry,
    channels::{Incoming, Origin},
    config::{Connection, Provider},
    db::{Page, Result},
    events::EventKind,
    model::{
        Identity, MessageId, Subject, Timestamp,
        message::{Attachment, Content, Direction, MessageStatus, SenderType, Tap, TapSource},
        text,
    },
    send::status,
    store::{
        ai::{self, AiChange},
        consent::{self, OptOutSource},
        contacts::{self, Contact},
        cues::{self, Cue, Offer},
        identities::{self, Newcomer},
        media,
        messages::{self, Message},
    },
};

const SECOND: Duration = Duration::from_secs(1);
/// Sooner than this after the contact wrote, an echo is the app's automatic reply.
const AUTOMATIC_REPLY: Duration = Duration::from_secs(5);
const HUMAN_REPLY: Duration = Duration::from_mins(10);
/// How far back to look for the message of a tap or an echo that does not name it.
const RECENT: usize = 50;

/// The message with this provider id, or the send to which we gave the id `ours`.
pub async fn known(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    provider_id: &str,
    ours: Option<MessageId>,
) -> Result<Option<Message>> {
    if let Some(id) = ours
        && let Some(message) = messages::get(scope, id).await?.filter(|message| message.connection_id == connection.id)
    {
        return Ok(Some(message));
    }
    messages::by_provider_id(scope, connection.id, provider_id).await
}

pub async fn take(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    who: &[Identity],
    incoming: &Incoming,
) -> Result<Subject> {
    let early_key = match incoming.origin {
        Origin::Contact => None,
        _ => Some(status::lock(scope, connection.id, &incoming.provider_id).await?),
    };
    let name = incoming.name.as_deref().map(text::one_line);
    let newcomer = Newcomer { name: name.as_deref(), connection: Some(connection.id), is_quiet: false };
    let who: Vec<_> = who.iter().cloned().chain(addressee_of(scope, connection, who, incoming).await?).collect();
    let mut contact = identities::resolve(scope, &who, newcomer).await?.contact;
    contact.name = contact.name.or(name);
    contact.username = incoming
        .username
        .as_deref()
        .map(|name| text::caseless(text::start(name, text::MAX_NAME_CHARS)))
        .or(contact.username);
    let Some(early_key) = early_key else {
        return from_contact(scope, connection, &mut contact, incoming).await.map(|()| contact.subject);
    };
    let mut message = match own_send(scope, connection, &contact, incoming).await? {
        Some(message) => Message { provider_id: Some(incoming.provider_id.clone()), ..message },
        None => echo(scope, connection, &mut contact, incoming).await?,
    };
    let mut statuses = messages::take_early_statuses(scope, early_key).await?;
    statuses.sort_by_key(|(status, _)| *status);
    for (status, fault) in [(MessageStatus::Sent, None)].into_iter().chain(statuses) {
        status::advance(scope, &mut contact, &mut message, status, fault).await?;
    }
    messages::save(scope, &message).await.map(|()| contact.subject)
}

/// Someone who hides their phone is still the person to whom we sent the message that they quote, or that echoes.
async fn addressee_of(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    who: &[Identity],
    incoming: &Incoming,
) -> Result<Option<Identity>> {
    let is_hidden = who.iter().all(Identity::is_hidden);
    let sent = match (incoming.origin, &incoming.quoted) {
        (Origin::Contact, Some(quoted)) if is_hidden => known(scope, connection, quoted, None).await?,
        (Origin::Program(ours), _) if is_hidden => known(scope, connection, &incoming.provider_id, ours).await?,
        _ => None,
    };
    let Some(sent) = sent.filter(|message| message.direction == Direction::Outbound) else { return Ok(None) };
    Ok(contacts::get(scope, sent.contact_id).await?.map(|contact| contact.identity))
}

async fn from_contact(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    contact: &mut Contact,
    incoming: &Incoming,
) -> Result<()> {
    let mut message = unsaved(scope, connection, contact, incoming).await?;
    (message.direction, message.sender_type, message.status) =
        (Direction::Inbound, SenderType::Contact, MessageStatus::Received);
    let answered = answered(scope, connection, contact, incoming).await?;
    message.content.reply_to = answered.as_ref().map(|answered| answered.id);
    message.content.tap = tap(incoming, answered.as_ref());
    messages::insert(scope, &message, None).await?;

    let (is_comment, text) = (message.kind == messages::COMMENT, incoming.text.clone().unwrap_or_default());
    if !is_comment {
        if Some(message.created_at) >= contact.last_message_at || contact.unread == 0 {
            contact.connection_id = Some(connection.id);
        }
        contact.last_message_at = contact.last_message_at.max(Some(message.created_at));
        contact.unread += 1;
    }
    contacts::save(scope, contact).await?;
    // First, so that the message's own event already tells a bot to keep quiet.
    let asks_to_leave = !is_comment && opt_out_if_asked(scope, connection, contact, &text, answered.as_ref()).await?;
    message.announce(scope, EventKind::MessageReceived, contact).await?;
    let cue = match message.content.tap {
        _ if is_comment => Cue::Comment { connection: connection.id, text, comment_id: incoming.provider_id.clone() },
        Some(Tap { source: TapSource::Api, .. }) => return Ok(()),
        _ if asks_to_leave => return Ok(()),
        tap => Cue::Message {
            connection: connection.id,
            text,
            tapped: tap
                .filter(|tap| tap.source == TapSource::Workflow)
                .zip(answered)
                .map(|(tap, question)| Offer::new(scope, &question.content, &tap.id)),
            written_at: message.created_at,
        },
    };
    cues::give(scope, contact.id, cue).await
}

async fn unsaved(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    contact: &Contact,
    incoming: &Incoming,
) -> Result<Message> {
    let mut content = Content { text: incoming.text.clone(), ..Content::default() };
    for file in &incoming.files {
        let media_id =
            media::expect_download(scope, (contact.id, connection.id), &file.source, file.content_type.clone()).await?;
        content.media.push(Attachment {
            kind: file.kind,
            media_id,
            content_type: file.content_type.clone(),
            filename: file.filename.clone(),
        });
    }
    let at = incoming.at.unwrap_or(scope.now).min(scope.now);
    // Meta dates to the second, which would put a quick answer ahead of its question.
    let created_at = contact.last_message_at.filter(|last| last.floor(SECOND) == at).unwrap_or(at);
    Ok(Message {
        kind: incoming.kind.clone(),
        provider_id: Some(incoming.provider_id.clone()),
        created_at,
        ..Message::outbound(scope, contact.id, connection.id, SenderType::Unattributed, content)
    })
}

/// The message that this one quotes, or else the latest that offered its button.
async fn answered(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    contact: &Contact,
    incoming: &Incoming,
) -> Result<Option<Message>> {
    if let Some(quoted) = &incoming.quoted
        && let Some(message) = messages::by_provider_id(scope, connection.id, quoted).await?
    {
        return Ok(Some(message));
    }
    let Some(button) = &incoming.button else { return Ok(None) };
    Ok(messages::conversation(scope, contact.id, None, Page::newest(RECENT))
        .await?
        .into_iter()
        .find(|message| message.content.offers(button)))
}

fn tap(incoming: &Incoming, answered: Option<&Message>) -> Option<Tap> {
    let id = incoming.button.clone()?;
    let source = match answered.filter(|message| message.content.offers(&id)).map(|message| message.sender_type) {
        Some(SenderType::Api) => TapSource::Api,
        Some(SenderType::Workflow) => TapSource::Workflow,
        None if incoming.is_ice_breaker => TapSource::IceBreaker,
        _ => TapSource::Other,
    };
    Some(Tap { id, title: incoming.text.clone().unwrap_or_default(), source })
}

async fn opt_out_if_asked(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    contact: &mut Contact,
    said: &str,
    quoted: Option<&Message>,
) -> Result<bool> {
    if !scope
        .catalog
        .accounts
        .get(scope.account)
        .is_some_and(|account| text::is_keyword(said, &account.opt_out_keywords))
    {
        return Ok(false);
    }
    let source = match connection.provider {
        _ if quoted.is_some_and(|quoted| quoted.content.is_marketing()) => OptOutSource::CampaignReply,
        Provider::MetaCloud(_) | Provider::Sandbox(_) => OptOutSource::MetaCloud,
        Provider::Uazapi(_) => OptOutSource::Uazapi,
        Provider::Instagram(_) => OptOutSource::Instagram,
    };
    consent::opt_out(scope, contact, source, Some(connection.id)).await.map(|()| true)
}

/// The send of ours that an echo repeats. Instagram's may come before the send's own answer, and names nothing.
async fn own_send(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    contact: &Contact,
    incoming: &Incoming,
) -> Result<Option<Message>> {
    let ours = if let Origin::Program(ours) = incoming.origin { ours } else { None };
    let known = known(scope, connection, &incoming.provider_id, ours).await?;
    if known.is_some() || incoming.origin != Origin::Program(None) {
        return Ok(known);
    }
    let is_it = |message: &Message| {
        let plain_text = message.content.text.as_ref().filter(|_| message.content.buttons.is_empty());
        message.connection_id == connection.id
            && message.status < MessageStatus::Refused
            && plain_text == incoming.text.as_ref()
    };
    Ok(messages::conversation(scope, contact.id, None, Page::newest(RECENT)).await?.into_iter().find(is_it))
}

async fn echo(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    contact: &mut Contact,
    incoming: &Incoming,
) -> Result<Message> {
    let message = unsaved(scope, connection, contact, incoming).await?;
    messages::insert(scope, &message, None).await?;
    let is_prompt = |asked: Timestamp| {
        let wait = message.created_at.floor(SECOND).since(asked.floor(SECOND));
        AUTOMATIC_REPLY < wait && wait < HUMAN_REPLY
    };
    if incoming.origin == Origin::Staff
        && messages::last_inbound(scope, contact.id, connection.id).await?.is_some_and(is_prompt)
    {
        ai::set(scope, contact, AiChange::TAKEN_OVER).await?;
    }
    Ok(message)
}

/// Rewrites a message's text. Withdrawn, it keeps only its place.
pub async fn edit(
    scope: &mut Scope,
    connection: &Entry<Connection>,
    provider_id: &str,
    text: Option<String>,
) -> Result<Option<Subject>> {
    let Some(message) = messages::by_provider_id(scope, connection.id, provider_id).await? else { return Ok(None) };
    let Some((mut contact, mut message)) = status::hold(scope, &message).await? else { return Ok(None) };
    match text {
        Some(text) => {
            if message.direction == Direction::Inbound {
                opt_out_if_asked(scope, connection, &mut contact, &text, None).await?;
            }
            message.content.text = Some(text);
        }
        None => {
            media::withdraw(scope, contact.id, &message.content.media).await?;
            // A template stays known, for its duplicate window.
            message.content = Content { template: message.content.template, ..Content::default() };
        }
    }
    messages::save(scope, &message).await.map(|()| Some(contact.subject))
}
