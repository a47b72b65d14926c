//! The options, and damage.

use rowgate_sdk::testing::{self, Parsed, Value};
use rowgate_sdk::{Error, Options, Result};

fn read(file: &[u8], given: &[(&str, &str)]) -> Result<Parsed> {
    let mut options = Options::default();
    (options.limits.rows, options.limits.cell) = (1000, 1000);
    options.parser.extend(given.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    testing::run(rowgate_orc::parse, file, &options)
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../../fixtures/{name}.orc")).unwrap()
}

fn samples() -> impl Iterator<Item = Vec<u8>> {
    let same = ["", ".v11", ".zlib", ".snappy", ".lz4", ".zstd"].map(|codec| format!("same/table{codec}"));
    let typed = ["nested", "hive_11", "spark", "draft"].map(|name| format!("typed/{name}"));
    same.into_iter().chain(typed).map(|name| fixture(&format!("ordinary/{name}")))
}

#[test]
fn an_option_settles_what_the_file_leaves_open() {
    let settled = |name: &str, option, value| {
        let parsed = read(&fixture(&format!("hostile/orc/{name}")), &[(option, value)]).unwrap();
        assert_eq!(parsed.warnings, []);
        parsed.values()[0][0].clone()
    };
    assert_eq!(settled("no_calendar", "orc_calendar", "hybrid"), Value::Date(-719_162));
    assert_eq!(settled("no_calendar", "orc_calendar", "proleptic"), Value::Date(-719_164));
    for name in ["no_zone", "unknown_zone"] {
        assert_eq!(settled(name, "orc_zone", "Australia/Sydney"), Value::Timestamp(1_420_070_400_000_000_000));
    }
}

#[test]
fn text_that_starts_with_the_magic_is_declined() {
    for text in ["ORC", "ORCID,name\n1,ORC\n", "ORCID\u{1}name\r\n1\u{1}Åsa\r\n\u{1a}"] {
        assert_eq!(read(text.as_bytes(), &[]), Err(Error::Declined), "{text}");
    }
}

#[test]
fn a_file_that_is_cut_is_never_read() {
    for file in samples() {
        assert!((0..file.len()).all(|length| read(&file[..length], &[]).is_err()));
    }
}

#[test]
fn changed_bytes_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for file in samples() {
        let refusals = (0..8 * file.len()).map(|round| round / 8).filter(|at| {
            let mut changed = file.clone();
            changed[*at] = [0, 0xff, file[*at] ^ 1 << random.u8(..8), random.u8(..)][random.usize(..4)];
            read(&changed, &[]).is_err()
        });
        assert!(refusals.count() > file.len());
    }
}
