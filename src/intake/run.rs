//! Running one request, whether at once, from the queue or again.

use serde::Serialize;

use crate::{
    app::{App, Scope},
    catalog::Endpoint,
    db::Result,
    flows::{
        dispatch::{self, Dispatch},
        inbound::{self, Captured, Lead},
        refusal::{Code, Detail, Refusal},
    },
    model::{AccountId, Actor, ActorKind, EndpointId, Phone, RequestId, message::MessageStatus},
    send::{self, Once, Reservation, Sequel},
    store::{
        messages::Message,
        requests::{self, Posted, Progress, Stage},
    },
    tally::Tally,
};

/// What a request asks for.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Work {
    Lead(Lead),
    Dispatch(Dispatch),
}

pub enum Started {
    Captured(Captured),
    /// Commit, then [`finish`] it.
    Sending(Box<Reservation>),
    Refused(Refusal),
}

/// Reads a request under today's configuration, and touches nothing.
pub async fn read(endpoint: &Endpoint, posted: &Posted) -> Result<Work, Refusal> {
    match endpoint {
        Endpoint::Inbound(entry) => inbound::read(&entry.variable_mapping, posted).await.map(Work::Lead),
        Endpoint::Template(entry) => dispatch::read(entry, posted).await.map(Work::Dispatch),
    }
}

pub fn phone(work: &Result<Work, Refusal>) -> Option<Phone> {
    match work {
        Ok(Work::Lead(Lead { phone, .. }) | Work::Dispatch(Dispatch { phone, .. })) => Some(phone.clone()),
        Err(refusal) => refusal.phone.clone(),
    }
}

/// A transaction that holds the endpoint, whose limits and queue it may then read and change.
pub async fn hold(app: &App, endpoint: &Endpoint) -> Result<Scope> {
    let mut scope = app.write(endpoint.account(), Actor::new(ActorKind::Endpoint, endpoint.key())).await?;
    scope.lock(endpoint.id()).await?;
    scope.now = app.now();
    Ok(scope)
}

pub async fn start(scope: &mut Scope, endpoint: &Endpoint, work: Result<Work, Refusal>, once: Once) -> Result<Started> {
    Ok(match (work, endpoint) {
        (Ok(Work::Dispatch(dispatch)), Endpoint::Template(template)) => {
            let reserved = dispatch::reserve(scope, template, &dispatch, once).await?;
            reserved.map_or_else(Started::Refused, |reservation| Started::Sending(Box::new(reservation)))
        }
        (Ok(Work::Lead(lead)), _) => Started::Captured(inbound::store(scope, endpoint, &lead, once).await?),
        (Ok(Work::Dispatch(_)), _) => {
            Started::Refused(Refusal::new(Code::InternalError, "only a template takes a dispatch"))
        }
        (Err(refusal), _) => Started::Refused(refusal),
    })
}

impl Started {
    /// What the log says of it.
    pub fn progress(&self, scope: &Scope, phone: Option<Phone>) -> Progress {
        let finished = Progress {
            stage: Stage::Finished,
            subject: phone.map(|phone| scope.subject(&phone.into())),
            ..Progress::default()
        };
        match self {
            Self::Captured(captured) => {
                let note = (!captured.skipped.is_empty()).then(|| captured.skipped.join("; "));
                Progress { contact: Some(captured.contact_id), note, ..finished }
            }
            Self::Refused(refusal) => refused(refusal, finished),
            Self::Sending(reservation) => Progress {
                stage: Stage::Sending { answer_by: reservation.answer_by },
                contact: Some(reservation.message.contact_id),
                message: Some(reservation.message.id),
                ..finished
            },
        }
    }
}

fn refused(refusal: &Refusal, progress: Progress) -> Progress {
    Progress { code: Some(refusal.code.as_str()), note: Some(refusal.error.clone()), ..progress }
}

/// Counts a request that has finished.
pub fn count(app: &App, account: AccountId, progress: &Progress) {
    if matches!(progress.stage, Stage::Finished) {
        metrics::counter!("portaria_logged_requests_total", "code" => progress.code.unwrap_or("OK")).increment(1);
        app.tally(account, if progress.code.is_some() { Tally::RequestRefused } else { Tally::RequestDone });
    }
}

/// Logs how a request's send ended.
pub struct Outcome {
    pub request: RequestId,
    /// For a queued request, its endpoint and how often it has been put off.
    pub retries: Option<(EndpointId, usize)>,
}

impl Sequel for Outcome {
    async fn record(&self, scope: &mut Scope, message: &Message) -> Result<()> {
        let is_passing =
            message.status == MessageStatus::Refused && message.error.as_ref().is_some_and(|fault| fault.is_passing());
        let schedule = &scope.app.settings.delivery.retry_schedule;
        let retry = self
            .retries
            .filter(|_| is_passing)
            .and_then(|(endpoint, failures)| Some((endpoint, schedule.wait(failures)?)));
        let stage = retry.map_or(Stage::Finished, |(_, wait)| Stage::Retrying { at: scope.now + wait });
        let mut progress = Progress { stage, ..Progress::default() };
        if let Some(refusal) = dispatch::failure(message) {
            progress = refused(&refusal, progress);
        }
        if requests::advance(scope, self.request, Some(message.id), &progress).await? {
            count(&scope.app, scope.account, &progress);
            if let Some((endpoint, _)) = retry {
                requests::count_waiting(scope, endpoint, 1).await?;
                scope.wake(requests::BELL);
            }
        }
        Ok(())
    }
}

pub async fn finish(app: &App, reservation: Reservation, outcome: Outcome) -> Result<Message, Refusal> {
    let message = send::complete(app, reservation, outcome).await.map_err(|unrecorded| {
        tracing::error!(error = %unrecorded, "a send's result is waiting for the database");
        let error = "the provider was called, but the database is unavailable; the message may have gone out";
        Refusal::new(Code::StorageUnavailable, error).with(Detail::OutcomeUnknown)
    })?;
    dispatch::failure(&message).map_or(Ok(message), Err)
}
