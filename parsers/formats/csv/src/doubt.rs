//! Putting a close guess into words: the first row that two readings disagree on, both ways.

use rowgate_sdk::{Output, Remedy, Result, Warning, WarningCode};

use crate::dialect::Dialect;
use crate::reading::{Reading, Row};
use crate::source::Source;
use crate::wrapping::Wrapping;

/// So many rows are compared.
const ROWS_COMPARED: usize = 200;
/// So many cells of a row are shown, and so many characters of a cell.
const CELLS_SHOWN: usize = 5;
const CHARS_SHOWN: usize = 30;

/// A believable reading that was not taken.
pub struct Rival {
    pub reading: Reading,
    /// Where to start looking for a difference.
    pub from_row: u32,
}

impl Rival {
    /// The same dialect with another quote, which first matters at `from_row`.
    pub fn with_quote(dialect: Dialect, quote: Option<u8>, from_row: u32) -> Self {
        Self { reading: Reading::Delimited(Dialect { quote, ..dialect }), from_row }
    }
}

impl From<Dialect> for Rival {
    fn from(dialect: Dialect) -> Self {
        Reading::Delimited(dialect).into()
    }
}

impl From<Reading> for Rival {
    fn from(reading: Reading) -> Self {
        Self { reading, from_row: 1 }
    }
}

/// Warns, unless no rival gives other cells than `taken` does.
pub fn report(source: &Source, taken: &Reading, rivals: &[Rival], output: &mut Output) -> Result {
    let mut warning = None;
    for rival in rivals {
        let [ours, theirs] = [taken, &rival.reading].map(|it| it.excerpt(source, rival.from_row, ROWS_COMPARED));
        let Some((ours, theirs)) = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs) else { continue };
        let changes = changes(taken, &rival.reading);
        let Some((option, value)) = changes.first() else { continue };
        let first = warning.take().unwrap_or_else(|| {
            let message = format!(
                "row {} was read as {}, but with `{option}` set to {} it is {}; set `{option}` to settle it",
                ours.number,
                describe(ours),
                spelt(value),
                describe(theirs),
            );
            Warning::new(WarningCode::Assumed, message).at_row(ours.number)
        });
        let remedy = Remedy::new(label(option, value), option, value);
        warning = Some(first.remedy(changes.iter().fold(remedy, |remedy, (option, value)| remedy.and(option, value))));
    }
    warning.map_or(Ok(()), |warning| output.warn(warning))
}

/// The options that lead from one reading to the other. The one that matters most is first.
fn changes(from: &Reading, to: &Reading) -> Vec<(&'static str, String)> {
    let (before, mut after) = (from.options(), to.options());
    let is_wrapping = |(option, _): &(&str, String)| *option == Wrapping::OPTION;
    if before.iter().any(is_wrapping) && !after.iter().any(is_wrapping) {
        after.push((Wrapping::OPTION, "none".into()));
    }
    after.retain(|setting| !before.contains(setting));
    after.sort_by_key(|setting| !is_wrapping(setting));
    after
}

fn label(option: &str, value: &str) -> String {
    match (option, value) {
        ("delimiter", "none") => "Read each line as one cell".into(),
        ("delimiter", "fixed") => "Cut the lines into aligned columns".into(),
        ("delimiter", _) => format!("Split the lines at {}", spelt(value)),
        ("quote", "none") => "Read quotes as plain text".into(),
        ("quote", _) => "Read quotes as enclosing values".into(),
        ("widths", _) => format!("Cut the lines at the widths {value}"),
        (Wrapping::OPTION, "none") => "Keep each line as it is written".into(),
        _ => format!("Set {option} to {}", spelt(value)),
    }
}

fn spelt(value: &str) -> String {
    match value {
        "\t" => "tab".into(),
        " " => "space".into(),
        "\"" => "the double quote".into(),
        "none" | "fixed" => value.into(),
        _ => format!("\"{}\"", value.escape_debug()),
    }
}

fn describe(row: &Row) -> String {
    let shown = |cell: &String| {
        let start = cell.chars().take(CHARS_SHOWN).map(|c| if c.is_control() { ' ' } else { c });
        let more = if cell.chars().count() > CHARS_SHOWN { "…" } else { "" };
        format!("[{}{more}]", start.collect::<String>())
    };
    let cells = row.cells.iter().take(CELLS_SHOWN).map(shown).collect::<Vec<_>>().join(" ");
    let spans_lines = row.cells.iter().any(|cell| cell.contains(['\n', '\r']));
    let lines = if spans_lines { " over several lines" } else { "" };
    match row.width {
        0 => "a bad row, with a quote that is never closed".into(),
        1 => format!("the one cell {cells}{lines}"),
        width if width > CELLS_SHOWN => format!("{width} cells{lines}, starting {cells}"),
        width => format!("the {width} cells {cells}{lines}"),
    }
}
