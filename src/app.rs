//! What every request, worker and command shares, and the scope in which each of them touches data.

use std::{
    io::Write,
    ops::{Deref, DerefMut},
    path::Path,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, ensure};
use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

use crate::{
    blobs::Blobs,
    catalog::{Catalog, Entry, Kind, stored},
    clock::Clock,
    config::Settings,
    db::{Conn, Db, Result, sql},
    model::{AccountId, Actor, Identity, Secret, Subject, Timestamp},
    net::{Net, Resolver},
    private,
    tally::{Tallies, Tally},
    vault::Vault,
};

/// What a test replaces.
#[derive(Clone, Debug, Default)]
pub struct World {
    pub clock: Clock,
    pub resolver: Resolver,
}

#[derive(Clone)]
pub struct App(Arc<Shared>);

pub struct Shared {
    pub settings: Settings,
    pub db: Db,
    pub clock: Clock,
    pub vault: Vault,
    pub net: Net,
    pub blobs: Blobs,
    pub tallies: Tallies,
    /// Cancelled when the process should take no new work.
    pub stopping: CancellationToken,
    /// Work that must finish before the process exits.
    pub tasks: TaskTracker,
    catalog: watch::Sender<Arc<Catalog>>,
}

impl App {
    pub async fn open(settings: Settings, world: World) -> anyhow::Result<Self> {
        let db = Db::open(settings.database_url.expose()).await?;
        let vault = unlock(&db, &settings).await?;
        let catalog = stored::load(&mut db.read().await?, &vault).await?;
        Ok(Self(Arc::new(Shared {
            net: Net::new(world.resolver, &settings.delivery.allow_networks).context("cannot set up TLS")?,
            blobs: Blobs::new(&settings.media_url).context("media_url")?,
            tallies: Tallies::default(),
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            catalog: watch::Sender::new(Arc::new(catalog)),
            clock: world.clock,
            settings,
            db,
            vault,
        })))
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.borrow().clone()
    }

    pub fn catalog_changes(&self) -> watch::Receiver<Arc<Catalog>> {
        self.catalog.subscribe()
    }

    /// Reads the catalog again if anyone has changed it.
    pub async fn refresh(&self) -> Result<()> {
        let mut conn = self.db.read().await?;
        if stored::version(&mut conn).await? != self.catalog().version {
            let fresh = Arc::new(stored::load(&mut conn, &self.vault).await?);
            self.catalog.send_if_modified(|held| {
                let is_newer = fresh.version > held.version;
                *held = if is_newer { fresh } else { held.clone() };
                is_newer
            });
        }
        Ok(())
    }

    pub fn tally(&self, account: AccountId, tally: Tally) {
        self.tallies.add(account, tally, self.now());
    }

    pub async fn read(&self, account: AccountId) -> Result<Scope> {
        Ok(self.scope(self.db.read().await?, account, Actor::system()))
    }

    pub async fn write(&self, account: AccountId, actor: Actor) -> Result<Scope> {
        Ok(self.scope(self.db.write().await?, account, actor))
    }

    pub fn scope(&self, conn: Conn, account: AccountId, actor: Actor) -> Scope {
        Scope {
            conn,
            account,
            actor,
            now: self.now(),
            catalog: self.catalog(),
            app: self.clone(),
            edits_catalog: false,
        }
    }

    /// Records what has already happened in the world. If the database is away the caller is told, and the
    /// attempts go on behind its back.
    pub async fn insist<T, F>(&self, attempt: impl Fn() -> F + Send + 'static) -> Result<T>
    where
        F: Future<Output = Result<T>> + Send,
        T: Send,
    {
        const MORE_TRIES: usize = 300;
        let first = attempt();
        let result = first.await;
        if result.as_ref().is_err_and(|error| error.is_unavailable()) {
            let stopping = self.stopping.clone();
            self.tasks.spawn(async move {
                for _ in 0..MORE_TRIES {
                    let is_last = tokio::time::timeout(Duration::from_secs(1), stopping.cancelled()).await.is_ok();
                    let again = attempt();
                    if !again.await.is_err_and(|error| error.is_unavailable()) || is_last {
                        break;
                    }
                }
            });
        }
        result
    }

    /// Waits for work in flight, and lets go of the database.
    pub async fn close(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        if let Err(error) = self.tallies.flush(&self.db).await {
            tracing::warn!(%error, "the last counts for the charts were lost");
        }
        self.db.close().await;
    }
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

/// A connection that works for one account, as one actor, at one moment.
pub struct Scope {
    conn: Conn,
    pub account: AccountId,
    pub actor: Actor,
    pub now: Timestamp,
    pub catalog: Arc<Catalog>,
    pub app: App,
    edits_catalog: bool,
}

impl Scope {
    pub fn subject(&self, identity: &Identity) -> Subject {
        self.app.vault.subject(self.account, identity)
    }

    /// Takes the catalog's lock and brings `catalog` up to date, ahead of [`Self::save`].
    pub async fn lock_catalog(&mut self) -> Result<()> {
        self.catalog = Arc::new(stored::lock(&mut self.conn, &self.app.vault).await?);
        self.edits_catalog = true;
        Ok(())
    }

    pub async fn save<S: Kind>(&mut self, entry: &Entry<S>) -> Result<()> {
        stored::save(&mut self.conn, &self.app.vault, entry).await
    }

    /// This node serves a change to the catalog from the moment that this returns.
    pub async fn commit(self) -> Result<()> {
        self.conn.commit().await?;
        if self.edits_catalog
            && let Err(error) = self.app.refresh().await
        {
            tracing::warn!(%error, "a change to the catalog is saved but not yet in force");
        }
        Ok(())
    }
}

impl Deref for Scope {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.conn
    }
}

impl DerefMut for Scope {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.conn
    }
}

/// Finds the secret key, and makes sure that it is the one with which the database was written.
async fn unlock(db: &Db, settings: &Settings) -> anyhow::Result<Vault> {
    let fingerprint = || sql("SELECT key_fingerprint FROM installation");
    let mut conn = db.read().await?;
    let mut known: Option<Uuid> = fingerprint().one(&mut conn).await?;
    let is_first = known.is_none();
    if is_first {
        conn = db.write().await?;
        known = fingerprint().locking("FOR UPDATE").one(&mut conn).await?;
    }
    let vault = Vault::new(&match (&settings.secret_key, db.sqlite_file()) {
        (Some(key), _) => key.clone(),
        (None, file) => key_file(&file.context("secret_key is not set")?.with_extension("key"), known.is_none())?,
    });
    ensure!(
        known.is_none_or(|known| known == vault.fingerprint()),
        "secret_key: this database was written with another key"
    );
    if is_first {
        sql("UPDATE installation SET key_fingerprint = ?").bind(&vault.fingerprint()).run(&mut conn).await?;
        conn.commit().await?;
    }
    Ok(vault)
}

fn key_file(path: &Path, may_create: bool) -> anyhow::Result<Secret> {
    // A crash may have left it empty.
    if may_create && !path.metadata().is_ok_and(|file| file.len() > 0) {
        let mut file = private::file(path).with_context(|| format!("cannot create {}", path.display()))?;
        file.write_all(Secret::generate("", 48).expose().as_bytes())?;
        file.sync_all()?;
    }
    let text = std::fs::read_to_string(path);
    let text =
        text.with_context(|| format!("secret_key is not set, and the key file {} cannot be read", path.display()))?;
    Ok(Secret::new(text.trim()))
}
