//! Weighing whether the writer used quotes at all.
//!
//! Databases and scripts often write tabs, bars and semicolons with no quoting, and a quote is then just a character.

use super::Sniffer;
use super::candidate::Candidate;
use super::tally::Tally;
use crate::dialect::Dialect;
use crate::doubt::Rival;

/// Of the rows that come to light without quotes, one in this many may have an odd width.
const ROWS_PER_ODD_ROW: u64 = 10;

impl Sniffer<'_> {
    /// The dialect with its quote or with none, and the other if that is believable. Quotes go if the rows are as
    /// regular without them, and they do more harm than good:
    ///
    /// ```text
    /// proved            likely            quotes stay, and the row is a bad one
    /// 1;24" screen      1;"large          1;"Ann"
    /// 2;"Big" Joe       2;small           2;"Bob"
    /// 3;"open           3;pipe 3"         3;"Cy
    /// ```
    pub(super) fn weigh_quote(&self, dialect: Dialect, sampled: &Candidate) -> (Dialect, Option<Rival>) {
        let sample = Evidence::of(&sampled.tally);
        let has_clue =
            self.source.clues.quote_is_left_open || (sample.against() > 0 && sample.enclosed <= sample.against());
        if !self.guesses_quote || dialect.quote != Some(b'"') || dialect.escape.is_some() || !has_clue {
            return (dialect, None);
        }
        let width = sampled.table_width();
        // Commas are common in values, so their writers quote. There a fault is damage, and is reported as such.
        let expects_quotes = matches!(dialect.delimiter_byte(), Some(b',' | b' '));
        // Most files with values of several lines show at once that their quotes are meant, which saves a pass.
        let first = Tally::of_first_quotes(self.source, dialect, width);
        let at_first = Evidence::of(&first);
        let is_enough = at_first.enclosed > 1 || (expects_quotes && width > 1 && first.usual_width() == width);
        if at_first.shows_habit() && is_enough && (first.odd_rows() == 0 || at_first.enclosed > first.odd_rows()) {
            return (dialect, None);
        }
        let tally = |dialect| Tally::of_quotes(self.source, dialect, width);
        let quoted = tally(dialect);
        let mut evidence = Evidence::of(&quoted);
        let unquoted = Dialect { quote: None, ..dialect };
        if width == 1 {
            // Any line could be a row, so the sign is that nothing else is in quotes and that several lines are.
            let is_suspect = evidence.enclosed == 1 && tally(unquoted).row_count() > quoted.row_count() + 1;
            let row = quoted.first_quoted_row.filter(|_| is_suspect);
            return (dialect, row.map(|row| Rival::with_quote(dialect, None, row)));
        }
        // Two quotes in different columns leave a row of an odd width, which is whole again without them.
        let odd_rows = quoted.odd_rows() - quoted.bad_rows;
        if !evidence.with_swallowing(odd_rows).is_harmful(expects_quotes) {
            return (dialect, None);
        }
        let plain = tally(unquoted);
        evidence = evidence.with_swallowing(odd_rows.saturating_sub(plain.odd_rows()));
        let rows_found = plain.row_count().saturating_sub(quoted.row_count());
        let is_regular = plain.odd_rows() <= odd_rows + rows_found / ROWS_PER_ODD_ROW;
        // A list of two lines, as in `1,"a,b⏎c,d",x`, is likelier than two lone quotes in rows that follow each other.
        let is_short_list = expects_quotes && rows_found <= evidence.swallowing && quoted.faults() == 0;
        if !evidence.is_harmful(expects_quotes) || !is_regular || is_short_list {
            return (dialect, None);
        }
        let is_proved = evidence.stray > 0 && evidence.enclosed + evidence.swallowing == 0;
        let first_row = quoted.first_quoted_row;
        (unquoted, first_row.filter(|_| !is_proved).map(|row| Rival::with_quote(dialect, dialect.quote, row)))
    }
}

/// What the quotes of a file are like, when they are read as quotes.
#[derive(Clone, Copy)]
struct Evidence {
    /// Values that are in quotes, and that swallow no rows.
    enclosed: u64,
    swallowing: u64,
    unclosed: u64,
    /// Values that have a quote and are not in quotes, which no writer that quotes would leave so.
    stray: u64,
}

impl Evidence {
    fn of(tally: &Tally) -> Self {
        let (all, swallowing) = (tally.all_rows(), tally.watch.swallowing);
        let enclosed = (all.quoted + all.misquoted).saturating_sub(swallowing);
        Self { enclosed, swallowing, unclosed: tally.bad_rows, stray: all.stray - all.misquoted }
    }

    /// With up to so many more of the enclosed values counted as swallowing.
    fn with_swallowing(self, values: u64) -> Self {
        let values = values.min(self.enclosed);
        Self { enclosed: self.enclosed - values, swallowing: self.swallowing + values, ..self }
    }

    fn is_harmful(&self, expects_quotes: bool) -> bool {
        match self.enclosed {
            0 if expects_quotes => self.swallowing > 0,
            0 => self.against() > 0,
            _ if expects_quotes => false,
            _ if self.swallowing + self.unclosed > 0 => !self.shows_habit(),
            enclosed => self.stray > enclosed,
        }
    }

    fn against(&self) -> u64 {
        self.swallowing + self.unclosed + self.stray
    }

    fn shows_habit(&self) -> bool {
        self.enclosed > self.against()
    }
}
