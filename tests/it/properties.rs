//! Seeded properties of the whole pipeline.

use fastrand::Rng;
use serde_json::Value;

use crate::support::ingest;

fn cell(style: u8, rng: &mut Rng) -> String {
    let (a, b) = (rng.u32(1..=12), rng.u32(1..=14));
    match style {
        0 => rng.i32(-5000..5000).to_string(),
        1 => format!("{a}.{b}"),
        2 => format!("{a},{b}"),
        3 => format!("{a}.{b:03}"),
        4 => format!("{a},{b:03}"),
        5 => format!("{a} {b:03}"),
        6 => format!("{a},{b:03}.5"),
        7 => format!("{a}/{b}/2024"),
        8 => format!("{b}/{a}/2024"),
        9 => format!("{b}.{a}.2024"),
        10 => format!("{a}/{b}/24"),
        11 => format!("{a}'{b:03},5"),
        _ => rng.choice(["", "NA", "007", "red", "a b", "5\" nail", "é", "#1"]).unwrap().into(),
    }
}

/// Untidy on purpose: titles, blank and ragged rows, and columns whose marks may or may not be provable.
fn untidy_file(rng: &mut Rng) -> String {
    let delimiter = rng.choice([";", "\t", "|", "; "]).unwrap();
    let styles: Vec<u8> = (0..rng.usize(1..5)).map(|_| rng.u8(..14)).collect();
    let mut lines = vec![rng.choice(["", "Report\n", "# note\n\n", "\n"]).unwrap().to_owned()];
    if rng.u8(..4) > 0 {
        lines.push((0..styles.len()).map(|index| format!("c{index}")).collect::<Vec<_>>().join(delimiter) + "\n");
    }
    for _ in 0..rng.usize(1..8) {
        let width = if rng.u8(..12) == 0 { rng.usize(..styles.len() + 2) } else { styles.len() };
        let cells =
            styles.iter().cycle().take(width).map(|style| cell(if rng.u8(..15) == 0 { 12 } else { *style }, rng));
        lines.push(cells.collect::<Vec<_>>().join(delimiter) + "\n");
    }
    lines.concat()
}

#[test]
fn sending_read_as_back_gives_the_same_rows() {
    let mut with_marks = 0;
    for seed in 0..300 {
        let file = untidy_file(&mut Rng::with_seed(seed));
        let first = ingest("file.csv", &file, &["--on-bad-row=skip"]);
        if first.json["code"] == "empty" {
            continue;
        }
        let guesses = first.json["read_as"].as_object().unwrap_or_else(|| panic!("seed {seed}: {}", first.json));
        let flag = |(name, value): (&String, &Value)| {
            format!("--{}={}", name.replace('_', "-"), value.as_str().map_or(value.to_string(), Into::into))
        };
        let flags: Vec<String> = guesses.iter().map(flag).chain(["--on-bad-row=skip".into()]).collect();
        let again = ingest("file.csv", &file, &flags.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(
            (again.rows(), again.names(), again.types()),
            (first.rows(), first.names(), first.types()),
            "seed {seed}: {flags:?}\n{file}"
        );
        with_marks +=
            usize::from(["decimal", "thousands", "date_order"].iter().any(|mark| guesses.contains_key(*mark)));
    }
    assert!(with_marks > 100, "only {with_marks} files had a mark to guess");
}
