//! `rowgate parser fuzz` finds planted faults, and the native fuzz targets survive a short seeded pass.

#[path = "../../fuzz/src/lib.rs"]
mod targets;

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Parsers, Planted, code, orders_xlsx, rowgate};

/// The start of `parse`: the file is at 1024, and `$length` long.
const READ: &str = "(local $length i32) (local $at i32) (local $inner i32) (local $sum i32)
    (drop (memory.grow (i32.const 4)))
    (local.set $length (call $input_read (i64.const 0) (i32.const 1024) (i32.const 200000)))";

/// Runs `body` with `$VARIABLE` at each index from `start` to `end`.
fn each(variable: &str, start: &str, end: &str, body: &str) -> String {
    format!(
        "(local.set ${variable} {start}) (block $done (loop $next (br_if $done (i32.ge_u (local.get ${variable}) {end}))
            {body} (local.set ${variable} (i32.add (local.get ${variable}) (i32.const 1))) (br $next)))"
    )
}

fn each_byte(body: &str) -> String {
    each("at", "(i32.const 0)", "(local.get $length)", body)
}

const BYTE: &str = "(i32.load8_u offset=1024 (local.get $at))";

/// Panics at the letters `NaN`.
fn planted_panic() -> String {
    let panic = code::note(json!({"note": "panic", "message": "panicked at src/lib.rs:7:5:\nplanted"}));
    format!(
        "(if (i32.eq (i32.shl (i32.load offset=1024 (local.get $at)) (i32.const 8)) (i32.const 0x4e614e00)) (then {panic} unreachable))"
    )
}

/// The exit status, what was printed, and the files that were saved.
fn fuzz(body: &str, seed: &[u8], runs: u32) -> (i32, String, Vec<Vec<u8>>) {
    let parsers =
        Parsers::with(&[("planted", &format!("{READ} {body} {} {}", code::table("planted"), code::row(b"1")))]);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("seed.planted"), seed).unwrap();
    let mut command = rowgate();
    command.current_dir(&folder).args([
        "parser",
        "fuzz",
        "planted",
        "seed.planted",
        &parsers.flag(),
        "--fuel-per-byte=500",
    ]);
    let run = command.args(["--fuel-base=5M", &format!("--runs={runs}")]).output().unwrap();
    let saved = folder.path().join("findings").read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let saved = saved.filter(|path| path.extension().unwrap() == "planted").map(|path| std::fs::read(path).unwrap());
    // The last line has the time.
    let printed = String::from_utf8(run.stdout)
        .unwrap()
        .rsplit_once(" in ")
        .unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&run.stderr)))
        .0
        .into();
    (run.status.code().unwrap(), printed, saved.collect())
}

#[test]
fn a_sound_module_gives_no_finding() {
    let (status, printed, saved) = fuzz(&each_byte(""), b"a,b\n1,2\n", 200);
    assert_eq!((status, saved.len()), (0, 0), "{printed}");
}

#[test]
fn a_planted_panic_is_found_and_minimised_the_same_way_each_time() {
    let run = || fuzz(&each_byte(&planted_panic()), b"id,amount\n1,20\n2,30\n", 400);
    let (status, printed, saved) = run();
    assert_eq!((status, &saved), (1, &vec![b"NaN".to_vec()]), "{printed}");
    assert!(printed.starts_with("crash: the parser panicked at src/lib.rs:7:5:\\nplanted"), "{printed}");
    assert_eq!(run(), (status, printed, saved));
}

#[test]
fn a_planted_quadratic_loop_is_found() {
    let rescan = each("inner", "(i32.const 0)", "(local.get $at)", "");
    let (status, printed, _) =
        fuzz(&each_byte(&format!("(if (i32.eq {BYTE} (i32.const 59)) (then {rescan}))")), b"one;two\nthree\n", 400);
    assert!(status == 1 && printed.starts_with("fuel: "), "{printed}");
}

#[test]
fn a_fault_behind_a_zip_members_checksum_is_found() {
    // Takes only a first member that is stored and has a true CRC. The seed's is deflated.
    let start = "(i32.add (i32.const 30) (i32.load16_u (i32.const 1050)))";
    let end = format!("(i32.add {start} (i32.and (i32.load (i32.const 1046)) (i32.const 0xffff)))");
    let shift = "(local.set $sum (i32.xor (i32.shr_u (local.get $sum) (i32.const 1))
        (i32.mul (i32.and (local.get $sum) (i32.const 1)) (i32.const 0xedb88320))))";
    let add_byte = format!("(local.set $sum (i32.xor (local.get $sum) {BYTE})) {}", shift.repeat(8));
    let body = format!(
        "(local.set $sum (i32.const -1)) {}
         (if (i32.eq (i32.xor (local.get $sum) (i32.const -1)) (i32.load (i32.const 1038))) (then {}))",
        each("at", start, &end, &add_byte),
        each("at", start, &end, &planted_panic()),
    );
    let (status, printed, saved) = fuzz(&body, &orders_xlsx(), 2500);
    assert!(status == 1 && printed.contains("crash: "), "{printed}");
    assert!(saved.iter().any(|file| file.starts_with(b"PK") && file.len() < orders_xlsx().len() / 2));
}

/// `parser fuzz` with these arguments, among the modules, and with `seed` two folders down. Also returns all that it said.
fn fuzz_among(parsers: &Parsers, seed: &[u8], arguments: &[&str]) -> (i32, String) {
    std::fs::create_dir_all(parsers.path().join("samples/deep")).unwrap();
    std::fs::write(parsers.path().join("samples/deep/seed.own"), seed).unwrap();
    let mut command = rowgate();
    let run =
        command.current_dir(parsers.path()).args(["parser", "fuzz"]).args(arguments).arg("samples").output().unwrap();
    (run.status.code().unwrap(), String::from_utf8([run.stdout, run.stderr].concat()).unwrap())
}

#[test]
fn a_wrong_digit_a_dropped_row_and_a_shifted_column_are_found_against_a_sound_module() {
    let against_sound = |planted: Planted| {
        let parsers = Parsers::with(&[("new", &planted.splitter("new")), ("old", &Planted::Nothing.splitter("old"))]);
        // The seed shows none of the faults.
        fuzz_among(&parsers, b"a,b,c\n1,2,3\n4,5,6\n", &["new.wasm", "--against=old.wasm", "--runs=400"])
    };
    for planted in Planted::FAULTS {
        let (status, said) = against_sound(planted);
        assert!(status == 1 && said.starts_with("disagreement: in row "), "{planted:?}: {said}");
    }
    let (status, said) = against_sound(Planted::Nothing);
    assert!(status == 0 && said.contains(" compared), "), "{said}");
}

#[test]
fn a_run_that_could_find_nothing_says_so() {
    let declining = code::note(json!({"note": "decline"}));
    let parsers = Parsers::with(&[("shy", &declining), ("own", &Planted::Nothing.splitter("own"))]);
    let (status, said) = fuzz_among(&parsers, b"a\n1\n", &["shy.wasm", "--runs=5"]);
    assert!(status == 0 && said.contains("no seed suited the parser") && said.contains("seed.own"), "{said}");
    let (status, said) = fuzz_among(&parsers, b"a\n1\n", &["own.wasm", "--against=shy.wasm", "--runs=5"]);
    assert!(status == 1 && said.contains("nothing was compared") && !said.contains("no seed suited"), "{said}");
}

#[test]
fn damage_that_passes_without_a_word_is_found_as_far_as_the_format_could_tell() {
    let found = |format: Value| {
        let parsers = Parsers::with(&[]);
        let manifest = json!({"name": "own", "version": "1", "formats": [format], "signatures": [{"hex": "6f776e"}]});
        parsers.add_with_manifest(manifest, "", &Planted::Nothing.splitter("own"));
        // Zeros over the first line end lose a row, and those in the long cell only change a value.
        let seed = format!("own\n{}\n", "x".repeat(400));
        let (_, said) = fuzz_among(&parsers, seed.as_bytes(), &["own.wasm", "--runs=600"]);
        let is_found = |how, what| said.lines().any(|line| line.contains(how) && line.contains(what));
        [is_found("cut to", "other rows"), is_found("zeroed", "in place of"), is_found("zeroed", "other rows")]
    };
    assert_eq!(found(json!({"name": "own"})), [true, true, false]);
    assert_eq!(found(json!({"name": "own", "open_ended": true})), [false, true, false]);
    assert_eq!(found(json!({"name": "own", "checksummed": true})), [true, true, true]);
}

/// `formats.rs` holds each of these files to its outcome. Here it must also stay within the fuzzer's tight limits.
#[test]
fn what_the_fuzzer_has_found_stays_mended() {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/hostile/found");
    let folders: Vec<_> = found.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let (parser, scratch) = (folder.file_name().unwrap(), tempfile::tempdir().unwrap());
        let mut command = rowgate();
        let run = command
            .current_dir(&scratch)
            .args(["parser", "fuzz", "--runs=0"])
            .arg(parser)
            .arg(&folder)
            .output()
            .unwrap();
        assert!(run.status.success(), "{run:?}");
    }
}

#[test]
fn the_native_targets_survive_mutated_seeds() {
    type Target = fn(&[u8]) -> bool;
    let all: [(&str, Target); 7] = [
        ("intake", targets::intake),
        ("cells", targets::cells),
        ("table", targets::table),
        ("frames", targets::frames),
        ("nested", targets::nested),
        ("options", targets::options),
        ("schema", targets::schema),
    ];
    for (name, target) in all {
        for seed in Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds").join(name).read_dir().unwrap() {
            let (seed, rng) = (std::fs::read(seed.unwrap().path()).unwrap(), &mut fastrand::Rng::with_seed(1));
            assert!(target(&seed), "a seed of {name} is not accepted: {}", seed.escape_ascii());
            let mut mutant = || {
                let mut bytes = seed.clone();
                rowgate::assurance::fuzz::mutate(&mut bytes, rng, &seed);
                bytes
            };
            let refused = (0..1500).filter(|_| !target(&mutant())).count();
            assert!((1..1500).contains(&refused), "{name} refused {refused}");
        }
    }
}
