//! Random documents, sound and damaged, must mean what they mean to serde_json, whatever the block size.

use fastrand::Rng;
use rowgate_sdk::testing::{self, Parsed, Value};
use rowgate_sdk::{Options, Result};
use serde_json::{Map, Value as Json};

const KEYS: [&str; 6] = ["id", "", "név", r#"a\"\u0062"#, "a key that is longer than two lanes are", "twelve bytes"];
const PIECES: [&str; 10] =
    ["a", "plain text of some length", "東京", r"\n", r"\\", r#"\""#, r"\u00e9", r"\ud83d\ude00", r"\/", "},{"];
const DAMAGE: &[u8] = b"\"\\{}[],:.-+eE019 \n\tux\x00\xFF";

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn digits(rng: &mut Rng) -> String {
    (rng.u64(..) >> rng.u32(..64)).to_string()
}

fn value(rng: &mut Rng, depth: u32) -> String {
    match rng.u32(..if depth < 3 { 8 } else { 6 }) {
        0 => pick(rng, &["null", "true", "false"]).into(),
        1 => format!("{}{}", pick(rng, &["", "-"]), digits(rng)),
        2 | 3 => format!("{}.{}{}", rng.i32(-20..20), digits(rng), pick(rng, &["", "", "", "e5", "E-07"])),
        4 | 5 => format!("\"{}\"", (0..rng.u32(..5)).map(|_| pick(rng, &PIECES)).collect::<String>()),
        6 => format!("[{}]", (0..rng.u32(..3)).map(|_| value(rng, depth + 1)).collect::<Vec<_>>().join(", ")),
        _ => format!("{{\"k\":{}}}", value(rng, depth + 1)),
    }
}

/// Mostly alike, as in real files, so that guessed keys are exercised.
fn records(rng: &mut Rng, spacings: &[&str]) -> Vec<String> {
    let space = pick(rng, spacings);
    let record = |_| {
        let mut keys = KEYS.to_vec();
        if rng.u32(..8) == 0 {
            rng.shuffle(&mut keys);
            keys.truncate(rng.usize(..KEYS.len()));
        }
        let members: Vec<_> = keys.iter().map(|key| format!("{space}\"{key}\":{space}{}", value(rng, 0))).collect();
        format!("{{{}{space}}}", members.join(","))
    };
    (0..12).map(record).collect()
}

fn read(file: &[u8], rng: &mut Rng) -> Result<Parsed> {
    let mut options = Options::default();
    (options.format, options.encoding) = (Some("json".into()), Some("utf-8".into()));
    let run =
        |block| testing::run_with(|input, output| rowgate_json::parse_in_blocks(input, &options, output, block), file);
    let whole = run(1 << 16);
    for block in [rng.usize(1..20), rng.usize(20..600)] {
        // Bytes that are not text may be met before or after another fault.
        if str::from_utf8(file).is_ok() {
            assert_eq!(run(block), whole, "blocks of {block}: {}", file.escape_ascii());
        } else {
            assert!(run(block).is_err());
        }
    }
    whole
}

/// `None` if there is a bad row. Nulls are left out, since a missing key is one too.
fn objects(parsed: &Parsed) -> Option<Vec<Map<String, Json>>> {
    let json = |cell: Value| match cell {
        Value::Null => Some(Json::Null),
        Value::Bool(value) => Some(value.into()),
        Value::String(text) => Some(text.into()),
        Value::Number(text) | Value::Json(text) => Some(serde_json::from_str(&text).unwrap_or_else(|error| {
            assert!(is_out_of_range(&error), "{text}");
            Json::Null
        })),
        _ => None,
    };
    let object = |row: Vec<Value>| {
        let names = parsed.tables[0].columns.iter().map(|column| column.name.clone());
        let cells: Vec<_> = row.into_iter().map(json).collect::<Option<_>>()?;
        Some(without_nulls(names.zip(cells).collect()))
    };
    parsed.values().into_iter().map(object).collect()
}

fn without_nulls(mut object: Map<String, Json>) -> Map<String, Json> {
    object.retain(|_, value| !value.is_null());
    object
}

/// The grammar allows such numbers, but serde_json cannot hold them.
fn is_out_of_range(error: &serde_json::Error) -> bool {
    error.to_string().starts_with("number out of range")
}

#[test]
fn lines_agree() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let lines = records(&mut rng, &["", " ", "\t"]);
        let expected = lines.iter().map(|line| without_nulls(serde_json::from_str(line).unwrap())).collect();
        let file = lines.join(pick(&mut rng, &["\n", "\r\n"]));
        let parsed = read(file.as_bytes(), &mut rng).unwrap();
        assert_eq!(objects(&parsed), Some(expected), "{file}");
        assert!(parsed.tables[0].rows.iter().map(|row| row.number).eq(1..=12));
    }
}

#[test]
fn arrays_agree_even_when_damaged() {
    let mut rng = Rng::with_seed(2);
    let (mut sound, mut broken) = (0, 0);
    for _ in 0..6000 {
        let mut file = format!("[{}]", records(&mut rng, &["", " ", "\n    "]).join(",")).into_bytes();
        let (at, byte) = (rng.usize(2..file.len()), DAMAGE[rng.usize(..DAMAGE.len())]);
        match rng.u32(..8) {
            0 => {}
            1 => file.truncate(at),
            2 | 3 => drop(file.remove(at)),
            4 | 5 => file.insert(at, byte),
            _ => file[at] = byte,
        }
        let found = read(&file, &mut rng).ok().and_then(|parsed| objects(&parsed));
        match serde_json::from_slice::<Vec<Map<String, Json>>>(&file) {
            Ok(expected) => {
                sound += 1;
                assert_eq!(found, Some(expected.into_iter().map(without_nulls).collect()), "{}", file.escape_ascii());
            }
            Err(error) if is_out_of_range(&error) => {}
            Err(error) => {
                broken += 1;
                assert_eq!(found, None, "{error}: {}", file.escape_ascii());
            }
        }
    }
    assert!(sound > 1000 && broken > 1000, "{sound} sound, {broken} broken");
}
