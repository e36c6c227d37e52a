//! The loop of the workflow engine.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::{logged, rest};
use crate::{
    app::App,
    db::Result,
    model::Timestamp,
    store::cues,
    workflows::{engine, runs, starting},
};

const READ_AT_ONCE: usize = 64;
const CALLS_IN_FLIGHT: usize = 64;

pub async fn run(app: App) {
    let (bell, calls) = (app.db.bell(cues::BELL), Arc::new(Semaphore::new(CALLS_IN_FLIGHT)));
    loop {
        let next = logged("running workflows", round(&app, &calls).await).flatten();
        if !rest(&app, &bell, next).await {
            return;
        }
    }
}

/// Cues go first, so that a reply which came in time beats its timeout. Returns when to come back.
async fn round(app: &App, calls: &Arc<Semaphore>) -> Result<Option<Timestamp>> {
    let given = cues::oldest(&mut app.db.read().await?, READ_AT_ONCE).await?;
    for cue in &given {
        starting::on_cue(app, cue).await?;
    }
    let soonest = runs::soonest(&mut app.db.read().await?, READ_AT_ONCE).await?;
    for due in soonest {
        if due.due_at > app.now() || app.stopping.is_cancelled() {
            return Ok(Some(if given.is_empty() { due.due_at } else { app.now() }));
        }
        let permit = calls.clone().acquire_owned().await;
        if let Some(pending) = engine::turn(app, &due).await? {
            let caller = app.clone();
            app.tasks.spawn(async move {
                pending.finish(&caller).await;
                drop(permit);
            });
        }
        // The page may have more behind it.
        app.db.bell(cues::BELL).notify_one();
    }
    Ok((!given.is_empty()).then(|| app.now()))
}
