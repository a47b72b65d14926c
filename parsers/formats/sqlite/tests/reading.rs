//! What SQLite itself would not write, made by changing what it did.

use rowgate_sdk::testing::{Parsed, Value, run};
use rowgate_sdk::{Limit, Options, RefusalCode, Result};

const SAMPLE: &[u8] = include_bytes!("../../../../fixtures/ordinary/typed/table.sqlite");
/// A thousand rows, in pages of 4,096 bytes.
const TALL: &[u8] = include_bytes!("../../../../fixtures/metered/table.sqlite");
const WITH_SHADOW_TABLES: &[u8] = include_bytes!("../../../../fixtures/hostile/sqlite/virtual_table.sqlite");

fn read(file: &[u8], table: Option<&str>) -> Result<Parsed> {
    let mut options = Options::default();
    options.table = table.map(String::from);
    run(rowgate_sqlite::parse, file, &options)
}

fn code(outcome: Result<Parsed>) -> Option<RefusalCode> {
    Some(outcome.err()?.refusal()?.code)
}

fn replaced(file: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = file.windows(old.len()).position(|bytes| bytes == old).unwrap();
    [&file[..at], new, &file[at + old.len()..]].concat()
}

#[test]
fn a_stored_nan_is_null() {
    let file = replaced(SAMPLE, &0.125_f64.to_be_bytes(), &f64::NAN.to_be_bytes());
    assert_eq!(read(&file, None).unwrap().values()[1][2], Value::Null);
}

#[test]
fn an_old_writers_stale_page_count_is_not_believed() {
    let mut file = TALL.to_vec();
    file[28..32].copy_from_slice(&2_u32.to_be_bytes());
    assert_eq!(code(read(&file, None)), Some(RefusalCode::Malformed));
    file[92..96].fill(0);
    assert_eq!(read(&file, None).unwrap().values().len(), 1000);
    assert_eq!(code(read(&file[..file.len() - 1], None)), Some(RefusalCode::Malformed));
}

#[test]
fn a_sector_of_zeros_never_changes_the_rows_in_silence() {
    let whole = read(TALL, None).unwrap().values();
    for start in (512..TALL.len()).step_by(512) {
        let mut file = TALL.to_vec();
        file[start..start + 512].fill(0);
        assert!(read(&file, None).ok().is_none_or(|parsed| parsed.values() == whole), "at {start}");
    }
}

#[test]
fn a_name_that_is_not_text_is_warned_of() {
    let parsed = read(&replaced(SAMPLE, b"price", b"pr\xEDce"), None).unwrap();
    assert_eq!((&*parsed.tables[0].columns[2].name, parsed.warnings[0].column), ("pr\u{FFFD}ce", Some(3)));
}

#[test]
fn internal_tables_are_read_only_by_name() {
    assert_eq!(read(WITH_SHADOW_TABLES, Some("*")).unwrap().tables.len(), 1);
    let refusal = read(WITH_SHADOW_TABLES, Some("notes")).unwrap_err();
    let offered = &refusal.refusal().unwrap().remedies[0].options["table"];
    assert_eq!(read(WITH_SHADOW_TABLES, Some(offered)).unwrap().text(), [["1", "a"]]);
}

#[test]
fn limits_are_kept() {
    let limit = |lower: fn(&mut Options)| {
        let mut options = Options::default();
        lower(&mut options);
        run(rowgate_sqlite::parse, WITH_SHADOW_TABLES, &options).unwrap_err().refusal().unwrap().limit
    };
    assert_eq!(limit(|options| options.limits.entries = 3), Some(Limit::Entries));
    assert_eq!(limit(|options| options.limits.cell = 2), Some(Limit::Cell));
}

#[test]
fn no_mutation_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut read_whole = 0;
    for _ in 0..20_000 {
        let mut file = rng.choice([SAMPLE, WITH_SHADOW_TABLES]).unwrap().to_vec();
        for _ in 0..rng.usize(1..6) {
            let at = rng.usize(16..file.len());
            file[at] = if rng.bool() { rng.u8(..) } else { rng.choice(*b"\0\xFF'\"[(),-/*x").unwrap() };
        }
        read_whole += usize::from(read(&file, rng.choice([None, Some("3"), Some("6")]).unwrap()).is_ok());
    }
    assert!(read_whole > 1000, "only {read_whole} got as far as their rows");
}
