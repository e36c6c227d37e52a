//! Closing what a dead process left open, and pruning what is old.

use std::time::{Duration, Instant};

use super::{POLL, logged};
use crate::{
    app::App,
    db::Result,
    flows::media,
    intake,
    outbox::queue,
    store::{messages, retention},
};

const PRUNE_EVERY: Duration = Duration::from_mins(1);
const FLUSH_EVERY: u32 = 5;

pub(super) async fn sweep_often(app: App) {
    let mut round = 0;
    while app.stopping.run_until_cancelled(tokio::time::sleep(POLL)).await.is_some() {
        logged("closing unanswered sends", sweep(&app).await);
        round = (round + 1) % FLUSH_EVERY;
        if round == 0 {
            logged("saving the counts for the charts", app.tallies.flush(&app.db).await);
        }
    }
}

pub(super) async fn prune_often(app: App) {
    let forever = async {
        loop {
            logged("pruning", prune(&app).await);
            logged("deleting expired media", media::purge(&app).await);
            tokio::time::sleep(PRUNE_EVERY).await;
        }
    };
    app.stopping.run_until_cancelled(forever).await;
}

pub async fn sweep(app: &App) -> Result<()> {
    if messages::any_unanswered(&mut app.db.read().await?, app.now()).await? {
        let mut tx = app.db.write().await?;
        messages::give_up_on_unanswered(&mut tx, app.now()).await?;
        tx.commit().await?;
    }
    intake::queue::close_unanswered(app).await
}

pub async fn prune(app: &App) -> Result<()> {
    for webhook in app.catalog().webhooks.all() {
        let mut has_more = webhook.retired;
        while has_more {
            let (began, mut tx) = (Instant::now(), app.db.write().await?);
            has_more = queue::abandon(&mut tx, webhook.id, app.now()).await?;
            tx.commit().await?;
            give_way(began, has_more).await;
        }
    }
    for rule in retention::rules(&app.settings) {
        let mut has_more = true;
        while has_more {
            let (began, mut tx) = (Instant::now(), app.db.write().await?);
            has_more = rule.prune(&mut tx, app.now()).await?;
            tx.commit().await?;
            give_way(began, has_more).await;
        }
    }
    prune_events(app).await
}

async fn prune_events(app: &App) -> Result<()> {
    let (cutoff, mut after) = (app.now() - app.settings.retention, None);
    loop {
        let began = Instant::now();
        let (spent, next) = retention::spent_events(&mut app.db.read().await?, cutoff, after).await?;
        if !spent.is_empty() {
            let mut tx = app.db.write().await?;
            retention::delete_events(&mut tx, &spent, cutoff).await?;
            tx.commit().await?;
        }
        if next.is_none() {
            return Ok(());
        }
        after = next;
        give_way(began, true).await;
    }
}

/// Between batches, pruning rests for as long as it worked.
async fn give_way(began: Instant, has_more: bool) {
    if has_more {
        tokio::time::sleep(began.elapsed()).await;
    }
}
