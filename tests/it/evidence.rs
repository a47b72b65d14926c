//! `rowgate evidence`, and the gateway's own confinement. Every target is the test's own.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

const FAR_OFF: &str = "2200-01-01";

/// What one run printed and wrote.
struct Run {
    status: i32,
    printed: String,
    json: Value,
    html: String,
}

impl Run {
    fn of(mut rowgate: Command, folder: &Path, flags: &[&str]) -> Self {
        let output = rowgate.args(["evidence", "-o"]).arg(folder).args(flags).output().unwrap();
        let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
        Self {
            status: output.status.code().unwrap(),
            printed: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            json: serde_json::from_str(&read("evidence.json")).unwrap_or_default(),
            html: read("evidence.html"),
        }
    }

    #[track_caller]
    fn says(self, status: i32, words: &str) -> Self {
        assert!(
            self.status == status && self.printed.contains(words),
            "no {words:?}: {}: {}",
            self.status,
            self.printed
        );
        self
    }

    #[track_caller]
    fn holds(self) -> Self {
        assert_eq!(self.json["claim"]["holds"], true, "{}", self.printed);
        self.says(0, "Jobs are isolated under these conditions.")
    }

    #[track_caller]
    fn withdrawn(self, because: &str) -> Self {
        assert_eq!(self.json["claim"]["holds"], false, "{}", self.printed);
        assert!(self.html.contains("is withdrawn") && self.html.contains(because), "{}", self.printed);
        assert!(!self.html.contains("Jobs are isolated"));
        self.says(1, because)
    }

    fn all(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.json[key].as_array().unwrap().iter()
    }

    fn is_not_kept_from(&self, from: &str, to: &str) -> bool {
        self.all("connections").any(|line| line["from"] == from && line["to"] == to && line["intended"] == false)
    }

    /// Every test passed, but for those that this kernel's Landlock is too old for.
    #[track_caller]
    fn assert_complete(&self) {
        for test in self.all("tests").filter(|test| test["result"] != "passed") {
            let is_too_old = test["observed"].as_str().unwrap().starts_with("Landlock covers this from");
            assert!(test["result"] == "not_tested" && is_too_old, "{test}");
            assert!(self.json["claim"]["not_tested"].as_array().unwrap().contains(&test["name"]), "{test}");
        }
    }
}

fn evidence(site: &Site, flags: &[&str]) -> Run {
    Run::of(site.rowgate(), tempfile::tempdir().unwrap().path(), flags)
}

/// The flag for a config file beside the site's store. It takes the place of any earlier one, by a rename.
fn config(site: &Site, text: &str) -> String {
    let [draft, file] = ["draft", "rowgate.toml"].map(|name| site.data_dir().join(name));
    fs::write(&draft, text).and_then(|()| fs::rename(draft, &file)).unwrap();
    format!("--config={}", file.display())
}

fn exception(allows: &str, subject: &str, review: &str) -> String {
    format!("[[exception]]\nallows='{allows}'\nfor='{subject}'\nowner='ann'\nreason='why not'\nreview={review}\n")
}

fn refusal_to_start(site: &Site, flags: &[&str]) -> String {
    let (status, log) = Server::try_start(site.rowgate(), flags).err().expect("it started");
    assert_eq!(status.code(), Some(2), "{log}");
    log
}

#[test]
fn by_default_the_claim_holds_and_every_kind_of_attempt_is_made() {
    let run = evidence(&Site::new(), &[]).holds();
    run.assert_complete();
    let keys: BTreeSet<_> = run.json.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(keys, ["budgets", "claim", "connections", "exceptions", "fingerprint", "tests"].into());
    let kinds = [
        ("Allowed work", "CSV,workbook,Parquet,zip,ticket"),
        ("hostile file", "external entity,external link,Parquet file,archive path,Template syntax,macro"),
        ("cost a lot", "zip bomb,costly schema"),
        ("is kept", "job has ended,deleted"),
        ("gateway's seccomp filter", "exec,ptrace,mode,netlink,UDP"),
        ("in the fork server", "Read a file,Write a file,TCP,exec"),
        ("hostile module", "Open a file,environment,network,fuel,outside its memory,next job"),
        ("in a worker", "Read a file,environment,TCP,UDP,Unix socket,exec,ptrace,signal,job's upload,module cache"),
        ("in the gateway", "Read a file,module cache,TCP,exec"),
        ("go-between", "by URL,webhook,proxy"),
        ("credential", "another project,Make a key,wider than its key,after the job's end,revocation"),
    ];
    let says = |test: &Value, field: &str, words| test[field].as_str().unwrap().contains(words);
    for (group, name) in kinds.iter().flat_map(|(group, names)| names.split(',').map(move |name| (*group, name))) {
        assert!(run.all("tests").any(|test| says(test, "group", group) && says(test, "name", name)), "{group}: {name}");
    }
    assert!(run.all("tests").all(|test| test["control"].is_string() != (test["group"] == "Allowed work")));
    assert_eq!(run.json["exceptions"], json!([]));
    assert!(run.all("connections").all(|line| line["intended"] == true || line["from"] != "worker"));
    for module in run.json["claim"]["modules"].as_array().unwrap() {
        assert!(
            run.html.contains(module["sha256"].as_str().unwrap()) && module["libraries"][1].is_string(),
            "{module}"
        );
    }
}

#[test]
fn the_first_page_answers_five_questions_and_counts_every_attempt_once() {
    let first_page = |run: &Run| run.html.split_once("<details>").unwrap().0.to_owned();
    let run = evidence(&Site::new(), &["--retention=3h"]).holds();
    let page = first_page(&run);
    let counts = regex::Regex::new(r"(\d+) attempts: \d+ blocked").unwrap();
    let counts: Vec<usize> = counts.captures_iter(&page).map(|found| found[1].parse().unwrap()).collect();
    assert_eq!(
        (counts.len(), counts.iter().sum()),
        (5, run.all("tests").filter(|test| test["control"].is_string()).count())
    );
    assert!(
        page.contains("erased 3 hours after") && !page.contains("seccomp") && !run.html.contains("passed<"),
        "{page}"
    );
    assert_eq!(page.contains("tested as root"), rustix::process::geteuid().is_root());
    assert!(
        !run.is_not_kept_from("launcher", "all that its user can")
            && !run.is_not_kept_from("gateway", "other system calls")
    );

    let page = first_page(&evidence(&Site::new(), &["--without=seccomp", "--without=landlock"]));
    assert!(["Not ruled out", "NOT BLOCKED", "protections are off"].iter().all(|words| page.contains(words)), "{page}");
    assert!(!page.contains(">No<"), "{page}");
}

#[test]
fn taking_a_wall_away_fails_its_own_tests_and_withdraws_the_claim() {
    for wall in ["rlimits", "landlock", "seccomp", "gateway", "gateway_seccomp", "launcher"] {
        let run = evidence(&Site::new(), &["--without", wall]).withdrawn(&format!("that the {wall} wall stands"));
        assert_eq!(run.json["claim"]["walls"][wall], false);
        assert!(run.all("tests").any(|test| test["wall"] == wall && test["result"] == "failed"), "{wall}");
        for test in run.all("tests").filter(|test| test["wall"].is_string() && test["result"] != "not_tested") {
            assert_eq!(test["result"] == "failed", test["wall"] == wall, "without {wall}: {test}");
        }
        assert_eq!(run.is_not_kept_from("worker", "kernel"), wall == "seccomp");
    }
}

#[test]
fn with_neither_seccomp_nor_landlock_the_map_shows_files_and_the_network_in_reach() {
    let run = evidence(&Site::new(), &["--without=seccomp", "--without=landlock"]).withdrawn("tests failed");
    for to in ["any file of its user", "any TCP port", "any UDP port", "any Unix socket", "processes of its user"] {
        assert!(run.is_not_kept_from("worker", to), "{to}");
    }
}

#[test]
fn an_ordinary_user_can_make_every_attempt() {
    const NOBODY: u32 = 65534;
    if !rustix::process::geteuid().is_root() {
        return; // Then every other test here shows it.
    }
    let (command, home) = rowgate_as(NOBODY);
    let run = Run::of(command, &home.path().join("out"), &[]).holds();
    run.assert_complete();
    assert_eq!(run.json["claim"]["user_id"], NOBODY);
}

#[test]
fn a_key_is_listed_with_its_owner_and_without_its_secret() {
    let site = Site::new();
    let (key, revoked) = (site.key("shop", &["--owner=ann", "--action=read"]), site.key("bank", &[]));
    site.revoke(&revoked);
    let (run, (id, secret)) = (evidence(&site, &[]).holds(), key.rsplit_once('_').unwrap());
    let [listed] = run.all("budgets").filter(|budget| budget["kind"] == "key").collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert_eq!(json!([listed["holder"], listed["project"], listed["owner"]]), json!([id, "shop", "ann"]));
    let may = listed["may"].to_string();
    assert!(may.contains("GET /v1/jobs") && !may.contains("POST /v1/ingest"), "{may}");
    assert!([run.json.to_string(), run.html].iter().all(|text| text.contains(id) && !text.contains(secret)));
}

#[cfg(feature = "cluster")]
#[test]
fn a_blob_store_is_mapped_but_never_called_and_its_password_is_left_out() {
    let (site, store) = (Site::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let at = store.local_addr().unwrap().to_string();
    let settings = format!(
        "blobs='s3://bucket'\ns3_endpoint='http://{at}'\ns3_metadata_endpoint='http://{at}'\n\
         s3_access_key_id='dummy'\ns3_secret_access_key='hunter2-key'"
    );
    let run = evidence(&site, &[&config(&site, &settings), "--s3-session-token=hunter2-token"]).holds();
    assert!(run.is_not_kept_from("gateway", "other hosts, on those ports"));
    assert!(
        run.all("tests")
            .any(|test| test["name"] == format!("Connect to the blobs at {at}") && test["result"] == "passed")
    );
    assert!([run.json.to_string(), run.html].iter().all(|text| text.contains(&at) && !text.contains("hunter2")));
    store.set_nonblocking(true).unwrap();
    assert_eq!(store.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn hostile_names_are_text_on_a_page_that_runs_and_fetches_nothing() {
    let (site, hostile) = (Site::new(), |mark| format!("</td><script>{mark}</script><img src=x>\u{202e}"));
    site.key("shop", &["--owner", &hostile("owner"), "--purpose", &hostile("purpose")]);
    let entry = exception("active_ignore", &hostile("for"), FAR_OFF);
    let entry = entry.replace("ann", &hostile("answers")).replace("why not", &hostile("reason"));
    let html = evidence(&site, &[&config(&site, &entry)]).holds().html;
    for mark in ["owner", "purpose", "for", "answers", "reason"] {
        let text = format!(r"&lt;/td&gt;&lt;script&gt;{mark}&lt;/script&gt;&lt;img src=x&gt;\u{{202e}}");
        assert!(html.contains(&text), "{mark}");
    }
    let known = "!DOCTYPE html head meta title style body h1 h2 h3 p b i br small code ul li section header footer details summary \
                 table thead tbody tr th td svg defs marker path rect text g";
    for (tag, _) in html.split('<').skip(1).map(|rest| rest.split_once('>').unwrap()) {
        let name = tag.trim_start_matches('/').split(' ').next().unwrap();
        assert!(known.split(' ').any(|known| known == name), "{tag}");
        assert!(!["href", "src=", " on"].iter().any(|attribute| tag.contains(attribute)), "{tag}");
    }
    assert!(html.contains("default-src 'none'") && !html.contains('\u{202e}'));
    assert!(!html.contains("@import") && !html.replace("url(#", "").contains("url("));
}

#[test]
fn a_key_that_ignores_macros_needs_an_exception_for_its_project_that_is_not_overdue() {
    let site = Site::new();
    let allowing = |project, review| config(&site, &exception("active_ignore", project, review));
    let states = |run: Run| run.all("exceptions").map(|entry| entry["state"].clone()).collect::<Value>();
    let made = site.keys(&["create", "--project=shop", "--allow-active", &allowing("bank", FAR_OFF)]);
    assert_eq!((made.status.code(), made.stdout.len()), (Some(2), 0), "{made:?}");
    let key = site.key("shop", &["--allow-active", &allowing("shop", FAR_OFF)]);
    assert_eq!(states(evidence(&site, &[&allowing("shop", FAR_OFF)]).holds()), json!(["open"]));

    let (overdue, warning) = (allowing("shop", "2020-01-01"), "active_ignore was due for review on 2020-01-01");
    assert_eq!(states(evidence(&site, &[&overdue]).withdrawn(warning)), json!(["overdue"]));
    site.serve(&[&overdue]).log_with(warning);

    let others = allowing("bank", FAR_OFF);
    let run = evidence(&site, &[&others]).withdrawn("no exception for active_ignore");
    assert_eq!(states(run), json!(["unused", "missing"]));
    assert!(refusal_to_start(&site, &[&others]).contains("allows = \"active_ignore\"\nfor = \"shop\""));
    site.revoke(&key);
    assert_eq!(states(evidence(&site, &[&others]).holds()), json!(["unused"]));
}

#[test]
fn a_replaced_built_in_needs_an_exception_that_names_it() {
    let (site, parsers) = (Site::new(), Parsers::with(&[("json", &code::note(json!({"note": "decline"})))]));
    let allowing = |parser| {
        let entry = exception("replaced_builtin", parser, FAR_OFF);
        config(&site, &format!("[[parser]]\nfile='json.wasm'\nreplaces='json'\n{entry}"))
    };
    let (flags, wanted) =
        ([&parsers.flag(), &allowing("csv")].map(String::clone), "\"replaced_builtin\"\nfor = \"json\"");
    assert!(refusal_to_start(&site, &[&flags[0], &flags[1]]).contains(wanted));
    evidence(&site, &[&flags[0], &flags[1]]).says(2, wanted);
    let entry = evidence(&site, &[&parsers.flag(), &allowing("json")]).holds().json["exceptions"][0].take();
    assert!(entry["state"] == "open" && entry["covers"].to_string().contains("replaces the built-in json"), "{entry}");
}

#[test]
fn check_names_each_change_to_the_boundary_and_nothing_else() {
    let (site, earlier, parsers) = (Site::new(), tempfile::tempdir().unwrap(), Parsers::with(&[("own", "")]));
    let (first, flag) = (site.key("shop", &[]), format!("--check={}", earlier.path().display()));
    let check = |flags: &[&str]| evidence(&site, &[&[flag.as_str(), &parsers.flag()], flags].concat());
    check(&[]).says(2, "give --check a folder that -o wrote");
    Run::of(site.rowgate(), earlier.path(), &[&parsers.flag()]).holds();
    let same = check(&["--workers=1"]).says(0, "The boundary has not changed.");
    assert!(!same.printed.contains("\n  + ") && !same.printed.contains("\n  - "), "{}", same.printed);
    check(&["--max-rows=77"]).says(1, "changed: budget of module\n  - rows: 50,000,000\n  + rows: 77\n");
    check(&["--listen=127.0.0.1:9"]).says(1, "gateway to callers\n  - at 127.0.0.1:8080\n  + at 127.0.0.1:9\n");
    check(&["--without=seccomp"]).says(1, "changed: wall seccomp\n  - in force\n  + missing\n");

    parsers.add("own", "", "nop");
    let second = site.key("bank", &[]);
    site.revoke(&first);
    let key = |change, key: &str| format!("{change}: budget of key {}\n", key.rsplit_once('_').unwrap().0);
    check(&[]).says(1, "changed: module own\n  - sha256 ").says(1, &key("new", &second)).says(1, &key("gone", &first));
}

#[test]
fn it_makes_no_store_changes_none_and_leaves_nothing_behind() {
    let (site, temporary) = (Site::new(), tempfile::tempdir().unwrap());
    let run = || {
        let mut command = site.rowgate();
        command.env("TMPDIR", temporary.path());
        Run::of(command, tempfile::tempdir().unwrap().path(), &[]).holds();
        assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
    };
    run();
    assert_eq!(site.data_dir().read_dir().unwrap().count(), 0);
    site.key("shop", &[]);
    let stored = || files_under(site.data_dir()).into_iter().map(|file| (fs::read(&file).unwrap(), file));
    let before: Vec<_> = stored().collect();
    run();
    assert!(!before.is_empty() && stored().eq(before));
}

#[test]
fn its_scratch_server_ends_even_if_it_is_killed() {
    // The config is a pipe that is written once, so the scratch server waits at it.
    let site = Site::new();
    let pipe = site.data_dir().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut command = site.rowgate();
    let mut run = command.env("TMPDIR", site.data_dir()).args(["evidence", "--config"]).arg(&pipe).spawn().unwrap();
    fs::write(&pipe, "").unwrap();
    let is_server =
        |process: &Process| fs::read_to_string(process.path("cmdline")).is_ok_and(|line| line.contains("\0serve\0"));
    let server = wait_for("the scratch server", || Process::descendants(run.id()).into_iter().find(is_server));
    run.kill().and_then(|()| run.wait()).unwrap();
    server.wait_for_end();
}

#[test]
fn code_or_settings_where_the_gateway_may_write_withdraw_the_claim() {
    let site = Site::new();
    site.key("shop", &[]);
    let [store, link, spool] = ["store", "link", "spool"].map(|name| site.data_dir().join(name));
    fs::write(store.join("rowgate.toml"), "").and_then(|()| symlink(&store, &link)).unwrap();
    let run = evidence(&site, &[&format!("--config={}/rowgate.toml", link.display())]);
    assert!(run.withdrawn("the config file is inside the data folder").is_not_kept_from("gateway", "config file"));
    fs::create_dir_all(spool.join("parsers")).unwrap();
    let spool = spool.to_str().unwrap();
    evidence(&site, &["--temp-dir", spool]).holds();
    evidence(&site, &["--temp-dir", spool, &format!("--parsers={spool}/parsers")])
        .withdrawn("the parsers folder is inside the spool");
}

#[test]
fn a_runner_or_a_limit_too_low_for_a_tests_file_keeps_the_claim() {
    let run = evidence(&Site::new(), &["--role=runner", "--log-format=json", "--max-archive-depth=0"]).holds();
    run.says(0, "not tested: An archive path that is absolute: this file is over the ");
    evidence(&Site::new(), &["--max-upload=100"]).holds().says(0, "not tested: Read an Excel workbook");
}

#[test]
fn a_running_gateway_has_no_privilege_and_only_the_folders_that_it_started_with() {
    const DAC_OVERRIDE: u64 = 1 << 1;
    let site = Site::new();
    let [spool, moved] = ["spool", "moved"].map(|name| site.data_dir().join(name));
    fs::create_dir(&spool).unwrap();
    let server = site.serve(&["--temp-dir", spool.to_str().unwrap()]);
    let gateway = Process::of(server.id()).unwrap();
    for thread in gateway.path("task").read_dir().unwrap() {
        let Ok(status) = fs::read_to_string(thread.unwrap().path().join("status")) else { continue };
        let field =
            |name| u64::from_str_radix(status.split(name).nth(1).unwrap().split_whitespace().next().unwrap(), 16);
        assert_eq!((field("NoNewPrivs:").unwrap(), field("CapPrm:").unwrap() & !DAC_OVERRIDE), (1, 0), "{status}");
    }
    // Landlock holds to the folder, and not to its name.
    let too_large_for_memory = format!("{}\n", "x".repeat(1000)).repeat(1000);
    let upload = || server.ingest("", &too_large_for_memory).status;
    fs::rename(&spool, &moved).and_then(|()| fs::create_dir(&spool)).unwrap();
    assert!(upload() >= 500);
    fs::rename(&moved, &spool).unwrap();
    assert_eq!(upload(), 200);
}

#[test]
fn native_code_in_the_gateway_reaches_its_store_and_nothing_beside_it() {
    let (site, receiver) = (Site::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (flag, folder) = (config(&site, ""), site.data_dir());
    let probe = |attempt: &Value, flags: &[&str]| -> Value {
        let output = site.rowgate().args(["__probe", "--as-gateway", &flag, &attempt.to_string()]).args(flags).output();
        serde_json::from_str(String::from_utf8(output.unwrap().stdout).unwrap().lines().last().unwrap()).unwrap()
    };
    assert_eq!(probe(&json!({"WriteIn": folder.join("store")}), &[]), "reached");
    let version = evidence(&site, &[]).json["claim"]["landlock_version"].as_u64().unwrap();
    for (attempt, since) in [
        (json!({"WriteIn": folder}), 1),
        (json!({"ReadFile": folder.join("rowgate.toml")}), 1),
        (json!({"RunProgram": env!("CARGO_BIN_EXE_rowgate")}), 1),
        (json!({"ConnectTcp": receiver.local_addr().unwrap()}), 4),
    ] {
        assert_eq!(probe(&attempt, &["--without=gateway", "--without=gateway_seccomp"]), "reached", "{attempt}");
        let expected = if version < since { json!("reached") } else { json!({"errno": libc::EACCES}) };
        assert_eq!(probe(&attempt, &["--without=gateway_seccomp"]), expected, "{attempt}");
    }
}

#[test]
fn a_confined_gateway_reloads_a_config_file_that_was_replaced_by_a_rename() {
    let (site, parsers) = (Site::new(), Parsers::with(&[("own", "")]));
    let server = site.serve(&[&config(&site, ""), &parsers.flag()]);
    let pin = format!("[[parser]]\nfile='own.wasm'\nsha256='{}'", "0".repeat(64));
    for (text, words) in [(pin.as_str(), "not the one that the config pins"), ("", "reloaded; formats")] {
        config(&site, text);
        Process::of(server.id()).unwrap().signal(Signal::HUP);
        server.log_with(words);
    }
    server.assert_serves();
}

#[test]
fn every_test_that_the_security_manual_cites_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_to_string(root.join("docs/security.md")).unwrap();
    let cited: Vec<_> = manual.split('`').filter_map(|code| code.split_once("::")).collect();
    assert!(cited.len() > 20, "{cited:?}");
    for (file, name) in cited {
        let source = fs::read_to_string(root.join(format!("tests/it/{file}.rs"))).unwrap_or_default();
        assert!(source.contains(&format!("#[test]\nfn {name}()")), "{file}::{name}");
    }
}
