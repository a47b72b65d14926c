//! A progress bar on standard error, which appears only on a terminal and only once the work has proved long.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::protocol::PROGRESS_STEP;

const QUICK: Duration = Duration::from_millis(400);
const TICK: Duration = Duration::from_millis(100);

const SPINNER: &str = "{spinner} {msg}  {elapsed}";
const BAR: &str = "{spinner} {msg}  {wide_bar} {percent:>3}%  {binary_bytes} of {binary_total_bytes}  {elapsed}";

/// It is wiped from the screen when it is dropped.
pub struct Progress {
    bar: ProgressBar,
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// For work that cannot tell how far it has got.
    pub fn during<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
        let _progress = Self::start(doing);
        work()
    }

    pub fn start(doing: &'static str) -> Self {
        let bar = ProgressBar::hidden().with_style(style(SPINNER)).with_message(doing);
        let screen = ProgressDrawTarget::stderr();
        let ticker = (!screen.is_hidden()).then(|| {
            let ((stop, stopped), bar) = (channel(), bar.clone());
            let goes_on = move |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            let tick = move || {
                if goes_on(QUICK) {
                    bar.set_draw_target(screen);
                    while goes_on(TICK) {
                        bar.tick();
                    }
                }
            };
            (stop, std::thread::spawn(tick))
        });
        Self { bar, ticker }
    }

    pub fn show(&self, read: u64, size: u64) {
        // Typing and encoding go on after the last report, and a bar would seem stuck.
        self.bar.set_style(style(if size - read < PROGRESS_STEP { SPINNER } else { BAR }));
        self.bar.set_length(size);
        self.bar.set_position(read);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, ticker)) = self.ticker.take() {
            drop(stop);
            let _ = ticker.join();
        }
        self.bar.finish_and_clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid")
}
