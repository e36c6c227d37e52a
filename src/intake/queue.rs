//! Starting queued requests in their turn, and closing those whose process died.

use super::{
    barred, endpoint_limit,
    run::{self, Outcome, Started},
};
use crate::{
    app::{App, Scope},
    catalog::Endpoint,
    db::Result,
    flows::refusal::{Code, Refusal},
    model::{Actor, Timestamp},
    send::{Once, Reservation, Sequel},
    store::{
        messages,
        requests::{self, Request},
    },
};

pub enum Turn {
    /// One request left the queue. If it is a send, that is still to be made.
    Took(Option<Box<Sending>>),
    /// Nothing can start before this time, or for now at all.
    Idle(Option<Timestamp>),
}

pub struct Sending(Reservation, Outcome);

impl Sending {
    /// The log gets the result.
    pub async fn finish(self, app: &App) {
        drop(run::finish(app, self.0, self.1).await);
    }
}

pub async fn turn(app: &App, endpoint: &Endpoint) -> Result<Turn> {
    let mut scope = run::hold(app, endpoint).await?;
    let Some(request) = requests::next_in_queue(&mut scope, endpoint.id()).await? else {
        return requests::next_retry(&mut scope, endpoint.id()).await.map(Turn::Idle);
    };
    let now = scope.now;
    let (work, ticket) = match (expired(endpoint, &request, now), barred(app, endpoint)) {
        (Some(refusal), _) => (Err(refusal), None),
        // What was acknowledged also outwaits a feature that is switched off.
        (None, Some(_)) if !endpoint.is_retired() => return Ok(Turn::Idle(None)),
        (None, Some(bar)) => (Err(bar.refusal), None),
        (None, None) => match endpoint_limit(endpoint).look(&mut scope, now).await? {
            Ok(ticket) => (run::read(endpoint, &requests::posted(&mut scope, &request).await?).await, Some(ticket)),
            Err(until) => return Ok(Turn::Idle(Some(until))),
        },
    };
    let phone = run::phone(&work);
    let started =
        match run::start(&mut scope, endpoint, work, Once { requested_at: request.arrived_at, is_replay: false }).await
        {
            Err(error) if !error.is_unavailable() => {
                // It would fail again, and hold up all behind it.
                drop(scope);
                scope = run::hold(app, endpoint).await?;
                if requests::next_in_queue(&mut scope, endpoint.id()).await?.is_none_or(|next| next.id != request.id) {
                    return Ok(Turn::Took(None));
                }
                Started::Refused(error.into())
            }
            started => started?,
        };
    if let Some(ticket) = ticket.filter(|_| !matches!(started, Started::Refused(_))) {
        ticket.spend(&mut scope).await?;
    }
    let progress = started.progress(&scope, phone);
    if !requests::advance(&mut scope, request.id, request.message_id, &progress).await? {
        // Its person was erased while we waited for their lock.
        return Ok(Turn::Took(None));
    }
    requests::count_waiting(&mut scope, endpoint.id(), -1).await?;
    scope.commit().await?;
    run::count(app, endpoint.account(), &progress);
    let Started::Sending(reservation) = started else { return Ok(Turn::Took(None)) };
    let outcome = Outcome { request: request.id, retries: Some((endpoint.id(), request.failures)) };
    Ok(Turn::Took(Some(Box::new(Sending(*reservation, outcome)))))
}

fn expired(endpoint: &Endpoint, request: &Request, now: Timestamp) -> Option<Refusal> {
    let Endpoint::Template(template) = endpoint else { return None };
    let error = || format!("it waited for longer than max_age, {}", humantime::format_duration(template.max_age()));
    (now.since(request.arrived_at) > template.max_age()).then(|| Refusal::new(Code::Expired, error()))
}

/// Logs the sends that were cut off as their messages now stand: unknown, unless a status has come since.
pub async fn close_unanswered(app: &App) -> Result<()> {
    let unanswered = requests::unanswered(&mut app.db.read().await?, app.now()).await?;
    for request in unanswered {
        let mut scope = app.write(request.account_id, Actor::system()).await?;
        close(&mut scope, &request).await?;
        scope.commit().await?;
    }
    Ok(())
}

async fn close(scope: &mut Scope, request: &Request) -> Result<()> {
    let is_sending = requests::is_sending(scope, request).await?;
    let message = match request.message_id {
        Some(id) => messages::get(scope, id).await?,
        None => None,
    };
    match message.filter(|_| is_sending) {
        Some(message) => Outcome { request: request.id, retries: None }.record(scope, &message).await,
        None => Ok(()),
    }
}
