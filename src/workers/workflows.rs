//! The loop of the workflow engine.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{logged, rest};
use crate::{
    app::App,
    db::Result,
    model::Timestamp,
    store::cues,
    workflows::{
        engine::{self, Room},
        runs, starting,
    },
};

const READ_AT_ONCE: usize = 64;
/// Of sends, and again of HTTP requests.
const CALLS_IN_FLIGHT: usize = 64;
/// Calls that are merely many free a slot within this. Past it they are taken to be hanging.
const PATIENCE: Duration = Duration::from_millis(250);

pub async fn run(app: App) {
    let (bell, mut sends, mut requests) = (app.db.bell(cues::BELL), Slots::new(), Slots::new());
    loop {
        let next = logged("running workflows", round(&app, &mut sends, &mut requests).await).flatten();
        if !rest(&app, &bell, next).await {
            return;
        }
    }
}

/// Returns when to come back.
async fn round(app: &App, sends: &mut Slots, requests: &mut Slots) -> Result<Option<Timestamp>> {
    let given = cues::oldest(&mut app.db.read().await?, READ_AT_ONCE).await?;
    for cue in &given {
        starting::on_cue(app, cue).await?;
    }
    let mut soonest = runs::soonest(&mut app.db.read().await?, READ_AT_ONCE).await?;
    let (now, first) = (app.now(), soonest.first().map(|due| due.due_at));
    soonest.retain(|due| due.due_at <= now);
    (sends.patience, requests.patience) = (PATIENCE, PATIENCE);
    for due in &soonest {
        let (send, request) = (sends.take().await, requests.take().await);
        if let Some(pending) =
            engine::turn(app, due, Room { for_send: send.is_some(), for_request: request.is_some() }).await?
        {
            let (caller, slot) = (app.clone(), if pending.is_send() { send } else { request });
            app.tasks.spawn(async move {
                pending.finish(&caller).await;
                drop(slot);
            });
        }
    }
    Ok(if given.is_empty() { first } else { Some(now) })
}

struct Slots {
    free: Arc<Semaphore>,
    /// Spent once in a round.
    patience: Duration,
}

impl Slots {
    fn new() -> Self {
        Self { free: Arc::new(Semaphore::new(CALLS_IN_FLIGHT)), patience: PATIENCE }
    }

    async fn take(&mut self) -> Option<OwnedSemaphorePermit> {
        let slot = tokio::time::timeout(self.patience, self.free.clone().acquire_owned()).await;
        slot.inspect_err(|_| self.patience = Duration::ZERO).ok()?.ok()
    }
}
