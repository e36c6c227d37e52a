//! A request that is answered with its outcome. Its limits, its effect and its line in the log are one commit.

use std::time::Duration;

use super::{
    Answer, Visit, endpoint_limit, ip_limit,
    run::{self, Outcome, Started, Work},
};
use crate::{
    app::{App, Scope},
    catalog::Endpoint,
    db::Result,
    flows::refusal::{Code, Refusal},
    limits::{Limit, Ticket},
    model::new_id,
    send::Once,
    store::requests::{self, NewRequest},
};

const REFUSALS_LOGGED_A_DAY: u32 = 10_000;

/// With `early`, the request is only refused and logged.
pub async fn handle(
    app: &App,
    visit: Visit,
    early: Option<Refusal>,
    work: Result<Work, Refusal>,
) -> Result<Result<Answer, Refusal>> {
    let endpoint = &visit.endpoint;
    let per_ip = ip_limit(app, endpoint, visit.ip);
    if !visit.is_authentic && (early.is_some() || per_ip.is_none()) {
        return Ok(Err(early.unwrap_or_else(wrong_secret)));
    }
    let mut scope = run::hold(app, endpoint).await?;
    if !visit.is_authentic {
        return turn_away(scope, per_ip).await.map(Err);
    }
    let phone = run::phone(&work);
    let tickets = match early {
        Some(refusal) => Err(refusal),
        None => tickets(&mut scope, endpoint, per_ip).await?,
    };
    let (work, tickets) = tickets.map_or_else(|refusal| (Err(refusal), Vec::new()), |tickets| (work, tickets));
    let (id, now) = (new_id(), scope.now);
    let started = run::start(&mut scope, endpoint, work, Once { requested_at: now, is_replay: false }).await?;
    let progress = started.progress(&scope, phone);
    if let Started::Refused(refusal) = &started {
        if !may_log_refusal(&mut scope, endpoint).await? {
            run::count(app, scope.account, &progress);
            return Ok(Err(refusal.clone()));
        }
    } else {
        for ticket in tickets {
            ticket.spend(&mut scope).await?;
        }
    }
    let row = NewRequest {
        id,
        account: scope.account,
        endpoint: endpoint.id(),
        posted: &visit.posted,
        progress: progress.clone(),
    };
    requests::insert(&mut scope, &[row], now).await?;
    scope.commit().await?;
    run::count(app, endpoint.account(), &progress);
    Ok(match started {
        Started::Captured(captured) => Ok(Answer::Captured(captured)),
        Started::Refused(refusal) => Err(refusal),
        Started::Sending(reservation) => run::finish(app, *reservation, Outcome { request: id, retries: None })
            .await
            .map(|message| Answer::Sent(Box::new(message))),
    })
}

pub fn wrong_secret() -> Refusal {
    Refusal::new(Code::InvalidSecret, "the endpoint's secret header is missing or wrong")
}

/// A wrong secret counts against its IP, and is not logged.
async fn turn_away(mut scope: Scope, per_ip: Option<Limit>) -> Result<Refusal> {
    match look(&mut scope, per_ip, "IP").await? {
        Err(refusal) => return Ok(refusal),
        Ok(Some(ticket)) => ticket.spend(&mut scope).await?,
        Ok(None) => {}
    }
    scope.commit().await.map(|()| wrong_secret())
}

async fn tickets(
    scope: &mut Scope,
    endpoint: &Endpoint,
    per_ip: Option<Limit>,
) -> Result<Result<Vec<Ticket>, Refusal>> {
    let mut tickets = Vec::new();
    for (limit, whose) in [(per_ip, "IP"), (Some(endpoint_limit(endpoint)), "endpoint")] {
        match look(scope, limit, whose).await? {
            Ok(ticket) => tickets.extend(ticket),
            Err(refusal) => return Ok(Err(refusal)),
        }
    }
    Ok(Ok(tickets))
}

pub async fn look(scope: &mut Scope, limit: Option<Limit>, whose: &str) -> Result<Result<Option<Ticket>, Refusal>> {
    let (Some(limit), now) = (limit, scope.now) else { return Ok(Ok(None)) };
    let refusal =
        |until| Refusal::limited(format!("this {whose} has used its {} requests a minute", limit.most), until, now);
    Ok(limit.look(scope, now).await?.map(Some).map_err(refusal))
}

/// Refusals use up no limit, so without a cap they could fill the disk.
pub async fn may_log_refusal(scope: &mut Scope, endpoint: &Endpoint) -> Result<bool> {
    let (key, now) = (scope.app.vault.digest(endpoint.id().0, &["refusals"]), scope.now);
    Ok(Limit { key, most: REFUSALS_LOGGED_A_DAY, window: Duration::from_hours(24) }.take(scope, now).await?.is_ok())
}
