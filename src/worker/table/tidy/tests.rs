//! What must hold of any table, whatever the steps make of it.

use fastrand::Rng;

use crate::worker::table::testing::{STYLES, Sheet, rules, spelling};
use crate::worker::table::{HEAD_ROWS, Traits};

const TIDY: [(&str, &str); 1] = [("tidy", "all")];

/// A header and its records. The first column is a key, and each other has one kind of value.
fn clean_lines(rng: &mut Rng, rows: usize) -> Vec<String> {
    let styles: Vec<_> = (0..rng.usize(1..5)).map(|_| rng.u8(..STYLES)).collect();
    let header = ["sku", "amount", "value", "rate", "score"][..=styles.len()].join(";");
    let record = |row| styles.iter().fold(format!("K{row}"), |line, style| format!("{line};{}", spelling(*style, rng)));
    [header].into_iter().chain((0..rows).map(record)).collect()
}

fn length(seed: u64, rng: &mut Rng) -> usize {
    if seed.is_multiple_of(25) { HEAD_ROWS as usize - 5 + rng.usize(..600) } else { rng.usize(2..60) }
}

#[test]
fn tidying_a_clean_table_changes_nothing() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let rows = length(seed, rng);
        let sheet = Sheet::of_text(&clean_lines(rng, rows).join("\n"));
        let [plain, tidy] = [&[][..], &TIDY].map(|options| sheet.read(&rules(Traits::default(), options), 1000));
        let said = |sent: &crate::worker::table::testing::Sent| serde_json::json!([sent.columns, sent.summary]);
        assert_eq!(said(&plain), said(&tidy), "seed {seed}");
        assert!(plain.cells() == tidy.cells(), "seed {seed}");
    }
}

#[test]
fn every_row_is_returned_rejected_or_listed_however_the_rows_are_batched() {
    let odd_rows =
        ["Total;12", "Subtotal;;3", "Source: a count", "", "K0", "K0;1;2;3;4;5;6", "Printed:;today", ";kg;l/s"];
    let (mut steps, rules) =
        (std::collections::BTreeSet::new(), rules(Traits::default(), &[("tidy", "all"), ("skip_rows", "0")]));
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let rows = length(seed, rng);
        let mut lines = clean_lines(rng, rows);
        for _ in 0..rng.usize(..6) {
            let at = rng.choice([1, rng.clone().usize(1..lines.len()), lines.len(), lines.len()]).unwrap();
            lines.insert(at, rng.choice(odd_rows).unwrap().into());
        }
        let sheet = Sheet::of_text(&lines.join("\n"));
        let [sent, in_pieces] = [usize::MAX, rng.usize(1..8)].map(|batch| sheet.read(&rules, batch));
        assert_eq!(
            (sent.row_numbers(), &sent.summary.tidied),
            (in_pieces.row_numbers(), &in_pieces.summary.tidied),
            "seed {seed}"
        );

        let listed = sent.summary.tidied.iter().flat_map(|tidied| tidied.rows.clone());
        let mut all: Vec<_> =
            sent.row_numbers().into_iter().chain(sent.rejects.iter().map(|reject| reject.row)).chain(listed).collect();
        all.sort_unstable();
        let has_header = sent.summary.read_as["header"] == true;
        assert!(
            all.is_sorted_by(|a, b| a < b) && all.len() + usize::from(has_header) == sheet.rows.len(),
            "seed {seed}"
        );
        let is_a_record = |row: &u32| lines[*row as usize - 1].starts_with('K');
        let lost = sent
            .summary
            .tidied
            .iter()
            .flat_map(|tidied| &tidied.rows)
            .find(|row| is_a_record(row) && lines[**row as usize - 1] != "K0");
        assert_eq!(lost, None, "seed {seed}");
        steps.extend(sent.summary.tidied.iter().filter(|tidied| !tidied.rows.is_empty()).map(|tidied| tidied.step));
    }
    assert_eq!(steps.len(), 2, "the seeds must lose rows to both the header and the footer");
}
