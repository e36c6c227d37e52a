//! One lane for each endpoint that has requests waiting.

use std::{collections::HashMap, sync::Arc};

use tokio::{sync::Semaphore, task::JoinHandle};

use super::{POLL, logged, rest};
use crate::{
    app::App,
    intake::queue::{self, Turn},
    model::EndpointId,
    store::requests,
};

const SENDS_IN_FLIGHT: usize = 16;

pub async fn supervise(app: App) {
    let (bell, mut lanes) = (app.db.bell(requests::BELL), HashMap::<EndpointId, JoinHandle<()>>::new());
    loop {
        lanes.retain(|_, lane| !lane.is_finished());
        let waiting = async { requests::queues(&mut app.db.read().await?).await };
        for (endpoint, _) in logged("reading the queues", waiting.await).unwrap_or_default() {
            app.db.bell(endpoint).notify_one();
            lanes.entry(endpoint).or_insert_with(|| app.tasks.spawn(lane(app.clone(), endpoint)));
        }
        if !rest(&app, &bell, None).await {
            return;
        }
    }
}

/// It sleeps until the supervisor finds that its endpoint has requests.
async fn lane(app: App, id: EndpointId) {
    let (bell, sends) = (app.db.bell(id), Arc::new(Semaphore::new(SENDS_IN_FLIGHT)));
    while let (Ok(permit), Some(endpoint)) = (sends.clone().acquire_owned().await, app.catalog().endpoint(id)) {
        if app.stopping.is_cancelled() {
            return;
        }
        match logged("running a queue", queue::turn(&app, &endpoint).await) {
            Some(Turn::Took(None)) => {}
            Some(Turn::Took(Some(sending))) => {
                let sender = app.clone();
                app.tasks.spawn(async move {
                    sending.finish(&sender).await;
                    drop(permit);
                });
            }
            Some(Turn::Idle(Some(until))) => drop(rest(&app, &bell, Some(until)).await),
            Some(Turn::Idle(None)) => drop(app.stopping.run_until_cancelled(bell.notified()).await),
            None => tokio::time::sleep(POLL).await,
        }
    }
}
