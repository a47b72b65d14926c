//! Work that must stay off the async threads, or must not be cut short.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::gateway::sync::lock;
use crate::jail::os;
use crate::model::problem::{Cause, Problem, Result};

/// tokio leaves work in its queue, and says nothing, when the system gives it no thread.
const THREAD_PATIENCE: Duration = Duration::from_secs(5);
/// Quicker work cannot have touched much memory, and beside slower work the trimming costs nothing.
const WORTH_TRIMMING: Duration = Duration::from_millis(50);

/// Once it has begun, the work runs to its end even if nobody waits for it any more.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let waiting = Arc::new(Mutex::new(Some(work)));
    let taken = waiting.clone();
    let mut task = tokio::task::spawn_blocking(move || {
        let work = lock(&taken).take().ok_or(Cause::NoProcess)?;
        work()
    });
    if let Ok(done) = tokio::time::timeout(THREAD_PATIENCE, &mut task).await {
        return done.map_err(panicked)?;
    }
    if lock(&waiting).take().is_some() {
        return Err(Cause::NoProcess.into());
    }
    task.await.map_err(panicked)?
}

/// The same for work on a caller's schema or rows. The allocator would keep what it freed, once for each thread.
pub async fn blocking_and_trim<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    blocking(|| {
        let began = Instant::now();
        let done = work();
        if began.elapsed() > WORTH_TRIMMING {
            os::trim_heap();
        }
        done
    })
    .await
}

/// The same for async work, such as a write to two stores that a client's leaving must not cut in two.
pub async fn uninterrupted<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    tokio::spawn(work).await.map_err(panicked)?
}

fn panicked(_: tokio::task::JoinError) -> Problem {
    Problem::internal("the work failed unexpectedly; the server's log has the cause")
}
