//! The background loops. Each wakes on its bell for this node's work, and looks every second for other nodes'.

mod deliveries;
pub mod housekeeping;
mod media;
mod queues;
mod workflows;

use std::{fmt::Display, time::Duration};

use tokio::sync::Notify;

use crate::{app::App, catalog::stored, model::Timestamp};

const POLL: Duration = Duration::from_secs(1);

/// They end when the app stops, after their work in flight.
pub fn spawn(app: &App) {
    app.tasks.spawn(follow_catalog(app.clone()));
    app.tasks.spawn(deliveries::supervise(app.clone()));
    app.tasks.spawn(queues::supervise(app.clone()));
    app.tasks.spawn(media::run(app.clone()));
    app.tasks.spawn(workflows::run(app.clone()));
    app.tasks.spawn(housekeeping::sweep_often(app.clone()));
    app.tasks.spawn(housekeeping::prune_often(app.clone()));
}

async fn follow_catalog(app: App) {
    let bell = app.db.bell(stored::CHANGES);
    while rest(&app, &bell, None).await {
        logged("reading the configuration", app.refresh().await);
    }
}

/// Waits for the bell, for `until` or for the next poll. False when the app is stopping.
async fn rest(app: &App, bell: &Notify, until: Option<Timestamp>) -> bool {
    app.stopping.run_until_cancelled(tokio::time::timeout(wait(app, until), bell.notified())).await;
    !app.stopping.is_cancelled()
}

fn wait(app: &App, until: Option<Timestamp>) -> Duration {
    until.map_or(POLL, |until| until.since(app.now()).min(POLL))
}

/// A worker outlives any failure, and tries again at its next turn.
fn logged<T>(task: &str, result: Result<T, impl Display>) -> Option<T> {
    result.inspect_err(|error| tracing::warn!(task, %error, "a background task failed")).ok()
}
