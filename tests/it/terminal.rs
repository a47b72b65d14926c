//! What the commands show on a terminal, and what Ctrl-C leaves.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use crate::support::*;

struct Terminal {
    device: File,
    shown: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    #[allow(unsafe_code)]
    fn new(columns: u16) -> Self {
        let (mut ours, mut device) = (0, 0);
        let mut size = libc::winsize { ws_row: 24, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: openpty fills in two new descriptors, which nothing else owns.
        let (ours, device) = unsafe {
            assert_eq!(libc::openpty(&mut ours, &mut device, null_mut(), null_mut(), &raw mut size), 0);
            (File::from_raw_fd(ours), File::from_raw_fd(device))
        };
        let shown = Arc::new(Mutex::new(Vec::new()));
        let (bytes, sink) = (std::io::BufReader::new(ours).bytes().map_while(Result::ok), shown.clone());
        std::thread::spawn(move || bytes.for_each(|byte| sink.lock().unwrap().push(byte)));
        Self { device, shown }
    }

    fn start(&self, command: &mut Command) -> Child {
        command.stdout(self.device.try_clone().unwrap()).stderr(self.device.try_clone().unwrap()).spawn().unwrap()
    }

    /// All that has been shown before `words`, once they appear.
    #[track_caller]
    fn until(&self, words: &str) -> String {
        wait_for(words, || Some(String::from_utf8_lossy(&self.shown.lock().unwrap()).split_once(words)?.0.into()))
    }

    /// The exit status, and all that reached the terminal.
    fn run(self, command: &mut Command) -> (i32, String) {
        let status = self.start(command).wait().unwrap();
        // Other tests' children may hold the terminal open, so its end is marked and not waited for.
        (&self.device).write_all(b"\0").unwrap();
        (status.code().unwrap(), self.until("\0"))
    }

    fn ingest(self, mut rowgate: Command, content: &str, flags: &[&str]) -> (i32, String) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        self.run(rowgate.arg("ingest").arg(file.path()).args(flags))
    }
}

/// With no TERM, so that rowgate itself has no cause to write an escape.
fn on_a_terminal(content: &str, flags: &[&str]) -> (i32, String) {
    Terminal::new(80).ingest(rowgate(), content, flags)
}

fn rowgate_with(variables: &[(&str, &str)]) -> Command {
    let mut command = rowgate();
    command.env("TERM", "xterm").envs(variables.iter().copied());
    command
}

#[test]
fn nothing_in_a_file_can_steer_the_terminal() {
    let steering = "\x1b[2J\u{9b}31m\u{202e}";
    let (read, refused) = (format!("n,{steering}\n1,x{steering}\n2\n"), format!("a,b\n1,2\n3,4,{steering}\n"));
    for (content, flags, status) in [
        (&read, &[][..], 0),
        (&read, &["--output=csv"], 0),
        (&read, &["--output=json"], 0),
        (&refused, &["--output=json"], 1),
    ] {
        let (found, shown) = on_a_terminal(content, flags);
        assert!(
            found == status && shown.contains("\\u{202e}") && !shown.contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{shown:?}"
        );
    }
}

#[test]
fn a_table_is_shown_and_binary_output_is_not() {
    assert!(
        on_a_terminal("n,name\n1,東京\n", &[]).1.starts_with("  n  name\r\nint  text\r\n───  ────\r\n  1  東京\r\n")
    );
    assert_eq!(on_a_terminal("n\n1\n", &["--output=parquet"]).0, 2);
}

#[test]
fn columns_that_do_not_fit_follow_below() {
    let shown =
        |columns| Terminal::new(columns).ingest(rowgate(), "first,second,third\na,b,c\n", &[]).1.replace('\r', "");
    let (two, last) = ("first  second\ntext   text\n─────  ──────\na      b\n", "third\ntext\n─────\nc\n");
    assert_eq!([shown(13), shown(19)], [(); 2].map(|()| format!("{two}\n{last}\n1 row\n")));
    // A terminal that does not know its width says 0.
    assert!([20, 0].map(shown).iter().all(|table| table.starts_with("first  second  third\n")));
    assert!(shown(3).starts_with("first\ntext\n───\na\n\nsecond\n"));
}

#[test]
fn a_long_or_very_wide_table_is_cut_and_says_so() {
    let names: Vec<_> = (1..=102).map(|number| format!("c{number}")).collect();
    let (_, shown) = on_a_terminal(&(names.join(",") + "\n" + &(["7"; 102].join(",") + "\n").repeat(30)), &[]);
    assert!(shown.contains("c100") && !shown.contains("c101") && shown.lines().all(|line| line.chars().count() <= 80));
    assert!(shown.contains("the first 20 of 30 rows") && shown.contains("and 2 more columns"), "{shown}");
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let colour = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for (content, flag, words) in [
        ("a,b\n1,2\n", "--limit=1", "1 row"),
        ("a,b\n1,2\n3\n", "--output=csv", "warning:"),
        ("", "--limit=1", "refused:"),
        ("", "--nonsense", "error:"),
        ("", "--help", "Examples:"),
    ] {
        for (variables, is_coloured) in [(&[][..], true), (&[("NO_COLOR", "1")], false)] {
            let (_, shown) = Terminal::new(80).ingest(rowgate_with(variables), content, &[flag]);
            assert!(shown.contains(words) && colour.is_match(&shown) == is_coloured, "{variables:?}: {shown:?}");
        }
    }
    let piped = |variables| rowgate_with(variables).args(["ingest", "-"]).output().unwrap().stderr;
    assert!(piped(&[]).starts_with(b"refused: ") && piped(&[("CLICOLOR_FORCE", "1")]).starts_with(b"\x1b["));
}

#[cfg(target_os = "linux")]
mod long_work {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{ExitStatus, Stdio};

    use rustix::process::{Pid, Signal, kill_process_group};
    use tempfile::TempDir;

    use super::*;

    /// A folder that is also its $TMPDIR, with `half.spin`, of which the parser reads half and then spins.
    fn long_work(arguments: &str) -> (Command, TempDir, Parsers) {
        let reads = "(drop (call $input_read (i64.const 0) (i32.const 0) (i32.const 65536)))".repeat(32);
        let (parsers, folder) = (Parsers::with(&[("spin", &(reads + &code::for_ever("")))]), TempDir::new().unwrap());
        std::fs::write(folder.path().join("half.spin"), "abc\n".repeat(1 << 20)).unwrap();
        let mut command = rowgate_with(&[("ROWGATE_FUEL_BASE", "100T")]);
        command.args(arguments.split(' ')).current_dir(&folder).env("TMPDIR", folder.path()).process_group(0);
        // A script's `cargo test &` ignores SIGINT, and its children would too.
        #[allow(unsafe_code)]
        // SAFETY: between fork and exec it makes one system call.
        unsafe {
            command.pre_exec(|| Ok(_ = libc::signal(libc::SIGINT, libc::SIG_DFL)))
        };
        (command, folder, parsers)
    }

    /// As a terminal does it, to the whole group. Returns once all that the command had started has ended.
    fn ctrl_c(mut command: Child) -> ExitStatus {
        let family = Process::descendants(command.id());
        kill_process_group(Pid::from_child(&command), Signal::INT).unwrap();
        let status = wait_for("the command to end", || command.try_wait().unwrap());
        assert!(!family.is_empty());
        family.iter().for_each(Process::wait_for_end);
        status
    }

    #[test]
    fn a_bar_shows_how_far_a_file_is_read_within_the_width_and_ctrl_c_leaves_nothing() {
        let ((mut command, folder, parsers), terminal) = (long_work("ingest half.spin -o rows.csv"), Terminal::new(60));
        let ingest = terminal.start(command.arg(parsers.flag()));
        let shown = terminal.until("50%  2.00 MiB of 4.00 MiB");
        assert_eq!((ctrl_c(ingest).signal(), folder.path().read_dir().unwrap().count()), (Some(libc::SIGINT), 1));
        let bar = shown.rsplit_once("reading").unwrap().1;
        assert!(bar.contains('█') && bar.chars().count() < 60 - "* reading50%  2.00 MiB of 4.00 MiB".len(), "{bar:?}");
    }

    #[test]
    fn the_bar_is_wiped_before_a_refusal_and_never_reaches_a_pipe() {
        let (mut command, _folder, parsers) = long_work("ingest half.spin --max-time 1s");
        let piped = command.arg(parsers.flag()).env("NO_COLOR", "1").output().unwrap();
        assert!(piped.stderr.starts_with(b"refused: limit_exceeded"), "{piped:?}");
        let terminal = Terminal::new(80);
        let mut ingest = terminal.start(command.env_remove("NO_COLOR"));
        let shown = terminal.until("\x1b[1m\x1b[31mrefused:");
        assert!(shown.ends_with("\r\x1b[2K") && ingest.wait().unwrap().code() == Some(1), "{shown:?}");
    }

    #[test]
    fn serve_begins_with_its_walls_formats_and_address_and_ctrl_c_ends_it_well() {
        let ((mut command, _folder, _), terminal) =
            (long_work("serve --listen 127.0.0.1:0 --data-dir ."), Terminal::new(80));
        let server = terminal.start(&mut command);
        let shown = terminal.until("listening on http://127.0.0.1:");
        assert!(ctrl_c(server).success());
        assert!(
            ["walls: ", "seccomp", "formats: ", "xlsx", "no key is needed"].iter().all(|words| shown.contains(words)),
            "{shown}"
        );
    }

    #[test]
    fn ctrl_c_leaves_nothing_of_the_fuzzer() {
        let ((mut command, folder, _), terminal) = (long_work("parser fuzz csv seed.csv"), Terminal::new(80));
        std::fs::write(folder.path().join("seed.csv"), ORDERS_CSV).unwrap();
        let fuzzer = terminal.start(&mut command);
        terminal.until("0 findings");
        assert_eq!((ctrl_c(fuzzer).signal(), folder.path().read_dir().unwrap().count()), (Some(libc::SIGINT), 2));
    }

    #[test]
    fn ctrl_c_leaves_no_scratch_folder_of_the_evidence() {
        let (mut command, folder, _) = long_work("evidence --data-dir data -o .");
        let evidence = command.stderr(Stdio::null()).spawn().unwrap();
        let has = |start| {
            folder
                .path()
                .read_dir()
                .unwrap()
                .any(|entry| entry.unwrap().file_name().to_str().unwrap().starts_with(start))
        };
        wait_for("the scratch folder", || has("rowgate-evidence-").then_some(()));
        Process::find(evidence.id(), "rowgate", |_| true);
        assert_eq!((ctrl_c(evidence).code(), has("rowgate-evidence-"), has("evidence.")), (Some(130), false, false));
    }
}

#[test]
fn a_suggestion_is_one_line_with_its_flag() {
    let (_, shown) = on_a_terminal("sku,cost\nK1,$5.00\n", &[]);
    assert!(shown.contains("suggestion: column \"cost\" could be read as decimal; add --tidy amounts\r\n"), "{shown}");
}
