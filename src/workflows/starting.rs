//! How runs begin: on a trigger, through the API, or from another workflow.

use std::time::Duration;

use super::{
    WorkflowError, answers,
    blocks::Block,
    definition::{Definition, TriggerEvent},
    runs::{self, Run, RunStatus, State},
    stored::{self, Version},
};
use crate::{
    app::{App, Scope},
    db,
    model::{Actor, ConnectionId, WorkflowId, new_id, text},
    send,
    store::{
        contacts::{self, Contact},
        cues::{self, Cue, Given},
        messages,
    },
};

/// How many workflows may start one another in a row.
pub const MAX_DEPTH: u32 = 10;

async fn start(scope: &mut Scope, version: &Version, contact: &Contact, state: State) -> Result<Run, WorkflowError> {
    let (unfinished, recent) =
        runs::count(scope, version.workflow_id, contact.id, scope.now - Duration::from_hours(1)).await?;
    let most = scope.catalog.accounts.get(scope.account).map_or(0, |account| account.runs_per_hour.get());
    let refusals = [
        (contact.automations_paused, WorkflowError::Paused),
        (state.depth > MAX_DEPTH, WorkflowError::TooDeep),
        (unfinished > 0, WorkflowError::RunInProgress),
        (recent >= most, WorkflowError::RunLimit),
    ];
    if let Some((_, refusal)) = refusals.into_iter().find(|(applies, _)| *applies) {
        return Err(refusal);
    }
    let run = Run {
        id: new_id(),
        workflow_id: version.workflow_id,
        version_id: version.id,
        contact_id: contact.id,
        status: RunStatus::Queued,
        node_id: match state.comment_id {
            Some(_) => version.definition.graph().start,
            None => version.definition.graph["start"].as_str().map(str::to_owned),
        },
        reason: None,
        state,
        steps: 0,
        due_at: Some(scope.now),
        created_at: scope.now,
        ended_at: None,
    };
    runs::save(scope, &run).await?;
    Ok(run)
}

/// The published version, and its connection, which must be on the contact's platform.
async fn published(
    scope: &mut Scope,
    id: WorkflowId,
    contact: &Contact,
) -> Result<(Version, ConnectionId), WorkflowError> {
    let workflow = stored::get(scope, id).await?.ok_or(WorkflowError::NotFound)?;
    let version = stored::version(scope, id, workflow.version_id).await?.ok_or(WorkflowError::NotPublished)?;
    let id = version.definition.connection_id().ok_or(WorkflowError::NotPublished)?;
    let connection = scope.catalog.connections.find(scope.account, id).ok_or(WorkflowError::Disconnected(id))?;
    if connection.platform() == contact.platform { Ok((version, id)) } else { Err(WorkflowError::NotOnChannel(id)) }
}

/// Starts a run for a held contact, as the API does.
pub async fn on_request(scope: &mut Scope, id: WorkflowId, contact: &Contact) -> Result<Run, WorkflowError> {
    let (version, connection) = published(scope, id, contact).await?;
    let last_inbound_at = messages::last_inbound(scope, contact.id, connection).await?;
    if last_inbound_at.is_none() && contact.connection_id != Some(connection) {
        return Err(WorkflowError::NotOnChannel(connection));
    }
    let needs_window = version
        .definition
        .graph()
        .nodes
        .iter()
        .any(|node| matches!(node.block, Block::SendMessage { template: None, .. }));
    if needs_window && send::window_closes_at(last_inbound_at, scope.now).is_none() {
        return Err(WorkflowError::WindowClosed(last_inbound_at));
    }
    start(scope, &version, contact, State::default()).await
}

pub(super) async fn from_run(
    scope: &mut Scope,
    id: WorkflowId,
    contact: &Contact,
    parent: &State,
) -> Result<Run, WorkflowError> {
    let (version, _) = published(scope, id, contact).await?;
    start(scope, &version, contact, State { text: parent.text.clone(), depth: parent.depth + 1, ..State::default() })
        .await
}

/// Wakes the runs that a cue answers, and starts those that it triggers.
pub async fn on_cue(app: &App, given: &Given) -> db::Result<()> {
    match follow(app, given).await {
        // It would fail again, and hold up every cue behind it.
        Err(error) if !error.is_unavailable() => {
            tracing::error!(contact = %given.contact_id, %error, "a trigger failed on the database, and was dropped");
            let mut tx = app.db.write().await?;
            cues::take(&mut tx, given).await?;
            tx.commit().await
        }
        result => result,
    }
}

async fn follow(app: &App, given: &Given) -> db::Result<()> {
    let mut scope = app.write(given.account_id, Actor::system()).await?;
    let contact = contacts::hold(&mut scope, given.contact_id).await?;
    let (true, Some(contact)) = (cues::take(&mut scope, given).await?, contact) else { return scope.commit().await };
    let (event, text, comment_id) = match given.cue.clone() {
        Cue::Message { text, .. } => (TriggerEvent::Message, Some(text), None),
        Cue::Comment { text, comment_id, .. } => (TriggerEvent::Comment, Some(text), Some(comment_id)),
        Cue::Created => (TriggerEvent::Created, None, None),
        Cue::Tagged { .. } => (TriggerEvent::Tagged, None, None),
        Cue::Posted { .. } => (TriggerEvent::Posted, None, None),
    };
    let is_an_answer = answers::hand_over(&mut scope, &contact, &given.cue).await?;
    for version in stored::published_on(&mut scope, event).await? {
        if triggers(&version.definition, &given.cue, &contact, is_an_answer) {
            let state =
                State { text: text.clone(), comment_id: comment_id.clone(), depth: given.depth, ..State::default() };
            match start(&mut scope, &version, &contact, state).await {
                Err(WorkflowError::Db(error)) => return Err(error),
                Err(reason) => {
                    let workflow = version.workflow_id;
                    tracing::info!(%workflow, contact = %contact.id, %reason, "a trigger started no run")
                }
                Ok(_) => {}
            }
        }
    }
    scope.commit().await
}

/// A message that a run was waiting for starts only workflows that have it as a keyword.
fn triggers(definition: &Definition, cue: &Cue, contact: &Contact, is_an_answer: bool) -> bool {
    let (Some(channel), Some(trigger)) = (definition.channel, &definition.trigger) else { return false };
    !contact.is_blocked
        && channel.platform == contact.platform
        && match cue {
            Cue::Message { connection, text, .. } | Cue::Comment { connection, text, .. } => {
                let is_meant =
                    if trigger.keywords.is_empty() { !is_an_answer } else { text::is_keyword(text, &trigger.keywords) };
                channel.connection_id == Some(*connection) && is_meant
            }
            Cue::Created => contact.connection_id.is_none() || contact.connection_id == channel.connection_id,
            Cue::Tagged { tag } => {
                trigger.tag.as_ref().is_some_and(|wanted| text::caseless(wanted) == text::caseless(tag))
            }
            Cue::Posted { slug } => trigger.endpoint.as_ref().is_none_or(|wanted| wanted == slug),
        }
}
