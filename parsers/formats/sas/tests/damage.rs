//! Seeded damage to the fixtures: nothing panics, and no cut file is read as if it were whole.

use rowgate_sas::parse;
use rowgate_sdk::testing::run;
use rowgate_sdk::{Error, Limit, Options};

const SAMPLES: [&str; 3] = ["orders.sas7bdat", "orders-edited.sas7bdat", "orders.xpt"];

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../../fixtures/ordinary/typed/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn no_change_to_a_file_causes_a_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for name in SAMPLES {
        let whole = sample(name);
        // Most of a page is unused.
        let used: Vec<_> = (0..whole.len() - 8).filter(|at| whole[at.saturating_sub(7)..at + 8] != [0; 15]).collect();
        let mut refused = 0;
        for _ in 0..20_000 {
            let mut file = whole.clone();
            for _ in 0..rng.usize(1..4) {
                let (at, byte) = (used[rng.usize(..used.len())], [0, 0xFF, rng.u8(..8), rng.u8(..)][rng.usize(..4)]);
                file[at..][..[1, 1, 4, 8][rng.usize(..4)]].fill(byte);
            }
            refused += usize::from(run(parse, file, &Options::default()).is_err());
        }
        assert!((2000..18_000).contains(&refused), "{name}: {refused} were refused");
    }
}

#[test]
fn a_cut_file_is_refused_or_warned_of() {
    for name in SAMPLES {
        let whole = sample(name);
        // A transport file that ends with its header is a sound one with no rows.
        let no_rows = whole.windows(8).position(|bytes| bytes == b"OBS     ").map(|at| at + 60);
        for length in (0..whole.len()).filter(|length| Some(*length) != no_rows) {
            let is_silent =
                run(parse, &whole[..length], &Options::default()).is_ok_and(|read| read.warnings.is_empty());
            assert!(!is_silent, "{name} cut to {length} bytes");
        }
    }
}

#[test]
fn members_count_as_entries() {
    let mut options = Options::default();
    options.limits.entries = 2;
    let outcome = |members| run(parse, sample("orders.xpt").repeat(members), &options);
    assert_eq!(outcome(2).unwrap().listed_tables.len(), 2);
    assert_eq!(outcome(3).unwrap_err().refusal().unwrap().limit, Some(Limit::Entries));
}

#[test]
fn text_that_quotes_a_header_is_declined() {
    let text = "HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!000000000000000000000000000000  \nis how it starts\n";
    assert_eq!(run(parse, text, &Options::default()), Err(Error::Declined));
}
