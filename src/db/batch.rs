//! Group commit: whatever arrives while one transaction is being flushed shares the next one.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use super::{DbError, Result};

const MAX_BATCH: usize = 256;
const LONGEST_WAIT: Duration = Duration::from_secs(9);

pub trait BatchWriter: Send + Sync + 'static {
    type Job: Send + Sync + 'static;
    type Output: Send + 'static;

    /// Commits all the jobs or none, and gives an output for each, in order.
    fn write(&self, jobs: &[Self::Job]) -> impl Future<Output = Result<Vec<Self::Output>>> + Send;
}

type Reply<W> = oneshot::Sender<Result<<W as BatchWriter>::Output>>;

pub struct Batcher<W: BatchWriter>(mpsc::UnboundedSender<(W::Job, Reply<W>)>);

impl<W: BatchWriter> Batcher<W> {
    pub fn spawn(writer: W) -> Self {
        let (sender, mut inbox) = mpsc::unbounded_channel::<(W::Job, Reply<W>)>();
        tokio::spawn(async move {
            let mut arrived = Vec::new();
            while inbox.recv_many(&mut arrived, MAX_BATCH).await > 0 {
                // A caller that gave up has been told that nothing was stored.
                let (jobs, replies): (Vec<_>, Vec<_>) =
                    arrived.drain(..).filter(|(_, reply)| !reply.is_closed()).unzip();
                for (reply, result) in replies.into_iter().zip(write(&writer, &jobs).await) {
                    drop(reply.send(result));
                }
            }
        });
        Self(sender)
    }

    /// Returns once the job is on disk.
    pub async fn submit(&self, job: W::Job) -> Result<W::Output> {
        let (reply, answer) = oneshot::channel();
        drop(self.0.send((job, reply)));
        match tokio::time::timeout(LONGEST_WAIT, answer).await {
            Ok(Ok(result)) => result,
            _ => Err(DbError::timed_out()),
        }
    }
}

async fn write<W: BatchWriter>(writer: &W, jobs: &[W::Job]) -> Vec<Result<W::Output>> {
    if jobs.is_empty() {
        return Vec::new();
    }
    match writer.write(jobs).await {
        Ok(outputs) => outputs.into_iter().map(Ok).collect(),
        Err(error) if error.is_unavailable() || jobs.len() == 1 => jobs.iter().map(|_| Err(error.clone())).collect(),
        Err(_) => {
            // One bad job must not fail its neighbours.
            let mut results = Vec::new();
            for job in jobs.chunks(1) {
                results.push(writer.write(job).await.map(|mut outputs| outputs.remove(0)));
            }
            results
        }
    }
}
