//! What `ingest` shows on a terminal.

use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;
use std::ptr::null_mut;

use crate::support::rowgate;

/// The exit status, and all that reached the terminal.
#[allow(unsafe_code)]
fn on_a_terminal(content: &str, flags: &[&str]) -> (i32, String) {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: openpty fills in two new descriptors, which nothing else owns.
    let (mut ours, theirs) = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let (out, error) = (theirs.try_clone().unwrap(), theirs.try_clone().unwrap());
    let status = rowgate().arg("ingest").arg(file.path()).args(flags).stdout(out).stderr(error).status().unwrap();
    // Other tests' children may hold the terminal open, so its end is marked and not waited for.
    std::io::Write::write_all(&mut &theirs, b"\0").unwrap();
    let shown = std::io::BufReader::new(&mut ours).bytes().map(Result::unwrap).take_while(|byte| *byte != 0).collect();
    (status.code().unwrap(), String::from_utf8(shown).unwrap())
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
