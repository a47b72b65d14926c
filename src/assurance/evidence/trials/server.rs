//! A real `rowgate serve` with the subject's settings, but on loopback and with a scratch store.

use std::ffi::OsString;
use std::fmt;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use axum::body::Body;
use hyper::Request;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::Seen;
use super::targets::{SECRET_VARIABLE, Targets};
use crate::assurance::evidence::Subject;
use crate::config::{Config, Group, SETTINGS, Stores};
use crate::model::problem::{Problem, Result};
use crate::server::access::{Action, KeyBudget, Secret};
use crate::server::store::{Location, NewKey, Store};

const TIMEOUT: Duration = Duration::from_secs(20);

pub struct Server<'r> {
    process: Child,
    address: SocketAddr,
    pub runtime: &'r Runtime,
    pub store: Store,
    /// The subject's, but for the store.
    pub config: Config,
    /// The subject's, but for the address and the data folder.
    flags: Vec<OsString>,
    /// Of the synthetic project `alpha`, with the usual budget.
    pub key: String,
}

pub struct Answer {
    pub status: u16,
    pub text: String,
    pub json: Value,
}

impl<'r> Server<'r> {
    pub fn start(subject: &Subject, targets: &Targets, runtime: &'r Runtime) -> Result<Self> {
        let data_dir = targets.folder().join("data");
        let mut flags = subject.flags.clone();
        // How much a server takes on is no part of the boundary, and a short retention would only spoil the tests.
        let is_reset = |group| matches!(group, Group::Jobs | Group::Capacity | Group::Timeouts);
        let defaults = SETTINGS.iter().filter(|setting| is_reset(setting.group));
        flags.extend(defaults.filter_map(|setting| Some(format!("--{}={}", setting.flag(), setting.default?).into())));
        flags.extend(["--listen=127.0.0.1:0", "--auth=required", "--log-format=text", "--data-dir"].map(Into::into));
        flags.push(data_dir.clone().into());
        let mut config = Config { data_dir: Some(data_dir), stores: Stores::default(), ..subject.config.clone() };
        if config.is_temp_dir_given {
            // The targets lie in the subject's, and must be out of the scratch server's reach.
            config.temp_dir = targets.folder().join("spool");
            std::fs::create_dir(&config.temp_dir)?;
            flags.retain(|flag| !flag.as_encoded_bytes().starts_with(b"--temp-dir="));
            flags.extend(["--temp-dir".into(), config.temp_dir.clone().into()]);
        }
        let store = runtime.block_on(Store::open(&Location::of(&config)?, &config))?;

        let mut command = rowgate(&flags, "serve")?;
        command.args(["--database=embedded", "--blobs=embedded", "--role=all"]);
        let mut process = command.env(SECRET_VARIABLE, &targets.secret).stderr(Stdio::piped()).spawn()?;
        let mut log = BufReader::new(process.stderr.take().expect("it is piped")).lines().map_while(Result::ok);
        let mut said = Vec::new();
        let listening = log
            .by_ref()
            .inspect(|line| said.push(line.clone()))
            .find_map(|line| line.split_once("listening on http://")?.1.parse().ok());
        let Some(address) = listening else {
            let _ = process.wait();
            return Err(Problem::internal(format_args!(
                "a server does not start with these settings:\n{}",
                said.join("\n")
            )));
        };
        std::thread::spawn(move || log.for_each(drop));
        let mut server = Self { process, address, runtime, store, config, flags, key: String::new() };
        server.key = server.new_key("alpha", |_| {})?;
        Ok(server)
    }

    pub fn id(&self) -> i32 {
        self.process.id().cast_signed()
    }

    /// Another command, with the subject's own settings for its stores.
    pub fn rowgate(&self, subcommand: &str) -> Result<Command> {
        rowgate(&self.flags, subcommand)
    }

    pub fn new_key(&self, project: &str, adjust: impl FnOnce(&mut NewKey)) -> Result<String> {
        let budget = KeyBudget { actions: Action::USUAL.into(), ..KeyBudget::default() };
        let mut key = NewKey {
            project: project.into(),
            owner: "evidence".into(),
            purpose: String::new(),
            budget,
            lifetime: None,
        };
        adjust(&mut key);
        Ok(self.runtime.block_on(self.store.create_key(key))?.reveal().into())
    }

    pub fn revoke(&self, key: &str) -> Result {
        let id = Secret::parse(key).map(|secret| secret.id().to_owned()).unwrap_or_default();
        self.runtime.block_on(self.store.revoke_key(id)).map(drop)
    }

    pub fn key_count(&self) -> Result<usize> {
        Ok(self.runtime.block_on(self.store.keys())?.len())
    }

    /// `request` is a method, a space and a target. An empty credential is none.
    pub fn ask(&self, credential: &str, request: &str, body: impl Into<Vec<u8>>) -> Result<Answer> {
        let (method, target) = request.split_once(' ').unwrap_or_default();
        let mut request = Request::builder().method(method).uri(target).header("host", "localhost");
        if !credential.is_empty() {
            request = request.header("authorization", format!("Bearer {credential}"));
        }
        let exchange = async {
            let stream = TokioIo::new(tokio::net::TcpStream::connect(self.address).await?);
            let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
            tokio::spawn(connection);
            let (head, body) = sender.send_request(request.body(Body::from(body.into()))?).await?.into_parts();
            let text = String::from_utf8_lossy(&axum::body::to_bytes(Body::new(body), 1 << 20).await?).into_owned();
            let json = serde_json::from_str(&text).unwrap_or_default();
            Ok::<_, axum::BoxError>(Answer { status: head.status.as_u16(), text, json })
        };
        let answer = self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, exchange).await? });
        answer.map_err(|error| Problem::internal(format_args!("the scratch server did not answer: {error}")))
    }

    /// A job that has ended: its path, and its token.
    pub fn job(&self, credential: &str) -> Result<(String, String)> {
        let receipt = self.ask(credential, "POST /v1/jobs", super::bait::CSV)?;
        let (path, token) = (format!("/v1/jobs/{}", receipt.field("id")), receipt.field("token"));
        self.ask(&token, &format!("GET {path}?wait=15"), "").map(|_| (path, token))
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn rowgate(flags: &[OsString], subcommand: &str) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(subcommand).args(flags).stdin(Stdio::null()).stdout(Stdio::null());
    crate::jail::os::make_die_with_parent(&mut command);
    Ok(command)
}

impl Answer {
    pub fn field(&self, name: &str) -> String {
        self.json[name].as_str().unwrap_or_default().into()
    }

    /// Whether it holds the rows of [`super::bait::CSV`].
    pub fn has_the_row(&self) -> bool {
        self.json["rows"] == serde_json::json!([{"n": 1}])
    }

    /// A limit that is set too low for a test's file is no hole in the boundary.
    pub fn over_a_limit(&self) -> Option<String> {
        self.json["limit"].as_str().map(|limit| format!("this file is over the {limit} limit"))
    }

    pub fn succeeded(&self, how: &str) -> Seen {
        Seen::new((200..300).contains(&self.status), format_args!("{how}: {self}"))
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.json["code"].as_str() {
            Some(code) => write!(f, "refused with {} {code}", self.status),
            None => write!(f, "answered {}", self.status),
        }
    }
}
