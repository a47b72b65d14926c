//! The second wall, tried by native code in a real worker. Every target is the test's own.
#![cfg(target_os = "linux")]

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;

use rustix::io::{FdFlags, fcntl_setfd};
use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "DUMMY_SECRET";
const NO_WALLS: &[&str] = &["rlimits", "landlock", "seccomp", "launcher"];

fn probe(probe: &Value, without: &[&str]) -> Value {
    let mut command = rowgate();
    command.env(SECRET, "dummy").env("ROWGATE_MAX_MEMORY", "1MiB").args(["__probe", &probe.to_string()]);
    let output = command.args(without.iter().flat_map(|wall| ["--without", wall])).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[test]
fn what_succeeds_unjailed_is_fatal_in_the_jail() {
    let folder = tempfile::tempdir().unwrap();
    let (file, socket) = (folder.path().join("file"), folder.path().join("socket"));
    fs::write(&file, "dummy").unwrap();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let _unix = UnixListener::bind(&socket).unwrap();
    for attempt in [
        json!({"ReadFile": file}),
        json!({"ConnectTcp": tcp.local_addr().unwrap()}),
        json!({"SendUdp": udp.local_addr().unwrap()}),
        json!({"ConnectUnix": socket}),
        json!({"RunProgram": env!("CARGO_BIN_EXE_rowgate")}),
        json!({"Signal": "GATEWAY"}),
        json!({"ReadVariableOf": ["GATEWAY", SECRET]}),
        json!({"Map": "Executable"}),
        json!({"Map": "Shared"}),
        json!({"Map": "Stack"}),
        json!({"Map": "ReadOnly"}),
        json!({"Map": "Sealed"}),
    ] {
        assert_eq!(probe(&attempt, NO_WALLS), "reached", "{attempt}");
        assert_eq!(probe(&attempt, &[]), json!({"killed_by": libc::SIGSYS}), "{attempt}");
    }
    assert_eq!(probe(&json!({"Map": "Plain"}), &[]), "reached");
    assert_eq!(probe(&json!("ReadOwnVariables"), &[]), "absent");
}

#[test]
fn landlock_alone_keeps_files_programs_and_secrets_out_of_reach() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for attempt in [
        json!({"ReadFile": file.path()}),
        json!({"RunProgram": env!("CARGO_BIN_EXE_rowgate")}),
        json!({"ReadVariableOf": ["GATEWAY", SECRET]}),
    ] {
        assert_eq!(probe(&attempt, &["seccomp", "rlimits", "launcher"]), json!({"errno": libc::EACCES}), "{attempt}");
    }
}

#[test]
fn the_launcher_and_the_fork_server_have_walls_of_their_own() {
    let (file, tcp) = (tempfile::NamedTempFile::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    // A worker with no jail has just what it inherits from them.
    for (attempt, errno) in [
        (json!({"ReadFile": file.path()}), libc::EACCES),
        (json!({"ConnectTcp": tcp.local_addr().unwrap()}), libc::EPERM),
        (json!({"RunProgram": env!("CARGO_BIN_EXE_rowgate")}), libc::EPERM),
    ] {
        assert_eq!(probe(&attempt, &NO_WALLS[..3]), json!({"errno": errno}), "{attempt}");
    }
    let server = Server::start(&[]);
    for process in Process::descendants(server.id()).into_iter().chain(Process::of(server.id())) {
        assert_eq!(process.status("Seccomp").unwrap_or("2".into()), "2");
    }
}

#[test]
fn a_reload_follows_a_link_that_has_been_turned_to_a_new_folder() {
    let (folder, [old, new]) = (tempfile::tempdir().unwrap(), ["old", "new"].map(|name| Parsers::with(&[(name, "")])));
    let link = folder.path().join("parsers");
    let point_at =
        |parsers: &Parsers| std::os::unix::fs::symlink(parsers.flag().split_once('=').unwrap().1, &link).unwrap();
    point_at(&old);
    let server = Server::start(&["--parsers", link.to_str().unwrap()]);
    fs::remove_file(&link).unwrap();
    point_at(&new);
    Process::of(server.id()).unwrap().signal(rustix::process::Signal::HUP);
    assert!(server.log_with("reloaded").contains(", new,"));
}

#[test]
fn a_worker_at_work_holds_only_its_socket_and_a_read_only_upload() {
    let parsers = Parsers::with(&[("spin", &code::for_ever(""))]);
    // A descriptor that the server inherits, as from a careless supervisor.
    let inherited = tempfile::tempfile().unwrap();
    fcntl_setfd(&inherited, FdFlags::empty()).unwrap();
    // A small upload is held in memory, and a large one on disk.
    for content in ["text".into(), "text".repeat(100_000)] {
        let mut command = rowgate();
        command.env(SECRET, "dummy");
        let server = Server::try_start(command, &[&parsers.flag(), "--fuel-base=10T"]).unwrap();
        let _client = server.begin_ingest("format=spin", content.len(), &content);
        let worker = wait_for("the module to run", || {
            let is_worker = |process: &Process| process.status("Name").as_deref() == Some("rowgate-worker");
            Process::descendants(server.id()).into_iter().find(|process| is_worker(process) && process.is_busy())
        });

        assert!(Process::of(server.id()).unwrap().read("environ").contains(SECRET));
        // The kernel gives root the entries of a process that may leave no core.
        assert_eq!(worker.path("environ").metadata().unwrap().uid(), 0);
        let Some(targets) = worker.descriptors() else { return };
        assert_eq!(worker.read("environ"), "");
        assert_eq!((targets.len(), &targets[..3]), (5, &["/dev/null"; 3].map(String::from)[..]), "{targets:?}");
        assert!(targets[3].starts_with("socket:") && targets[4].ends_with("(deleted)"), "{targets:?}");
        let flags = worker.read("fdinfo/4");
        let flags = flags.lines().find_map(|line| line.strip_prefix("flags:")).unwrap();
        assert_eq!(i32::from_str_radix(flags.trim(), 8).unwrap() & libc::O_ACCMODE, libc::O_RDONLY);

        for (key, value) in [("NoNewPrivs", "1"), ("Seccomp", "2"), ("Threads", "1"), ("CapPrm", "0000000000000000")] {
            assert_eq!(worker.status(key).unwrap(), value, "{key}");
        }
        let limits = worker.read("limits");
        for (name, most) in [
            ("Max file size", 0),
            ("Max core file size", 0),
            ("Max processes", 0),
            ("Max open files", 5),
            ("Max data size", 2_u64 << 30),
            ("Max address space", 8 << 30),
        ] {
            let line = limits.lines().find_map(|line| line.strip_prefix(name)).unwrap();
            assert_eq!(line.split_whitespace().nth(1).unwrap(), most.to_string(), "{name}");
        }
    }
}
