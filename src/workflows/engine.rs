//! Moving a run on. Its steps commit with their effects, under its contact's lock, on whichever node gets there.

use super::{
    calls::{self, Call},
    definition::Node,
    runs::{self, Due, Run, RunStatus, StepOutcome},
    steps::{self, Move},
    stored,
};
use crate::{
    app::{App, Scope},
    db::Result,
    events::EventKind,
    model::{Actor, ActorKind, text},
    store::contacts::{self, Contact},
};

const MAX_STEPS: u32 = 1000;
/// A long run of quick steps lets others have the database in between.
const STEPS_PER_COMMIT: usize = 25;
const MAX_DETAIL_CHARS: usize = 500;

/// A call that a run has committed to, which is made outside any transaction.
pub struct Pending(Call);

impl Pending {
    pub async fn finish(self, app: &App) {
        calls::make(app, self.0).await;
    }
}

pub async fn turn(app: &App, due: &Due) -> Result<Option<Pending>> {
    match try_turn(app, due, None).await {
        // It would fail again, and hold up every run behind it.
        Err(error) if !error.is_unavailable() => {
            tracing::error!(run = %due.id, %error, "a run failed on the database");
            try_turn(app, due, Some("internal_error")).await
        }
        result => result,
    }
}

async fn try_turn(app: &App, due: &Due, failure: Option<&str>) -> Result<Option<Pending>> {
    let mut scope = app.write(due.account_id, Actor::system()).await?;
    let contact = contacts::hold(&mut scope, due.contact_id).await?;
    let (run, now) = (runs::get(&mut scope, due.id).await?, scope.now);
    let (Some(mut contact), Some(mut run)) = (contact, run.filter(|run| run.due_at.is_some_and(|at| at <= now))) else {
        return Ok(None);
    };
    let mut call = None;
    match failure {
        Some(reason) => end(&mut scope, &contact, &mut run, RunStatus::Failed, Some(reason)).await?,
        None => call = advance(&mut scope, &mut contact, &mut run).await?,
    }
    runs::save(&mut scope, &run).await?;
    scope.commit().await?;
    Ok(call.map(Pending))
}

async fn advance(scope: &mut Scope, contact: &mut Contact, run: &mut Run) -> Result<Option<Call>> {
    let workflow = stored::get(scope, run.workflow_id).await?;
    let Some((workflow, version)) = workflow.zip(stored::version(scope, run.workflow_id, Some(run.version_id)).await?)
    else {
        return end(scope, contact, run, RunStatus::Cancelled, Some("workflow_deleted")).await.map(|()| None);
    };
    scope.actor = Actor { depth: run.state.depth + 1, ..Actor::new(ActorKind::Workflow, workflow.title) };
    let graph = version.definition.graph();
    for _ in 0..STEPS_PER_COMMIT {
        let stop = match run.node_id.as_deref().and_then(|id| graph.node(id)) {
            None => Err((RunStatus::Completed, None)),
            Some(_) if contact.automations_paused => Err((RunStatus::Cancelled, Some("automations_paused"))),
            Some(_) if run.steps >= MAX_STEPS => {
                Err((RunStatus::Failed, Some("step_limit: a run takes at most 1000 steps")))
            }
            Some(node) => Ok(node),
        };
        let node = match stop {
            Ok(node) => node,
            Err((status, reason)) => return end(scope, contact, run, status, reason).await.map(|()| None),
        };
        match steps::take(scope, contact, run, &version.definition, node).await? {
            Move::On { outcome, detail, to } => pass(scope, contact, run, node, outcome, &detail, to).await?,
            Move::Wait { until } => {
                (run.status, run.due_at) = (RunStatus::Waiting, Some(until));
                return Ok(None);
            }
            Move::Call { call, answer_by } => {
                (run.status, run.due_at) = (RunStatus::Running, Some(answer_by));
                return Ok(Some(*call));
            }
        }
        if run.ended_at.is_some() {
            break;
        }
    }
    Ok(None)
}

/// Records a finished step, and points the run at `to`. A failure with nowhere to go ends it.
async fn pass(
    scope: &mut Scope,
    contact: &Contact,
    run: &mut Run,
    node: &Node,
    outcome: StepOutcome,
    detail: &str,
    to: Option<String>,
) -> Result<()> {
    let detail = text::start(detail, MAX_DETAIL_CHARS);
    (run.steps, run.state.awaits, run.status, run.due_at) = (run.steps + 1, None, RunStatus::Running, Some(scope.now));
    runs::add_step(scope, run, outcome, detail).await?;
    metrics::counter!("portaria_workflow_steps_total", "outcome" => outcome.as_str()).increment(1);
    if outcome == StepOutcome::Failed && to.is_none() {
        return end(scope, contact, run, RunStatus::Failed, Some(&format!("{}: {detail}", node.id))).await;
    }
    run.node_id = to;
    Ok(())
}

async fn end(
    scope: &mut Scope,
    contact: &Contact,
    run: &mut Run,
    status: RunStatus,
    reason: Option<&str>,
) -> Result<()> {
    (run.status, run.reason, run.due_at, run.ended_at) = (status, reason.map(str::to_owned), None, Some(scope.now));
    contact.raise(scope, EventKind::RunEnded, run).await
}
