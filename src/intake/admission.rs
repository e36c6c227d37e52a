//! Taking requests into their queues, many to a commit.

use std::collections::BTreeMap;

use super::{
    Answer, Visit, direct, ip_limit,
    run::{self, Started, Work},
};
use crate::{
    app::{App, Scope},
    db::{BatchWriter, Batcher, Result},
    flows::refusal::Refusal,
    limits::MINUTE,
    model::{Actor, Phone, RequestId, new_id},
    store::requests::{self, NewRequest, Progress},
};

pub struct Applicant {
    visit: Visit,
    phone: Option<Phone>,
}

pub struct Writer(pub App);

pub async fn admit(
    batcher: &Batcher<Writer>,
    visit: Visit,
    work: &Result<Work, Refusal>,
) -> Result<Result<Answer, Refusal>> {
    Ok(batcher.submit(Applicant { visit, phone: run::phone(work) }).await?.map(Answer::Queued))
}

impl BatchWriter for Writer {
    type Job = Applicant;
    type Output = Result<RequestId, Refusal>;

    async fn write(&self, applicants: &[Applicant]) -> Result<Vec<Self::Output>> {
        let mut scope = self.0.write(applicants[0].visit.endpoint.account(), Actor::system()).await?;
        // For each endpoint, how many were waiting and how many join them.
        let mut queues: BTreeMap<_, (i64, i64)> =
            applicants.iter().map(|each| (each.visit.endpoint.id(), (0, 0))).collect();
        for (endpoint, (waiting, _)) in &mut queues {
            scope.lock(*endpoint).await?;
            *waiting = requests::count_waiting(&mut scope, *endpoint, 0).await?;
        }
        let (mut rows, mut answers) = (Vec::new(), Vec::new());
        for Applicant { visit, phone } in applicants {
            let (id, endpoint) = (new_id(), &visit.endpoint);
            scope.account = endpoint.account();
            let (waiting, joined) = queues.entry(endpoint.id()).or_default();
            let refusal = refusal(&mut scope, visit, *waiting + *joined).await?;
            let progress = match &refusal {
                None => Some(Progress {
                    subject: phone.clone().map(|phone| scope.subject(&phone.into())),
                    ..Progress::default()
                }),
                Some(refusal) => {
                    let is_logged = direct::may_log_refusal(&mut scope, endpoint).await?;
                    is_logged.then(|| Started::Refused(refusal.clone()).progress(&scope, phone.clone()))
                }
            };
            *joined += i64::from(refusal.is_none());
            rows.extend(progress.map(|progress| NewRequest {
                id,
                account: scope.account,
                endpoint: endpoint.id(),
                posted: &visit.posted,
                progress,
            }));
            answers.push(refusal.map_or(Ok(id), Err));
        }
        let now = scope.now;
        requests::insert(&mut scope, &rows, now).await?;
        for (endpoint, (_, joined)) in queues {
            requests::count_waiting(&mut scope, endpoint, joined).await?;
        }
        scope.wake(requests::BELL);
        scope.commit().await?;
        rows.iter().for_each(|row| run::count(&self.0, row.account, &row.progress));
        Ok(answers)
    }
}

async fn refusal(scope: &mut Scope, visit: &Visit, waiting: i64) -> Result<Option<Refusal>> {
    let per_ip = ip_limit(&scope.app, &visit.endpoint, visit.ip);
    let ticket = match direct::look(scope, per_ip, "IP").await? {
        Ok(ticket) => ticket,
        Err(refusal) => return Ok(Some(refusal)),
    };
    let most = visit.endpoint.intake().max_queued;
    if usize::try_from(waiting).is_ok_and(|waiting| waiting >= most) {
        return Ok(Some(Refusal::limited(
            format!("the queue is full, with {most} requests waiting"),
            scope.now + MINUTE,
            scope.now,
        )));
    }
    if let Some(ticket) = ticket {
        ticket.spend(scope).await?;
    }
    Ok(None)
}
