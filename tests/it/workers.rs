//! The gateway outlives whatever befalls a worker or the fork server, and leaves no process behind.
#![cfg(target_os = "linux")]

use std::os::unix::net::UnixStream;

use rowgate::protocol::{self, Message};
use rustix::io::Errno;
use rustix::net::SendFlags;
use rustix::process::Signal;

use crate::support::*;

/// A server whose `stall` parser reads a file of four bytes, such as [`spare_worker`] sends, and spins on any other.
fn stalling_server(flags: &[&str]) -> (Server, Process, Parsers) {
    let body = format!(
        "(if (i64.ne (call $input_size) (i64.const 4)) (then {})) {} {}",
        code::for_ever(""),
        code::table("stall"),
        code::row(b"1")
    );
    let parsers = Parsers::with(&[("stall", &body)]);
    let server = Server::start(&[&[&parsers.flag(), "--fuel-base=10T", "--workers=1"], flags].concat());
    let worker = spare_worker(&server, "format=stall");
    (server, worker, parsers)
}

fn wait_until_busy(worker: &Process) {
    wait_for("the module to run", || worker.is_busy().then_some(()));
}

/// The answer to a job during which `mishap` happens.
fn interrupted(server: &Server, worker: &Process, mishap: impl FnOnce()) -> Reply {
    std::thread::scope(|scope| {
        let client = scope.spawn(|| server.ingest("format=stall", "spin!"));
        wait_until_busy(worker);
        mishap();
        client.join().unwrap()
    })
}

#[test]
fn a_worker_killed_at_work_fails_only_its_own_job() {
    let (server, worker, _parsers) = stalling_server(&[]);
    interrupted(&server, &worker, || worker.kill()).assert_refused(422, "parser_failed", "SIGKILL");
    server.assert_serves();
}

#[test]
fn a_job_whose_worker_is_killed_from_outside_is_tried_again() {
    let server = Server::start(&["--workers=1"]);
    let (local, worker) = (server.without_credential(), spare_worker(&server, ""));
    worker.stop();
    let job = local.submit("", ORDERS_CSV);
    // The next spare is forked once this one has its job.
    wait_for("the job to start", || (Process::descendants(server.id()).len() == 4).then_some(()));
    worker.kill();
    assert_eq!((local.rows_of(&job), local.ended(&job)["attempts"].take()), (orders_rows(), 2.into()));
}

#[test]
fn requests_are_answered_while_a_fork_server_is_replaced() {
    let server = Server::start(&[]);
    let launcher = Process::find(server.id(), "rowgate-launch", |_| true);
    launcher.stop();
    Process::find(server.id(), "rowgate-forks", |_| true).kill();
    let waiting = server.begin_ingest("", ORDERS_CSV.len(), ORDERS_CSV);
    server.log_with("starting another");
    assert_eq!(server.get("/v1/formats", &[]).status, 200);
    launcher.signal(Signal::CONT);
    assert_eq!(status_on(&waiting), 200);
}

#[test]
fn a_spare_that_died_is_passed_over() {
    let server = Server::start(&[]);
    spare_worker(&server, "").kill();
    server.assert_serves();
}

#[test]
fn a_worker_that_hangs_is_killed_at_the_deadline() {
    let server = Server::start(&["--max-time=2s"]);
    let worker = spare_worker(&server, "");
    worker.stop();
    server.ingest("", ORDERS_CSV).assert_over("time", "--max-time");
    worker.wait_for_end();
    server.assert_serves();
}

#[test]
fn a_worker_is_killed_when_its_client_leaves() {
    let (server, worker, _parsers) = stalling_server(&["--max-time=1h"]);
    let client = server.begin_ingest("format=stall", 5, "spin!");
    wait_until_busy(&worker);
    drop(client);
    worker.wait_for_end();
    server.assert_serves();
}

#[test]
fn a_killed_fork_server_takes_its_workers_along_and_is_replaced() {
    let (server, worker, _parsers) = stalling_server(&[]);
    let forks = Process::find(server.id(), "rowgate-forks", |_| true);
    interrupted(&server, &worker, || forks.kill()).assert_refused(500, "internal", "send the file again");
    worker.wait_for_end();
    server.assert_serves();
}

#[test]
fn the_service_exits_when_its_launcher_dies() {
    let mut server = Server::start(&[]);
    Process::find(server.id(), "rowgate-launch", |_| true).kill();
    assert_eq!(server.exit_status().code(), Some(3));
    server.log_with("the launcher died");
}

#[test]
fn no_process_outlives_a_killed_server() {
    let (server, worker, _parsers) = stalling_server(&[]);
    let _client = server.begin_ingest("format=stall", 5, "spin!");
    wait_until_busy(&worker);
    let family = Process::descendants(server.id());
    assert!(family.len() >= 3, "a launcher, a fork server and a worker");
    drop(server);
    family.iter().for_each(Process::wait_for_end);
}

#[test]
fn a_server_told_to_stop_answers_the_job_under_way() {
    let mut server = Server::start(&[]);
    let worker = spare_worker(&server, "");
    worker.stop();
    let client = server.begin_ingest("", ORDERS_CSV.len(), ORDERS_CSV);
    // The next spare is forked once this one has its job.
    wait_for("the job to start", || (Process::descendants(server.id()).len() == 4).then_some(()));
    Process::of(server.id()).unwrap().signal(Signal::TERM);
    server.log_with("stopping");
    worker.signal(Signal::CONT);
    assert_eq!((status_on(&client), server.exit_status().code()), (200, Some(0)));
}

/// Stops the next worker, and has `speak` use its socket in its place. `None` where the system forbids that.
fn answer_with(query: &str, flags: &[&str], speak: impl FnOnce(&UnixStream)) -> Option<Reply> {
    let server = Server::start(flags);
    let worker = spare_worker(&server, "");
    worker.stop();
    let socket = match worker.copy_descriptor(3) {
        Err(Errno::PERM | Errno::NOSYS) => {
            skipped("pidfd_getfd is not allowed here");
            return None;
        }
        socket => socket.unwrap().into(),
    };
    speak(&socket);
    let reply = server.ingest(query, ORDERS_CSV);
    worker.wait_for_end();
    server.assert_serves();
    Some(reply)
}

/// Each kind of violation has a unit test beside its check.
#[test]
fn a_worker_that_breaks_the_protocol_is_killed_and_not_believed() {
    let speak = |socket: &UnixStream| (0..2).for_each(|_| protocol::write_json(socket, &Message::Discard).unwrap());
    if let Some(reply) = answer_with("", &[], speak) {
        reply.assert_refused(422, "parser_failed", "out of turn");
    }
}

#[test]
fn an_urgent_byte_does_not_lift_the_deadline() {
    // It makes the socket poll as readable while a read would block. A kernel built without it refuses to send it.
    let speak = |socket: &UnixStream| {
        assert!(matches!(rustix::net::send(socket, b"!", SendFlags::OOB), Ok(1) | Err(Errno::OPNOTSUPP)))
    };
    if let Some(reply) = answer_with("", &["--max-time=2s"], speak) {
        reply.assert_over("time", "--max-time");
    }
}
