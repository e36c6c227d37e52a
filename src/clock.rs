//! The one source of time, so that a test can pass a day in an instant.

use std::time::Duration;

use tokio::sync::watch;

use crate::model::Timestamp;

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

    pub async fn sleep_until(&self, moment: Timestamp) {
        match self {
            Self::System => tokio::time::sleep(moment.since(self.now())).await,
            Self::Manual(now) => drop(now.subscribe().wait_for(|now| *now >= moment).await),
        }
    }
}
