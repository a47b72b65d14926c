//! `rowgate serve`.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::{ArgMatches, Command};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, UnixStream};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::progress::Progress;
use super::{Failure, arguments};
use crate::config::{BlobPlace, Config, Group, Role};
use crate::gateway::workers::Workers;
use crate::jail::os;
use crate::model::problem::{Cause, Code, Problem};
use crate::model::walls::Weakness;
use crate::protocol::spawn::{Preload, Setup};
use crate::server::node::Node;
use crate::server::reach::Reach;
use crate::server::store::{Location, Store};
use crate::server::{http, jobs};

/// For cancelled work to put its jobs back.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);
/// Shorter than any poll, which would otherwise keep the threads of a burst alive by turns.
const IDLE_THREAD_TIME: Duration = Duration::from_millis(200);
const STORE_TIMEOUT: Duration = Duration::from_secs(10);

pub fn command() -> Command {
    Command::new("serve")
        .about("Take uploads over HTTP")
        .after_help(
            "Each flag is also a variable (ROWGATE_MAX_UPLOAD) and a key in the config file (max_upload).\n\n\
             Example:\n  rowgate serve\n  # then open http://127.0.0.1:8080, or in another terminal:\n  \
             curl --data-binary @orders.csv http://127.0.0.1:8080/v1/ingest",
        )
        .args(arguments::settings(&Group::ALL))
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let config = arguments::config(matches)?;
    let location = Location::of(&config)?;
    let reach = Reach::of(&config)?;
    let spool = config.spool_dir();
    tempfile::tempfile_in(&spool).map_err(|error| {
        Failure::usage(format_args!("cannot hold uploads in {}: {error}; set --temp-dir", spool.display()))
    })?;
    raise_descriptor_limit();
    os::keep_heap_small();
    let setup = Setup { keeps_spares: true, ..config.spawner_setup().preloading(Preload::Added) };
    let workers = Progress::during("compiling parsers", || Workers::start(&setup))?;
    let log = tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    if config.json_log {
        log.json().flatten_event(true).init()
    } else {
        log.init()
    }
    let walls = workers.check_jail()?;
    let listener = listen(config.listen).map_err(|error| {
        Problem::internal(format_args!("cannot listen on {}: {error}; choose another with --listen", config.listen))
    })?;
    for (what, folder) in reach.misplaced(&config) {
        tracing::warn!("the {what} is inside the {folder}, where the gateway may write; keep them apart");
    }
    // Counting them reads files that are about to be out of reach.
    let cores = std::thread::available_parallelism().map_or(2, usize::from);
    // Last, and before any thread: Landlock binds only its caller and those that it starts.
    let own = reach.confine(config.walls().landlock, config.walls().seccomp)?;
    let [landlock, seccomp] = [own.landlock.is_some(), own.seccomp].map(|is_up| if is_up { "" } else { "NO " });
    tracing::info!("walls: {walls}; around the gateway, {landlock}Landlock and {seccomp}seccomp");
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cores)
        .thread_keep_alive(IDLE_THREAD_TIME)
        .enable_all()
        .build()
        .map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => Problem::from(Cause::NoProcess),
            _ => error.into(),
        })?;
    let served = runtime.block_on(serve(config, workers, listener, location));
    // Work that is stuck, such as a write to a store that has hung, is not waited for again.
    runtime.shutdown_timeout(SHUTDOWN_GRACE);
    served
}

fn listen(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    let listener = std::net::TcpListener::bind(address)?;
    // The usual backlog of 128 would drop a burst of connections that could be answered.
    rustix::net::listen(&listener, 4096)?;
    listener.set_nonblocking(true).map(|()| listener)
}

async fn serve(
    config: Config,
    workers: Workers,
    listener: std::net::TcpListener,
    location: Location,
) -> Result<(), Failure> {
    let lifeline = workers.lifeline()?;
    lifeline.set_nonblocking(true)?;
    let mut lifeline = UnixStream::from_std(lifeline)?;
    os::end_on_signals_as_process_1(false);
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let hang_up = signal(SignalKind::hangup())?;
    let listener = TcpListener::from_std(listener)?;
    let store = tokio::select! {
        store = open_store(&location, &config) => store?,
        _ = terminate.recv() => return Ok(()),
        _ = interrupt.recv() => return Ok(()),
    };
    for key in store.keys().await?.iter().filter(|key| key.is_live() && key.budget.may_ignore_active) {
        let cause = format_args!("key {} may use active=ignore and is not revoked", key.id);
        config.require(Weakness::ActiveIgnore, Some(&key.project), cause).map_err(Failure::Usage)?;
    }
    let _presence = store.take_over().await?;

    tracing::info!("formats: {}", workers.current().catalog.format_names());
    if !cfg!(target_os = "linux") {
        tracing::warn!("off Linux only wasm and the process boundary confine a parser");
    }
    tracing::info!("access: {}", access(&config, &store).await?);
    tracing::info!("listening on http://{}", listener.local_addr()?);
    let node = Node::new(config, Arc::new(workers), store);
    tokio::spawn(reload_on(hang_up, node.workers.clone()));
    tokio::spawn(jobs::run_maintenance(node.clone()));
    if node.config.role != Role::Api {
        tokio::spawn(jobs::run(node.clone()));
    }
    tokio::spawn(http::serve(listener, node.clone()));

    let mut told_to_stop = async || {
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
            _ = lifeline.read_u8() => Err(Problem::internal("the launcher died, so no worker can be started")),
        }
    };
    let ended = told_to_stop().await;
    node.draining.cancel();
    node.tasks.close();
    if ended.is_ok() {
        tracing::info!("stopping once the work under way has finished; a second signal stops it now");
        tokio::select! {
            _ = tokio::time::timeout(node.config.timeouts.drain, node.tasks.wait()) => {}
            _ = told_to_stop() => {}
        }
    }
    // Jobs that are still running go back to the queue.
    node.stopping.cancel();
    let _ = tokio::time::timeout(SHUTDOWN_GRACE, node.tasks.wait()).await;
    Ok(ended?)
}

/// A store that starts together with this process is given a moment.
async fn open_store(location: &Location, config: &Config) -> Result<Store, Problem> {
    if config.stores.database.is_some() && config.stores.blobs == BlobPlace::Embedded {
        tracing::warn!(
            "blobs are in the data folder, so every node must have the same one; across machines set --blobs"
        );
    }
    let deadline = Instant::now() + STORE_TIMEOUT;
    loop {
        let opened = async {
            let store = Store::open(location, config).await?;
            store.check().await.map(|()| store)
        };
        match opened.await {
            Err(problem) if problem.code() == Code::Busy && Instant::now() < deadline => {}
            opened => return opened,
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

async fn access(config: &Config, store: &Store) -> Result<&'static str, Problem> {
    Ok(match (store.has_had_keys().await?, http::may_go_without_keys(config)) {
        (true, _) => "by key",
        (false, true) => "no key is needed from this machine, until `rowgate key create` makes the first",
        (false, false) => "by key, and there is none yet; make one with `rowgate key create --project NAME`",
    })
}

/// Reads the parsers' folder, and the config file's `[[parser]]` entries, again at each signal.
async fn reload_on(mut signal: Signal, workers: Arc<Workers>) {
    while signal.recv().await.is_some() {
        let workers = workers.clone();
        let reload = move || match workers.reload() {
            Ok(()) => tracing::info!("reloaded; formats: {}", workers.current().catalog.format_names()),
            Err(problem) => tracing::error!("not reloaded, so the old parsers stay in force: {}", problem.detail()),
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
