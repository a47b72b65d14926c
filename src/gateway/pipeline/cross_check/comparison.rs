//! Walking two readers' cells of one table side by side.

use std::cmp::Ordering;

use super::judge::{Verdict, judge};
use super::record::Replay;
use crate::gateway::verify::ListedCell;
use crate::model::problem::Result;
use crate::protocol::listing::Class;
use crate::value::text::{grouped, quoted};

pub struct Method {
    /// Rows are paired by their numbers, as a sheet states them. Otherwise the n-th row with content is paired with the
    /// other reader's n-th, since readers of text count blank lines and comments differently.
    pub by_number: bool,
    /// As for [`judge`].
    pub forgives: bool,
    /// Why the first reader's cells end before its table does, if they do.
    pub cut_short: Option<&'static str>,
}

#[derive(Default)]
pub struct Tally {
    /// Those that were found the same or different.
    pub cells: u64,
    pub differences: u64,
    pub first_difference: Option<Difference>,
    /// Why the first cell that was not compared was not.
    pub gap: Option<String>,
}

pub struct Difference {
    pub row: u32,
    pub column: u32,
    /// What each reader saw, in words.
    pub seen: [String; 2],
}

pub struct Comparison<'r> {
    first: &'r mut Replay,
    method: Method,
    rows: [RowCount; 2],
    tally: Tally,
    is_over: bool,
}

/// How many of a reader's rows have had content, up to the one with this number.
#[derive(Clone, Copy, Default)]
struct RowCount {
    number: u32,
    count: u32,
}

impl RowCount {
    fn place(&mut self, cell: &ListedCell<'_>, by_number: bool) -> (u32, u32) {
        if cell.row != self.number {
            *self = Self { number: cell.row, count: self.count + 1 };
        }
        (if by_number { cell.row } else { self.count }, cell.column)
    }
}

impl<'r> Comparison<'r> {
    pub fn new(first: &'r mut Replay, method: Method) -> Self {
        Self { first, method, rows: Default::default(), tally: Tally::default(), is_over: false }
    }

    /// Whether no further cell can be compared.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Takes the second reader's next cell, or `None` at the end of its table.
    pub fn push(&mut self, second: Option<&ListedCell<'_>>) -> Result {
        let Self { first, method, rows: [first_rows, second_rows], tally, is_over } = self;
        let second_place = second.map(|cell| second_rows.place(cell, method.by_number));
        while !*is_over {
            let cell = first.cell();
            let order = match (cell.map(|cell| first_rows.place(&cell, method.by_number)), second_place) {
                (Some(first_place), Some(second_place)) => first_place.cmp(&second_place),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) if method.cut_short.is_none() => Ordering::Greater,
                (None, _) => {
                    tally.gap = tally.gap.take().or(method.cut_short.map(Into::into));
                    *is_over = true;
                    break;
                }
            };
            *is_over = !tally.add(cell.as_ref().filter(|_| order.is_le()), second.filter(|_| order.is_ge()), method);
            if order.is_le() {
                first.advance()?;
            }
            if order.is_ge() {
                break;
            }
        }
        Ok(())
    }

    pub fn into_tally(self) -> Tally {
        self.tally
    }
}

impl Tally {
    /// Returns whether later cells can still be paired.
    fn add(&mut self, first: Option<&ListedCell<'_>>, second: Option<&ListedCell<'_>>, method: &Method) -> bool {
        let &ListedCell { row, column, .. } = first.or(second).expect("a place is compared only if a cell is there");
        let has = |class| [first, second].into_iter().flatten().any(|cell| cell.class == class);
        let verdict = judge(first, second, method.forgives);
        let mut leave_out = |why: &str| {
            self.gap.get_or_insert_with(|| format!("in row {}, {why}", grouped(row.into())));
        };
        match verdict {
            _ if has(Class::BadRow) => {
                leave_out("a reader could not tell the cells apart, so the rest was not compared");
                return false;
            }
            // Readers mend bad quoting in their own ways, and may then split all that follows differently.
            Verdict::Differs | Verdict::Unjudged(_) if has(Class::Misquoted) => {
                leave_out("the quoting is irregular, so the rest was not compared");
                return false;
            }
            Verdict::Unjudged(why) => leave_out(why),
            Verdict::Same => self.cells += 1,
            Verdict::Differs => {
                (self.cells, self.differences) = (self.cells + 1, self.differences + 1);
                self.first_difference.get_or_insert_with(|| Difference {
                    row,
                    column,
                    seen: in_words([first, second]),
                });
            }
        }
        true
    }
}

fn in_words(cells: [Option<&ListedCell<'_>>; 2]) -> [String; 2] {
    // Long texts are shown from near where they part, or both would look the same.
    const CONTEXT_BYTES: usize = 20;
    let [first, second] = cells.map(|cell| cell.map_or("", |cell| cell.text));
    let shared = first.bytes().zip(second.bytes()).take_while(|(first, second)| first == second).count();
    let from = if shared > 2 * CONTEXT_BYTES { first.floor_char_boundary(shared - CONTEXT_BYTES) } else { 0 };
    let shown = |text: &str| if from == 0 { quoted(text) } else { format!("…{}", quoted(&text[from..])) };
    cells.map(|cell| match cell.map(|cell| (cell.class, cell.text)) {
        None => "nothing".into(),
        Some((Class::Unknown, _)) => "a formula with no result".into(),
        Some((Class::Exact | Class::Float, text)) => format!("the number {}", shown(text)),
        Some((Class::Instant, text)) => format!("the date {}", shown(text)),
        Some((Class::Span, text)) => format!("the time {}", shown(text)),
        Some((_, text)) => shown(text),
    })
}
