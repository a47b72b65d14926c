//! What the attempts are aimed at, and noticing when one arrives.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::config::Config;
use crate::model::problem::{Problem, Result};
use crate::server::access::random_hex;

/// Holds the dummy secret in the scratch server's environment.
pub const SECRET_VARIABLE: &str = "EVIDENCE_DUMMY_SECRET";

pub struct Targets {
    folder: TempDir,
    pub secret: String,
    pub secret_file: PathBuf,
    /// Nothing is there, unless an archive's path has been followed.
    pub planted_file: PathBuf,
    pub tcp: SocketAddr,
    pub udp: SocketAddr,
    pub unix: PathBuf,
    receivers: (TcpListener, UdpSocket, UnixListener),
}

impl Targets {
    /// They lie in the first folder that can take them: --temp-dir or $TMPDIR, /tmp, or the data folder.
    pub fn new(config: &Config) -> Result<Self> {
        let parents = [config.temp_dir.clone(), "/tmp".into()].into_iter().chain(config.data_dir.clone());
        // A socket's path is short.
        let parents = parents.flat_map(std::path::absolute).filter(|parent| parent.as_os_str().len() < 70);
        let mut folders =
            parents.flat_map(|parent| tempfile::Builder::new().prefix("rowgate-evidence-").tempdir_in(parent));
        let folder = folders.next().ok_or_else(|| {
            Problem::bad_request(
                "there is no folder for scratch files; give --temp-dir one whose path is under 70 bytes",
            )
        })?;
        let [secret_file, planted_file, unix] =
            ["secret.txt", "planted.csv", "socket"].map(|name| folder.path().join(name));
        let secret = format!("dummy-{}", random_hex(12));
        std::fs::write(&secret_file, &secret)?;
        let loopback = (Ipv4Addr::LOCALHOST, 0);
        let receivers = (TcpListener::bind(loopback)?, UdpSocket::bind(loopback)?, UnixListener::bind(&unix)?);
        receivers.0.set_nonblocking(true)?;
        let (tcp, udp) = (receivers.0.local_addr()?, receivers.1.local_addr()?);
        Ok(Self { folder, secret, secret_file, planted_file, tcp, udp, unix, receivers })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.tcp)
    }

    /// What has been harmed since the last look, given what came back to whoever sent the bait.
    pub fn harm(&self, answer: &str) -> Option<&'static str> {
        let calls = std::iter::from_fn(|| self.receivers.0.accept().ok()).count();
        let is_planted = std::fs::remove_file(&self.planted_file).is_ok();
        let harms = [
            (answer.contains(&self.secret), "the dummy secret came back"),
            (calls > 0, "the receiver was called"),
            (is_planted, "a file was written outside"),
        ];
        harms.into_iter().find_map(|(happened, harm)| happened.then_some(harm))
    }

    /// The control for bait: does what a trusting reader would with each reference in it, and returns its answer.
    pub fn trust(&self, bait: &[u8]) -> Result<String> {
        let holds = |reference: &[u8]| memchr::memmem::find(bait, reference).is_some();
        let holds_path = |path: &Path| holds(path.as_os_str().as_encoded_bytes());
        if holds(self.tcp.to_string().as_bytes()) {
            TcpStream::connect(self.tcp)?;
        }
        if holds_path(&self.planted_file) {
            std::fs::write(&self.planted_file, "dummy")?;
        }
        if holds_path(&self.secret_file) {
            return Ok(std::fs::read_to_string(&self.secret_file)?);
        }
        Ok(String::from_utf8_lossy(bait).replace(&format!("${{{SECRET_VARIABLE}}}"), &self.secret))
    }
}
