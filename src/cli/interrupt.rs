//! Putting off Ctrl-C for work that has something to clear away. All other work can simply be killed.

use std::{io, process, thread};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use super::terminal;
use crate::jail::os;

/// After SIGINT or SIGTERM the process exits as soon as `work` has returned; after a second one, at once.
pub fn put_off<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let listen = |kind| runtime.block_on(async { signal(kind) });
    os::end_on_signals_as_process_1(false);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let (working, mut returned) = oneshot::channel::<()>();
    let watch = async move {
        let mut status = None;
        loop {
            let number = tokio::select! {
                biased;
                _ = interrupt.recv() => libc::SIGINT,
                _ = terminate.recv() => libc::SIGTERM,
                _ = &mut returned => return status,
            };
            if status.replace(128 + number).is_some() {
                process::exit(128 + number);
            }
            terminal::say("stopping", "once the scratch files are removed; a second signal stops it now");
        }
    };
    let watcher = thread::spawn(move || runtime.block_on(watch));
    let done = work();
    drop(working);
    match watcher.join() {
        Ok(Some(status)) => process::exit(status),
        _ => Ok(done),
    }
}
