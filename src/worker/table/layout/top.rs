//! The top of a table: where it starts, which rows are its header, and what the uploader should know of those guesses.

use std::ops::Range;

use super::header::RowRole;
use super::stack::{self, Stack};
use super::start::{Candidate, Grid, Start};
use super::titles;
use crate::model::problem::Result;
use crate::model::remedy::Remedy;
use crate::model::tidy::Step;
use crate::model::warning::{Warning, WarningCode};
use crate::value::text::{count, grouped, quoted};
use crate::worker::table::infer::margin::CLEAR;

/// A header that nobody has asked for is not taken to be deeper.
pub const MOST_HEADER_ROWS: usize = 12;
/// One word above a typed column may be an odd cell.
const FEWEST_NAMES: usize = 2;

pub struct Top {
    /// The indexes of the header's rows. With no header it is empty, and starts at the first record.
    pub header: Range<usize>,
    /// What `tidy` makes of a header of several rows.
    pub stack: Option<Stack>,
    /// Whether it would make anything of this one.
    pub is_stacked: bool,
    pub warnings: Vec<Warning>,
}

impl Top {
    pub fn find(grid: &Grid<'_>) -> Result<Self> {
        let (options, given) = (&grid.rules.options, grid.rules.options.has_header());
        let named = match (&options.schema, &grid.rules.matcher) {
            (Some(schema), Some(matcher)) if given != Some(false) => {
                matcher.header_row(grid.chunk, grid.rows, schema, grid.rules)?
            }
            _ => None,
        };
        let only = |index| grid.candidate(index).map(|best| Start { best, rival: None });
        let Start { best, rival } = match (named, options.skip_rows) {
            (Some(header), _) => only(header)?,
            (None, Some(_)) => only(0)?,
            (None, None) if given == Some(false) => only(titles::table_start(grid.chunk, grid.rows, grid.rules)?)?,
            (None, None) => grid.weigh_starts(titles::table_start(grid.chunk, grid.rows, grid.rules)?)?,
        };
        let has_header = given.unwrap_or(named.is_some() || best.lead >= 0);
        let (mut header, mut stack, mut deeper, mut is_stacked) = (best.index..best.index, None, None, false);
        match options.header_rows {
            _ if !has_header => {}
            Some(rows) => header = deepen(grid, &best, rows as usize)?,
            None => {
                let block = header_block(grid, &best)?;
                let stacked = stack::rows(grid, &best, &block)?;
                (header.end, is_stacked) = (best.index + 1, stacked.len() > 1);
                if is_stacked && options.tidy.has(Step::Header) {
                    stack = Some(Stack::new(grid, stacked.clone(), &best, named.is_some())?);
                    header = stacked;
                }
                deeper = further_header_rows(grid, best.index, &header, block)?;
            }
        }
        let mut warnings = Vec::from_iter(skipped_rows(grid, header.start)?);
        let rival = rival.filter(|rival| deeper.is_none() || rival.abs_diff(best.index) > 1);
        warnings.extend(deeper);
        warnings.extend(
            rival
                .filter(|rival| !header.contains(rival))
                .map(|rival| other_start(grid, best.index, rival))
                .transpose()?,
        );
        if given.is_none() && named.is_none() && best.lead < CLEAR {
            warnings.push(doubtful_header(grid, best.index, has_header)?);
        }
        Ok(Self { header, stack, is_stacked, warnings })
    }
}

/// The `rows` rows around the best header: those below it that are names, then those above it that span it.
fn deepen(grid: &Grid<'_>, best: &Candidate, rows: usize) -> Result<Range<usize>> {
    let found = header_block(grid, best)?;
    let start = found.end.saturating_sub(rows).clamp(found.start, best.index);
    Ok(start..grid.rows.len().min(start + rows))
}

/// The header, with the rows beside it that look like more of it.
///
/// ```text
/// ;North;;South;                  day;pressure;flow
/// item;units;value;units;value    ;kPa;l/s
/// bolt;12;4.20;9;3.15             2024-03-14;101.2;4.5
/// ```
fn header_block(grid: &Grid<'_>, best: &Candidate) -> Result<Range<usize>> {
    let is_marked = |index: usize| grid.is_marked(index);
    let is_wide = |index: usize| grid.chunk.filled(grid.rows[index]).nth(FEWEST_NAMES - 1).is_some();
    let mut block = best.index..best.index + 1;
    while block.len() < MOST_HEADER_ROWS
        && let Some(above) = block.start.checked_sub(1)
        && (grid.spans_the_next(above) || (is_marked(above) && is_marked(block.start) && is_wide(above)))
    {
        block.start = above;
    }
    // The last row is left, so that a table keeps a record to show its types.
    while block.len() < MOST_HEADER_ROWS && block.end + 1 < grid.rows.len() && !grid.follows_gap(block.end) {
        let (next, votes) = (block.end, grid.votes_under(best, block.end)?);
        let is_telling =
            votes.names >= FEWEST_NAMES || grid.holds_units(next) || (is_wide(next) && grid.familiar(next) > 0);
        let is_names = votes.role() == RowRole::Names && votes.data.is_empty() && is_telling;
        if !(is_names || (is_marked(next) && is_marked(best.index))) || grid.texts(next).eq(grid.texts(best.index)) {
            break;
        }
        block.end += 1;
    }
    Ok(block)
}

fn skipped_rows(grid: &Grid<'_>, start: usize) -> Result<Option<Warning>> {
    if start == 0 {
        return Ok(None);
    }
    let message = format!(
        "passed over {} above the table, starting with {}; set `skip_rows` to choose where the table starts",
        count(start as u64, "row"),
        first_value(grid, 0)?,
    );
    let warning = Warning::new(WarningCode::SkippedRows, message).at(Some(grid.rows[0].number), None);
    Ok(Some(warning.times(start as u64).remedies([start_at(grid, 0)])))
}

/// For the rows of `block` that are not in the `header`, whose best row is `best`.
fn further_header_rows(
    grid: &Grid<'_>,
    best: usize,
    header: &Range<usize>,
    block: Range<usize>,
) -> Result<Option<Warning>> {
    let Some(other) = block.clone().find(|index| !header.contains(index)) else { return Ok(None) };
    let message = format!(
        "row {}, which starts with {}, looks like more of the header in row {}, and was {}; set `header_rows` to join them",
        number(grid, other),
        first_value(grid, other)?,
        number(grid, best),
        if other < best { "passed over" } else { "kept as data" },
    );
    let label = format!("Join rows {} to {} as the header", number(grid, block.start), number(grid, block.end - 1));
    let join = Remedy::new(label, "header_rows", block.len()).and("skip_rows", grid.rows[block.start].number - 1);
    let warning = Warning::new(WarningCode::HeaderRows, message).at(Some(grid.rows[other].number), None);
    let remedies = [join, Remedy::new("Keep a header of one row", "header_rows", 1)];
    Ok(Some(warning.times(block.len() as u64 - 1).remedies(remedies)))
}

fn other_start(grid: &Grid<'_>, taken: usize, rival: usize) -> Result<Warning> {
    let message = format!(
        "the table was taken to start in row {}, with {}, and could start in row {}, with {}; set `skip_rows`",
        number(grid, taken),
        first_value(grid, taken)?,
        number(grid, rival),
        first_value(grid, rival)?,
    );
    let warning = Warning::new(WarningCode::Assumed, message).at(Some(grid.rows[taken].number), None);
    Ok(warning.remedies([taken, rival].map(|index| start_at(grid, index))))
}

fn doubtful_header(grid: &Grid<'_>, index: usize, has_header: bool) -> Result<Warning> {
    let row = number(grid, index);
    let remedy = |is_header| {
        Remedy::new(
            format_args!("Read row {row} as {}", if is_header { "the header" } else { "data" }),
            "header",
            is_header,
        )
    };
    let warning = if has_header {
        let value = first_value(grid, index)?;
        let message =
            format!("row {row} was read as the header, but {value} could be a value as well as a name; set `header`");
        Warning::new(WarningCode::Assumed, message)
    } else {
        let message =
            format!("row {row} holds data, so the columns were numbered; set `header` to true if it holds their names");
        Warning::new(WarningCode::NoHeader, message)
    };
    Ok(warning.at(Some(grid.rows[index].number), None).remedies([true, false].map(remedy)))
}

fn start_at(grid: &Grid<'_>, index: usize) -> Remedy {
    Remedy::new(format_args!("Start at row {}", number(grid, index)), "skip_rows", grid.rows[index].number - 1)
}

fn number(grid: &Grid<'_>, index: usize) -> String {
    grouped(grid.rows[index].number.into())
}

/// Quoted for a message.
fn first_value(grid: &Grid<'_>, index: usize) -> Result<String> {
    Ok(quoted(&grid.first_value(index)?))
}
