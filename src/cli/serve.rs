//! `rowgate serve`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgMatches, Command};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, UnixStream};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::{Failure, arguments};
use crate::config::{Config, Group};
use crate::http::{self, Service};
use crate::problem::Problem;
use crate::worker::{Setup, Workers};

pub fn command() -> Command {
    Command::new("serve")
        .about("Take uploads over HTTP")
        .after_help("Example:\n  rowgate serve &\n  curl --data-binary @orders.csv http://127.0.0.1:8080/v1/ingest")
        .args(arguments::settings(&[Group::Server, Group::Folders, Group::Limits]))
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let config = arguments::config(matches)?;
    if !config.listen.ip().is_loopback() {
        return Err(Failure::usage(format_args!(
            "cannot listen on {}: the server asks for no key, so it listens only on loopback, such as 127.0.0.1:8080",
            config.listen
        )));
    }
    tempfile::tempfile_in(&config.temp_dir).map_err(|error| {
        Failure::usage(format_args!("cannot hold uploads in {}: {error}; set --temp-dir", config.temp_dir.display()))
    })?;
    raise_descriptor_limit();
    let workers = Workers::start(&Setup { load_all: true, keeps_spares: true, ..Setup::new(&config) })?;
    let log = tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    if config.json_log {
        log.json().flatten_event(true).init()
    } else {
        log.init()
    }
    tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(serve(config, workers))
}

async fn serve(config: Config, workers: Workers) -> Result<(), Failure> {
    let walls = workers.check_jail()?;
    let lifeline = workers.lifeline()?;
    lifeline.set_nonblocking(true)?;
    let mut lifeline = UnixStream::from_std(lifeline)?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let hang_up = signal(SignalKind::hangup())?;
    let listener = TcpListener::bind(config.listen).await.map_err(|error| {
        Problem::internal(format_args!("cannot listen on {}: {error}; choose another with --listen", config.listen))
    })?;

    tracing::info!("formats: {}", workers.current().catalog.format_names());
    tracing::info!("walls: {walls}");
    if !cfg!(target_os = "linux") {
        tracing::warn!("off Linux only wasm and the process boundary confine a parser");
    }
    tracing::info!("listening on http://{}", listener.local_addr()?);
    let stop = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("stopping once the requests under way have been answered");
    };
    let workers = Arc::new(workers);
    tokio::spawn(reload_on(hang_up, workers.clone(), config.file.clone()));
    tokio::select! {
        () = http::serve(listener, Service::new(config, workers), stop) => Ok(()),
        _ = lifeline.read_u8() => Err(Problem::internal("the launcher died, so no worker can be started").into()),
    }
}

/// Reads the parsers' folder, and the config file's `[[parser]]` entries, again at each signal.
async fn reload_on(mut signal: Signal, workers: Arc<Workers>, file: Option<PathBuf>) {
    while signal.recv().await.is_some() {
        let (workers, file) = (workers.clone(), file.clone());
        let reload = move || {
            let config = Config::load(file.as_deref(), |_| None).map_err(Problem::internal);
            match config.and_then(|config| workers.reload(config.parser_rules)) {
                Ok(()) => tracing::info!("reloaded; formats: {}", workers.current().catalog.format_names()),
                Err(problem) => tracing::error!("not reloaded, so the old parsers stay in force: {}", problem.detail),
            }
        };
        let _ = tokio::task::spawn_blocking(reload).await;
    }
}

/// Each request holds a few descriptors, and the usual soft limit of 1,024 is there for programs that use `select`.
fn raise_descriptor_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(65_536);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}
