//! What the binary, the tests and the fuzzers reach in for. It is not part of the library's interface, and may
//! change in any release.

use std::{net::SocketAddr, path::Path};

use clap::Parser;
use futures_util::future::join_all;

use crate::{
    app::App,
    cli::{Cli, Output, serve},
    config::File,
    flows::{login, media},
    intake::queue::{self, Turn},
    model::Secret,
    outbox::{self, attempt},
    signature::StandardKey,
    store::{cues, requests},
    workers::housekeeping,
    workflows::{engine, runs, starting},
};
pub use crate::{
    app::World,
    cli::main,
    clock::Clock,
    mapping::{form::parse as parse_form, placeholder::find as find_placeholder},
    model::Phone,
    net::{Resolver, builder as client_builder},
};

/// Runs a command line in this process, and returns what it printed.
pub async fn command(args: &[&str], world: World) -> anyhow::Result<String> {
    let mut printed = Vec::new();
    let cli = Cli::try_parse_from([&["portaria"], args].concat())?;
    let result = cli.run(world, &mut Output { out: &mut printed, is_terminal: false }).await;
    let printed = String::from_utf8(printed)?;
    result.map_err(|error| anyhow::anyhow!("{printed}{error:#}")).map(|()| printed)
}

/// Whether a Standard Webhooks header signs a body.
pub fn verify_standard(secret: &str, id: &str, timestamp: &str, body: &[u8], header: &str) -> bool {
    StandardKey::new(secret).is_some_and(|key| key.verify(id, timestamp, body, header))
}

/// A server whose background work happens only when it is told to, so that a test needs no waiting.
#[derive(Clone)]
pub struct Server(App);

impl Server {
    pub async fn start(config: &Path, world: World) -> anyhow::Result<Self> {
        serve::start(&File::parse(&std::fs::read_to_string(config)?)?, world).await.map(Self)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.settings.listen
    }

    /// Notices what commands and other nodes have changed in the configuration.
    pub async fn refresh(&self) -> anyhow::Result<()> {
        Ok(self.0.refresh().await?)
    }

    /// `users create`, without a terminal.
    pub async fn create_user(&self, account: &str, email: &str, role: &str, password: &str) -> anyhow::Result<()> {
        let account = self
            .0
            .catalog()
            .accounts
            .by_key(account)
            .map(|entry| entry.id)
            .ok_or_else(|| anyhow::anyhow!("no account"))?;
        login::create_user(&self.0, account, email, role.parse().map_err(anyhow::Error::msg)?, Secret::new(password))
            .await
    }

    /// Takes the workers' steps until nothing is due. Dropping it halfway is like the death of a process.
    pub async fn settle(&self) -> anyhow::Result<()> {
        loop {
            self.refresh().await?;
            housekeeping::sweep(&self.0).await?;
            if self.run_queues().await? + self.run_workflows().await? + self.download().await? + self.deliver().await?
                == 0
            {
                return Ok(self.0.tallies.flush(&self.0.db).await?);
            }
        }
    }

    /// What the server does at start and every minute.
    pub async fn prune(&self) -> anyhow::Result<()> {
        housekeeping::prune(&self.0).await?;
        media::purge(&self.0).await
    }

    pub async fn stop(&self) {
        self.0.close().await;
    }

    async fn run_queues(&self) -> anyhow::Result<usize> {
        let (app, mut count) = (&self.0, 0);
        let queues = requests::queues(&mut app.db.read().await?).await?;
        for (id, _) in queues {
            let Some(endpoint) = app.catalog().endpoint(id) else { continue };
            while let Turn::Took(sending) = queue::turn(app, &endpoint).await? {
                count += 1;
                if let Some(sending) = sending {
                    sending.finish(app).await;
                }
            }
        }
        Ok(count)
    }

    async fn run_workflows(&self) -> anyhow::Result<usize> {
        let app = &self.0;
        let given = cues::oldest(&mut app.db.read().await?, 1000).await?;
        for cue in &given {
            starting::on_cue(app, cue).await?;
        }
        let mut due = runs::soonest(&mut app.db.read().await?, 1000).await?;
        due.retain(|run| run.due_at <= app.now());
        for run in &due {
            if let Some(pending) = engine::turn(app, run, engine::Room { for_send: true, for_request: true }).await? {
                pending.finish(app).await;
            }
        }
        Ok(given.len() + due.len())
    }

    async fn download(&self) -> anyhow::Result<usize> {
        let Some(file) = media::claim(&self.0).await? else { return Ok(0) };
        Ok(media::download(&self.0, &file).await.map(|()| 1)?)
    }

    async fn deliver(&self) -> anyhow::Result<usize> {
        let (app, mut count) = (&self.0, 0);
        for webhook in app.catalog().webhooks.live() {
            let next_due = outbox::queue::next_due(&mut app.db.read().await?, webhook.id).await?;
            if webhook.active && next_due.is_some_and(|due| due <= app.now()) {
                let turn = outbox::queue::turn(app, app.db.write().await?, webhook, &[], webhook.concurrency).await?;
                let mut attempts = Vec::new();
                for (lease, parcel) in turn.claimed {
                    attempts.push(async move { (lease, attempt::post(app, webhook, parcel).await) });
                }
                let ended = join_all(attempts).await;
                outbox::queue::turn(app, app.db.write().await?, webhook, &ended, 0).await?;
                count += 1;
            }
        }
        Ok(count)
    }
}
