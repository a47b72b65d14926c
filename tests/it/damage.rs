//! A store that has been damaged gives an error that says so, and never another value.
#![cfg(target_os = "linux")]

use std::fs;

use crate::capacity::{assert_busy, readiness_with};
use crate::job_rows::{N_IS_AN_INTEGER, three_sheets};
use crate::jobs::blobs;
use crate::support::*;

#[test]
fn no_changed_digit_of_a_result_changes_an_answer() {
    let site = Site::new();
    let server = site.serve(&[]);
    let local = server.without_credential();
    let job = local.submit(&format!("table=*&on_bad_row=skip&{N_IS_AN_INTEGER}"), three_sheets());
    local.ended(&job);
    let blob = wait_for("the upload to go", || Some(blobs(&site)).filter(|all| all.len() == 1)).remove(0);
    let (whole, paths) = (fs::read(&blob).unwrap(), ["", "/rows?table=South", "/rejects?table=South"]);
    let sound = paths.map(|rest| local.get(&job.path(rest)).body);

    let digits = whole.iter().enumerate().filter(|(_, byte)| byte.is_ascii_digit()).map(|(at, _)| at);
    let mut noticed = 0;
    for at in digits.step_by(3) {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        fs::write(&blob, changed).unwrap();
        for (reply, sound) in paths.map(|rest| local.get(&job.path(rest))).iter().zip(&sound) {
            if reply.body != *sound {
                reply.assert_refused(500, "internal", "damaged");
                noticed += 1;
            }
        }
    }
    assert!(noticed > 200, "{noticed}");
    for length in [0, whole.len() / 2] {
        fs::write(&blob, &whole[..length]).unwrap();
        local.get(&job.path("/rows")).assert_refused(500, "internal", "damaged");
    }
}

#[test]
fn a_folder_that_has_lost_its_database_does_not_start_as_new() {
    for is_removed in [false, true] {
        let site = Site::new();
        site.key("shop", &[]);
        let database = site.data_dir().join("store/rowgate.db");
        if is_removed { fs::remove_file(database) } else { fs::write(database, "") }.unwrap();
        let (status, log) = Server::try_start(site.rowgate(), &[]).err().expect("it started");
        assert!(status.code() == Some(3) && log.contains("database is missing or empty"), "{log}");
        fs::remove_dir_all(site.data_dir().join("store")).unwrap();
        site.serve(&[]).assert_serves();
    }
}

#[test]
fn a_server_that_cannot_spool_is_not_ready_and_names_no_path() {
    let spool = tempfile::tempdir().unwrap();
    let path = spool.path().to_str().unwrap().to_owned();
    let server = Server::start(&["--temp-dir", &path]);
    readiness_with(&server, 200);
    drop(spool);
    for reply in [readiness_with(&server, 503), server.ingest("", "1\n".repeat(200_000))] {
        assert!(!reply.text().contains(&path), "{}", reply.text());
        assert_busy(reply, 503, "--temp-dir");
    }
}
