//! Weighing text in aligned columns against values with spaces between them.

use rowgate_sdk::{Error, Remedy, Result};

use super::candidate::Candidate;
use super::gutters::{Columns, has_digit, has_wide_gap};
use super::tally::Tally;
use super::word_count::WordCount;
use super::{Choice, Sniffer};
use crate::dialect::Dialect;
use crate::doubt::Rival;
use crate::printed::{Cut, Layout};
use crate::reading::Reading;
use crate::rules::is_rule;
use crate::tokeniser::{Quoting, Sink};

/// Fewer lines than this are aligned by chance, unless one is a rule.
const MIN_LINES: u64 = 3;

impl Sniffer<'_> {
    /// For `delimiter=fixed`.
    pub(super) fn fixed(&self, widths: Option<&[u32]>, comment: Option<u8>) -> Result<Choice> {
        if let Some(widths) = widths {
            if widths.is_empty() || widths.contains(&0) {
                return Err(Error::bad_request("`widths` must be a list of positive numbers, such as 10,12,3"));
            }
            let rule_row = self.start_of_table().rule_row;
            return Ok(Choice::Printed(
                Layout { cut: Cut::Given(widths.into()), comment, first_row: 1, rule_row },
                Vec::new(),
            ));
        }
        let start = self.start_of_table();
        if let Some(columns) = Columns::find(self.source, &start, comment) {
            return Ok(Choice::Printed(columns.likely, columns.other.map(printed).into_iter().collect()));
        }
        if self.top.is_empty() {
            return Ok(Choice::of(self.on_sample(Dialect::LINES), None));
        }
        let error = Error::malformed(
            "no column of spaces runs through the whole file, so its fields cannot be found; set `widths`, such as 10,12,3",
        );
        let options =
            start.layout_of_header(comment).map(|layout| Reading::Printed(layout).options()).unwrap_or_default();
        let widths = options.iter().filter(|(option, _)| *option == "widths");
        let remedies =
            widths.map(|(option, widths)| Remedy::new("Cut the lines where the header has gaps", option, widths));
        Err(remedies.fold(error, Error::remedy).remedy(Remedy::new("Read each line as one cell", "delimiter", "none")))
    }

    /// The rival of one column, if the first lines are aligned though the whole file is not.
    pub(super) fn nearly_aligned(&self, comment: Option<u8>) -> Option<Rival> {
        let is_padded = self.top.iter().filter(|line| has_wide_gap(line)).count() * 2 > self.top.len();
        let has_lines = self.top.len() > 1;
        (is_padded && has_lines).then(|| self.start_of_table().layout_of_header(comment))?.map(printed)
    }

    /// Whether the first lines are padded, and the `usual` delimiter does not explain them better. It does not if it is
    /// a comma that is always part of a value:
    ///
    /// ```text
    /// Lee, Ann     1,200.50
    /// Ray, Bob       980.00
    /// ```
    pub(super) fn may_be_aligned(&self, usual: Option<&Candidate>, is_good: bool) -> bool {
        let is_left_open = usual.is_none_or(|usual| {
            let has_commas_in_values = || {
                let mut commas =
                    self.top.iter().flat_map(|line| memchr::memchr_iter(b',', line).map(move |at| (line, at)));
                commas.all(|(line, at)| match (line.get(at.wrapping_sub(1)), &line[at + 1..]) {
                    (Some(b'0'..=b'9'), [b'0'..=b'9', ..]) => true,
                    (Some(before), [b' ', after, ..]) => *before != b' ' && *after != b' ' && !usual.is_faultless(),
                    _ => false,
                })
            };
            (!is_good && usual.tally.first_width == 1)
                || (usual.dialect.delimiter_byte() == Some(b',')
                    && has_commas_in_values()
                    && self.top.iter().take(MIN_LINES as usize).any(|line| has_wide_gap(line)))
        });
        let is_padded =
            |line: &&[u8]| has_wide_gap(line) || (line.starts_with(b"-") && is_rule(&String::from_utf8_lossy(line)));
        is_left_open && self.top.iter().any(is_padded)
    }

    /// Columns that hold for the whole file are taken, unless splitting at spaces gives the same `words`. A blank cell
    /// or a value of two words tells the two apart:
    ///
    /// ```text
    /// name      city    qty
    /// Bo Ray              8
    /// ```
    pub(super) fn aligned(
        &self,
        base: Dialect,
        words: Option<&Candidate>,
        usual: Option<&Candidate>,
    ) -> Option<Choice> {
        let start = self.start_of_table();
        let is_ruled = start.rule_row.is_some();
        if !is_ruled && words.is_some_and(|words| self.has_word_for_each_cell(words)) {
            return None;
        }
        let regular_words = words.filter(|words| !is_ruled && self.is_regular(words));
        if regular_words.is_some_and(needs_no_columns) {
            return None;
        }
        let columns = Columns::find(self.source, &start, base.comment)?;
        let mut cells = Cells::default();
        let _ = columns.finest.read(self.source, self.source.evidence_bytes, &mut cells);
        let is_table = cells.split_rows * 2 > cells.rows && cells.split_rows >= MIN_LINES;
        // A title may be the name of a single column, unless a header follows it. Directly below it, only the digits
        // of the rows can show that.
        let has_header =
            !start.has_title || (!has_digit(&start.header) && (!start.touches_title || has_digit(&start.first_record)));
        let is_clear = is_ruled || (is_table && has_header && columns.is_padded);
        if !is_clear {
            return None;
        }
        if words.is_some() && !is_ruled && !cells.has_blank && !cells.has_phrase {
            return None;
        }
        let mut rivals: Vec<_> = columns.other.map(printed).into_iter().collect();
        if let Some(words) = regular_words.filter(|_| !cells.has_blank) {
            // Every row has as many words. A number among those of a cell is likely a column of its own: `Mar 5  x`.
            if cells.has_number_in_phrase {
                return Some(Choice::Delimited(Box::new(self.on_sample(words.dialect)), vec![printed(columns.likely)]));
            }
            rivals.push(words.dialect.into());
        }
        rivals.extend(usual.filter(|usual| usual.is_faultless()).map(|usual| usual.dialect.into()));
        Some(Choice::Printed(columns.likely, rivals))
    }

    /// Spares most aligned files the search for their columns. A blank cell lowers the count of words, and only a value
    /// of several words can make up for it.
    fn has_word_for_each_cell(&self, words: &Candidate) -> bool {
        let count = WordCount::of(self.source);
        let is_full = count.words == count.lines * words.tally.usual_width();
        words.is_faultless() && is_full && (!count.has_single_space || needs_no_columns(words))
    }

    /// Whether all the rows of the file but a title have one width.
    fn is_regular(&self, words: &Candidate) -> bool {
        let titles = u64::from(!words.first_row_fits());
        words.tally.faults() <= titles
            && (!words.tally.is_partial || Tally::of_file(self.source, words.dialect).faults() <= titles)
    }
}

fn printed(layout: Layout) -> Rival {
    Reading::Printed(layout).into()
}

/// Numbers have no spaces in them, and a writer that quotes has put the values that do in quotes.
fn needs_no_columns(words: &Candidate) -> bool {
    let (width, usual) = words.tally.usual();
    usual.quoted > 0 || usual.numbers + width >= usual.fields
}

/// What the cells are like when the lines are cut into columns.
#[derive(Default)]
struct Cells {
    rows: u64,
    /// Those with at least two values.
    split_rows: u64,
    has_blank: bool,
    /// A cell of several words, in a row that is split.
    has_phrase: bool,
    has_number_in_phrase: bool,
    row: CellsOfRow,
}

#[derive(Default)]
struct CellsOfRow {
    filled: u64,
    has_phrase: bool,
    has_number_in_phrase: bool,
}

impl Sink<'_> for Cells {
    fn field(&mut self, text: &[u8], quoting: Quoting) {
        self.rewritten_field(text, quoting);
    }

    fn rewritten_field(&mut self, text: &[u8], _: Quoting) {
        self.has_blank |= text.is_empty();
        self.row.filled += u64::from(!text.is_empty());
        if !self.has_number_in_phrase && text.contains(&b' ') {
            self.row.has_phrase = true;
            self.row.has_number_in_phrase |= text.iter().any(u8::is_ascii_digit);
        }
    }

    fn end_row(&mut self, _: u32) -> Result {
        let row = std::mem::take(&mut self.row);
        self.rows += 1;
        if row.filled > 1 {
            self.split_rows += 1;
            self.has_phrase |= row.has_phrase;
            self.has_number_in_phrase |= row.has_number_in_phrase;
        }
        Ok(())
    }

    fn abandon_row(&mut self) {}

    fn unclosed_quote(&mut self, _: u32, _: &[u8]) -> Result {
        Ok(())
    }
}
