//! Finding a table inside the cells of another, as [`crate::wrapping`] describes.

use memchr::memmem;

use super::candidate::Candidate;
use super::one_column::is_amount;
use super::{Choice, Sniffer};
use crate::dialect::Dialect;
use crate::window::Rewrite;
use crate::wrapping::{Wrapping, is_one_quoted_cell};

/// Below these, the outer delimiter is the true one, and what looked like the inner one is part of the values.
const CONSISTENCY: f64 = 0.8;
const CLEANNESS: f64 = 0.75;
/// From this width, a line is no title or name that happens to have a comma.
const CLEAR_WIDTH: u64 = 3;

impl Sniffer<'_> {
    /// The table that one of the `inner` delimiters gives once the lines are unwrapped, if it outdoes the `plain` one.
    pub(super) fn resaved(&self, base: Dialect, inner: &[u8], plain: Option<&Candidate>) -> Option<Choice> {
        if !self.guesses_wrapping || base.quote.is_some_and(|quote| quote != b'"') {
            return None;
        }
        // Some versions of Excel pad only some of the rows.
        let is_only_padding = |line: &&&[u8]| {
            line.ends_with(b";;") && line.iter().skip_while(|byte| **byte != b';').all(|byte| *byte == b';')
        };
        match self.top.first()?.last() {
            Some(&outer @ (b';' | b',')) => self.padded(base, inner, outer).map(|table| Choice::of(table, None)),
            _ if self.top.iter().filter(is_only_padding).count() * 3 > self.top.len() => {
                let table = self.padded(base, inner, b';')?;
                let as_written = Dialect { rewrite: None, ..table.dialect };
                Some(Choice::of(table, [as_written]))
            }
            _ if base.quote.is_some() => self.in_quotes(base, inner, plain),
            _ => None,
        }
    }

    /// The first line has the outer delimiter only at its end, and either every line has it or some end in a run of it.
    /// On the right that holds too, but the first line is a title, and the commas leave semicolons in most cells:
    ///
    /// ```text
    /// date,memo,amount;;;           Export,March;;
    /// 2024-03-01,Ink,2.50;;;        Ann;1,5;x
    /// ```
    fn padded(&self, base: Dialect, inner: &[u8], outer: u8) -> Option<Candidate> {
        let mut first = Vec::new();
        Wrapping::Padded(outer).unwrap(self.top[0], &mut first);
        let is_padded = || {
            self.top.iter().all(|line| line.contains(&outer)) || self.top.iter().any(|line| line.ends_with(&[outer; 2]))
        };
        // `778,54 €;` is an amount beside an empty cell.
        if first.contains(&outer) || !is_padded() || (is_amount(&first) && !self.top[0].ends_with(&[outer; 2])) {
            return None;
        }
        let inner: Vec<_> = inner.iter().copied().filter(|byte| *byte != outer).collect();
        let table = self.unwrapped(base, &inner, Wrapping::Padded(outer))?;
        // A title says nothing of the delimiter, so the rows must: `766,70;1;39014,01` is cleaner as it stands.
        let is_below_title = table.tally.first_width == 1
            && table.tally.usual_width() >= CLEAR_WIDTH
            && table.cleanness() > self.on_sample(base.with_delimiter(outer)).cleanness();
        ((table.first_row_fits() || is_below_title) && table.cleanness() >= CLEANNESS).then_some(table)
    }

    /// Quotes within the quotes prove it. Without them, the file may be one column whose values all have commas:
    ///
    /// ```text
    /// proved                    likely
    /// id,name                   "id,name"
    /// "1,""Lee, Ann"""          "1,Ann"
    /// ```
    fn in_quotes(&self, base: Dialect, inner: &[u8], plain: Option<&Candidate>) -> Option<Choice> {
        if plain.is_some_and(Candidate::is_faultless) {
            return None;
        }
        let wrapped: Vec<_> = self.top.iter().filter(|line| is_one_quoted_cell(line)).collect();
        let has_inner_quotes = |line: &&&[u8]| memmem::find(&line[1..line.len() - 1], b"\"\"").is_some();
        let are_all_wrapped = wrapped.len() == self.top.len();
        if wrapped.is_empty() || self.top.len() < 2 || !(are_all_wrapped || wrapped.iter().all(has_inner_quotes)) {
            return None;
        }
        // `"(1855,52)"` is in quotes because of its comma.
        if wrapped.iter().skip(1).all(|line| is_amount(&line[1..line.len() - 1])) && wrapped.len() > 1 {
            return None;
        }
        let table = self.unwrapped(base, inner, Wrapping::Quotes).filter(Candidate::is_faultless)?;
        let (all, has_header) = (table.tally.all_rows(), table.tally.first_numbers == 0);
        if all.quoted > 0 {
            return Some(Choice::of(table, None));
        }
        let is_likely = has_header || (table.tally.usual_width() >= CLEAR_WIDTH && all.numbers < all.fields);
        let as_written = Dialect { rewrite: None, ..table.dialect };
        (is_likely && all.unspaced > 0).then(|| Choice::of(table, [as_written]))
    }

    /// The best table, unless its commas are those of `Lee, Ann` or `1,5`.
    fn unwrapped(&self, base: Dialect, inner: &[u8], wrapping: Wrapping) -> Option<Candidate> {
        let mut tables = self.candidates(inner, Dialect { rewrite: Some(Rewrite::Unwrap(wrapping)), ..base });
        tables.retain(|table| {
            let (width, usual) = table.tally.usual();
            let is_decimals = table.dialect.delimiter_byte() == Some(b',') && usual.numbers == usual.fields;
            let is_one_value = width < CLEAR_WIDTH && (is_decimals || (usual.unspaced == 0 && usual.spaced > 0));
            width > 1 && usual.rows > 1 && !is_one_value && table.consistency() >= CONSISTENCY
        });
        tables.into_iter().reduce(|best, next| if next.score() > best.score() { next } else { best })
    }
}
