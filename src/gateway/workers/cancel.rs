//! Stopping a job from another thread.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, Weak};

use super::Worker;
use crate::gateway::sync::lock;
use crate::model::problem::{Problem, Result};

#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<CancelState>>);

#[derive(Default)]
struct CancelState {
    is_cancelled: bool,
    /// Those of the worker that has the job now, and of its checker.
    sockets: Vec<Weak<UnixStream>>,
}

impl Cancel {
    pub fn cancel(&self) {
        let mut state = lock(&self.0);
        state.is_cancelled = true;
        for socket in state.sockets.iter().filter_map(Weak::upgrade) {
            // Wakes the thread that reads it, which then drops the worker.
            let _ = socket.shutdown(Shutdown::Both);
        }
    }

    pub fn watch(&self, worker: &Worker) {
        let mut state = lock(&self.0);
        state.sockets.retain(|socket| socket.strong_count() > 0);
        state.sockets.push(Arc::downgrade(&worker.socket));
        drop(state);
        if self.is_cancelled() {
            self.cancel();
        }
    }

    pub fn is_cancelled(&self) -> bool {
        lock(&self.0).is_cancelled
    }

    /// Fails once it has been cancelled.
    pub fn check(&self) -> Result {
        if self.is_cancelled() { Err(Problem::bad_request("the work was cancelled")) } else { Ok(()) }
    }
}

/// Cancels when it goes, as a request's handler does when its client leaves.
pub struct CancelOnDrop(pub Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
