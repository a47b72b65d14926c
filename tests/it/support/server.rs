//! Running `rowgate serve` on a loopback port of its own, and talking to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::http::{HeaderMap, Response};
use ureq::{Agent, AsSendBody, Body};

use super::{TIMEOUT, rowgate, wait_for};

pub const MULTIPART: (&str, &str) = ("content-type", "multipart/form-data; boundary=cut-here");

/// Killed when dropped.
pub struct Server {
    process: Child,
    pub address: SocketAddr,
    log: Arc<Mutex<String>>,
    /// Its data folder, unless it was given another.
    _data: TempDir,
}

impl Server {
    pub fn start(flags: &[&str]) -> Self {
        Self::try_start(rowgate(), flags).unwrap_or_else(|(status, log)| panic!("{status}: {log}"))
    }

    /// Fails with the exit status and the log of a server that would not start.
    pub fn try_start(mut rowgate: Command, flags: &[&str]) -> Result<Self, (ExitStatus, String)> {
        let data = tempfile::tempdir().unwrap();
        if rowgate.get_envs().all(|(name, _)| name != "ROWGATE_DATA_DIR") {
            rowgate.env("ROWGATE_DATA_DIR", data.path());
        }
        rowgate.arg("serve").env("ROWGATE_LISTEN", "127.0.0.1:0").args(flags).stderr(Stdio::piped());
        let mut process = rowgate.spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let log = Arc::new(Mutex::new(String::new()));
        let sink = log.clone();
        let record = move |line: &String| sink.lock().unwrap().extend([line, "\n"]);
        let address = lines.by_ref().inspect(&record).find_map(|line| {
            line.split_once("listening on http://").map(|(_, rest)| rest.split('"').next().unwrap().parse().unwrap())
        });
        let Some(address) = address else { return Err((process.wait().unwrap(), log.lock().unwrap().clone())) };
        std::thread::spawn(move || lines.for_each(|line| record(&line)));
        Ok(Self { process, address, log, _data: data })
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// The whole log, once it holds `words`.
    #[track_caller]
    pub fn log_with(&self, words: &str) -> String {
        wait_for(words, || Some(self.log.lock().unwrap().clone()).filter(|log| log.contains(words)))
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> ExitStatus {
        wait_for("the server's exit", || self.process.try_wait().unwrap())
    }

    pub fn get(&self, path: &str, headers: &[(&str, &str)]) -> Reply {
        let request = agent().get(format!("http://{}{path}", self.address));
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).call().unwrap().into()
    }

    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: impl AsSendBody) -> Reply {
        self.post_unread(path, headers, body).into()
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let request = ureq::http::Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        match method {
            "POST" | "PUT" | "PATCH" => agent().run(request.body(body).unwrap()),
            _ => agent().run(request.body(()).unwrap()),
        }
        .unwrap()
        .into()
    }

    /// For an answer too large to hold.
    pub fn post_unread(&self, path: &str, headers: &[(&str, &str)], body: impl AsSendBody) -> Response<Body> {
        let request = agent().post(format!("http://{}{path}", self.address));
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).send(body).unwrap()
    }

    /// Posts `content` as a raw body.
    pub fn ingest(&self, query: &str, content: impl AsRef<[u8]>) -> Reply {
        self.post(&format!("/v1/ingest?{query}"), &[], content.as_ref())
    }

    /// Posts `content` as the `file` part of a form.
    pub fn ingest_form(&self, filename: &str, content: impl AsRef<[u8]>) -> Reply {
        self.post("/v1/ingest", &[MULTIPART], &multipart(&[("file", filename, content.as_ref())])[..])
    }

    /// Sends bytes as they are, for requests that a client library would not make.
    pub fn open(&self, request: impl AsRef<[u8]>) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.write_all(request.as_ref()).unwrap();
        stream
    }

    /// Sends an upload that announces `length` bytes, and leaves the answer unread.
    pub fn begin_ingest(&self, query: &str, length: usize, content: &str) -> TcpStream {
        self.open(format!(
            "POST /v1/ingest?{query} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{content}"
        ))
    }

    #[track_caller]
    pub fn assert_serves(&self) {
        assert_eq!(self.ingest("", "n\n1\n").rows(), json!([{"n": 1}]));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn agent() -> Agent {
    let config = Agent::config_builder().proxy(None).http_status_as_error(false);
    config.timeout_global(Some(TIMEOUT * 5)).build().into()
}

/// The body that goes with [`MULTIPART`]. Each part is a name, a file name and content.
pub fn multipart(parts: &[(&str, &str, &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    for (name, filename, content) in parts {
        let head = format!("Content-Disposition: form-data; name=\"{name}\"; filename=\"{filename}\"");
        body.extend([b"--cut-here\r\n", head.as_bytes(), b"\r\n\r\n", content, b"\r\n"].concat());
    }
    body.extend(b"--cut-here--\r\n");
    body
}

/// The status of the next answer on a stream from [`Server::open`].
#[track_caller]
pub fn status_on(mut stream: &TcpStream) -> u16 {
    let mut start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut start).unwrap();
    String::from_utf8_lossy(&start[9..]).parse().unwrap()
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl From<Response<Body>> for Reply {
    fn from(response: Response<Body>) -> Self {
        let (head, mut body) = response.into_parts();
        Self { status: head.status.as_u16(), headers: head.headers, body: body.with_config().read_to_vec().unwrap() }
    }
}

impl Reply {
    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn rows(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        self.json()["rows"].take()
    }

    /// Asserts that this is a problem document whose detail says `cause`.
    #[track_caller]
    pub fn assert_refused(&self, status: u16, code: &str, cause: &str) -> Value {
        let problem = self.json();
        assert_eq!((self.status, problem["code"].as_str()), (status, Some(code)), "{:.600}", self.text());
        assert_eq!((self.header("content-type"), &problem["status"]), ("application/problem+json", &json!(status)));
        assert!(problem["detail"].as_str().unwrap().contains(cause), "no {cause:?} in {problem}");
        problem
    }

    /// Asserts that the refusal names `limit`, and the setting that raises it.
    #[track_caller]
    pub fn assert_over(&self, limit: &str, setting: &str) {
        assert_eq!(self.assert_refused(422, "limit_exceeded", setting)["limit"], limit);
    }
}
