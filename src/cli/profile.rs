//! A report's profiles as a table on the terminal, a line for each column.

use std::io::Write;

use super::terminal::{aligned, plain};
use super::{Failure, destination};
use crate::model::profile::{Bin, Profile};
use crate::model::report::{ColumnFacts, Report};
use crate::value::text::{escape, grouped};

const HEADS: [&str; 9] = ["column", "type", "nulls", "distinct", "min", "max", "mean", "histogram", "commonest"];
const CHARACTERS: usize = 24;

/// Shows nothing unless profiles were asked for.
pub fn show(report: &Report) -> Result<(), Failure> {
    let lines = report.columns.iter().filter_map(|column| Some(line(column, column.profile.as_ref()?)));
    let lines: Vec<_> = [HEADS.map(String::from)].into_iter().chain(lines).map(Vec::from).collect();
    if lines.len() == 1 {
        return Ok(());
    }
    let table = aligned(lines, 1, |index| matches!(HEADS[index], "nulls" | "distinct" | "mean"));
    destination::write_stdout(|mut out| write!(out, "\n{table}"))
}

fn line(column: &ColumnFacts, profile: &Profile) -> [String; 9] {
    let commonest = profile.top.first().filter(|top| top.count > 1);
    [
        escape(&column.name, CHARACTERS),
        column.kind.name().into(),
        grouped(column.nulls),
        format!("{}{}", if profile.estimated { "~" } else { "" }, grouped(profile.distinct)),
        plain(&profile.min, CHARACTERS),
        plain(&profile.max, CHARACTERS),
        profile.mean.map(six_digits).unwrap_or_default(),
        bars(&profile.histogram),
        commonest.map(|top| format!("{} ({})", plain(&top.value, CHARACTERS), grouped(top.count))).unwrap_or_default(),
    ]
}

fn six_digits(number: f64) -> String {
    plain(&format!("{number:.5e}").parse().unwrap_or(number).into(), CHARACTERS)
}

/// Only an empty bin is blank.
fn bars(bins: &[Bin]) -> String {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let highest = bins.iter().map(|bin| bin.count).fold(1, u64::max);
    bins.iter().map(|bin| BARS[(bin.count * 8).div_ceil(highest) as usize]).collect()
}
