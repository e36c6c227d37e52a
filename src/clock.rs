//! The one source of time, so that a test can pass a day in an instant.

use std::time::Duration;

use tokio::sync::watch;

use crate::model::Timestamp;

const MANUAL_NAP: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default)]
pub enum Clock {
    #[default]
    System,
    /// Stands still until it is advanced.
    Manual(watch::Sender<Timestamp>),
}

impl Clock {
    pub fn manual(start: Timestamp) -> Self {
        Self::Manual(watch::Sender::new(start))
    }

    #[expect(clippy::disallowed_methods, reason = "this is the injected clock")]
    pub fn now(&self) -> Timestamp {
        match self {
            Self::System => Timestamp::from_millis(chrono::Utc::now().timestamp_millis()),
            Self::Manual(now) => *now.borrow(),
        }
    }

    /// Moves a manual clock on. The system's moves by itself.
    pub fn advance(&self, by: Duration) {
        if let Self::Manual(now) = self {
            now.send_modify(|now| *now = *now + by);
        }
    }

    /// Waits for up to `most`. A manual clock wakes its sleepers when it moves, and often enough for them to poll.
    pub async fn nap(&self, most: Duration) {
        match self {
            Self::System => tokio::time::sleep(most).await,
            Self::Manual(now) => drop(tokio::time::timeout(most.min(MANUAL_NAP), now.subscribe().changed()).await),
        }
    }
}
