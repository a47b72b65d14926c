//! Finding a delimiter of several characters, or one beyond ASCII.

use super::candidate::Candidate;
use super::one_column::Split;
use super::tally::Tally;
use super::{Choice, Sniffer, TOP_LINES};
use crate::dialect::{Delimiter, Dialect};
use crate::reading::Reading;

/// Those that writers choose because their data lacks them, and the commas and bars of Chinese and Japanese keyboards.
const BEYOND_ASCII: &str = "¦§þ¬¶¤·•‖│†‡，；｜";
/// So many lines are searched, and so much of each.
const LINES: usize = 12;
const LINE_BYTES: usize = 200;
/// Each takes a pass over the sample.
const MOST_TRIED: usize = 3;
/// The share of rows that must be split alike.
const CONSISTENCY: f64 = 0.7;

impl Sniffer<'_> {
    /// Such a delimiter seldom splits the rows alike by chance, so it is taken if it does as well as the `usual` one.
    /// Bars are doubled on the left. In the middle one column is empty, and on the right it is not even that:
    ///
    /// ```text
    /// sku||bay||units       sku|bay||units        sku|bay|units
    /// K1||a|b||5            K1|north||5           K1||5
    /// ```
    pub(super) fn long_delimiter(&self, base: Dialect, usual: Option<&Candidate>) -> Option<Choice> {
        // A title may be padded with delimiters to the table's width, and a first value may span lines.
        let is_open = |line: &[u8]| line.starts_with(b"\"") && !line[1..].contains(&b'"');
        let is_like_title = |line: &[u8]| line.starts_with(b"#") || line.ends_with(b"||") || is_open(line);
        let has_title = usual.is_none_or(|usual| !usual.first_row_fits()) || is_like_title(self.top.first()?);
        let lines = self.top.iter().take(if has_title { LINES } else { 1 });
        let mut found = Vec::new();
        for delimiter in lines.flat_map(|line| delimiters_in(&line[..line.len().min(LINE_BYTES)])) {
            let is_free = !delimiter.as_bytes().iter().any(|byte| base.has_role_for(*byte));
            if is_free && found.len() < MOST_TRIED && !found.contains(&delimiter) {
                found.push(delimiter);
            }
        }
        let tried = found.into_iter().map(|found| self.best_quoting(Dialect { delimiter: Some(found), ..base }));
        let tables = tried.filter(|long| self.is_long_table(long, usual));
        let long = tables
            .reduce(|best, next| if next.tally.usual_width() > best.tally.usual_width() { next } else { best })?;
        let Some(usual) = usual else {
            let split = self.split_at_rare(&long);
            return Some(self.split_or_not(long, split, base));
        };
        let bytes = long.dialect.delimiter?.as_bytes().to_vec();
        let is_part = usual.dialect.delimiter_byte().is_some_and(|byte| bytes.contains(&byte));
        let is_doubled = is_part && bytes.iter().all(|byte| *byte == bytes[0]);
        let odd_rows = |candidate: &Candidate| Tally::of_file(self.source, candidate.dialect).odd_rows();
        if is_doubled && long.tally.is_partial && odd_rows(&long) > odd_rows(usual) {
            return None;
        }
        let (width, has_header) = (long.tally.usual_width(), long.tally.first_numbers == 0);
        let is_close = if is_doubled {
            // One empty column between two others is also what a sheet with a spacer gives.
            usual.is_faultless() && width == 2 && (bytes[0] == b';' || !has_header)
        } else if is_part || !usual.first_row_fits() {
            false
        } else if width < usual.tally.usual_width()
            || long.tally.all_rows().spaced > 0
            || self.split_at_rare(&long) != Split::Proved
        {
            // As in `Price · net,name`.
            return None;
        } else {
            usual.is_faultless() && (width == usual.tally.usual_width() || usual.rivals(&long))
        };
        Some(Choice::of(long, is_close.then_some(usual.dialect)))
    }

    fn is_long_table(&self, long: &Candidate, usual: Option<&Candidate>) -> bool {
        let (width, rows) = long.tally.usual();
        let Some(delimiter) = long.dialect.delimiter else { return false };
        let outdoes_usual = usual.is_none_or(|usual| {
            let is_part = usual.dialect.delimiter_byte().is_some_and(|byte| delimiter.as_bytes().contains(&byte));
            // The header must have the single character nowhere else, and must name two columns.
            let is_whole = || {
                self.header_of(long).is_some_and(|names| {
                    let has_part = |name: &String| {
                        usual.dialect.delimiter_byte().is_some_and(|byte| name.contains(char::from(byte)))
                    };
                    !names.iter().any(has_part) && names.iter().filter(|name| !name.is_empty()).count() > 1
                })
            };
            long.tally.odd_rows() <= usual.tally.odd_rows() && (!is_part || is_whole())
        });
        // Below a line of one cell, the delimiter may be part of a single column's values, as in `std::fmt`.
        let is_doubled_bar = usual.is_some() && delimiter.as_bytes() == b"||" && self.has_bars_only_in_pairs();
        let splits_at_bars = usual.is_some_and(|usual| usual.dialect.delimiter_byte() == Some(b'|'));
        let lines_with_bars = self.top.iter().filter(|line| line.contains(&b'|')).count();
        let has_header = long.first_row_fits()
            || (is_doubled_bar && (width > 2 || splits_at_bars || lines_with_bars > 2))
            || (long.tally.first_width == 1 && (width > 2 || delimiter.as_bytes().contains(&b'|')) && rows.numbers > 0);
        width > 1
            && (rows.rows > 1 || usual.is_some())
            && (long.consistency() >= CONSISTENCY || is_doubled_bar)
            && has_header
            && outdoes_usual
    }

    /// A short file whose bars all come in pairs, as in `1970||`, may have `||` though nothing proves it.
    pub(super) fn doubled_bar_rival(&self, best: &Candidate) -> Option<Dialect> {
        let is_believable =
            best.dialect.delimiter_byte() == Some(b'|') && self.top.len() < TOP_LINES && self.has_bars_only_in_pairs();
        is_believable.then(|| Dialect { delimiter: Delimiter::new("||"), ..best.dialect })
    }

    fn has_bars_only_in_pairs(&self) -> bool {
        self.top.iter().all(|line| line.split(|byte| *byte != b'|').all(|bars| bars.len() % 2 == 0))
    }

    /// Of the first rows of the table's width, the first that fills most of it.
    fn header_of(&self, table: &Candidate) -> Option<Vec<String>> {
        let rows = Reading::Delimited(table.dialect).excerpt(self.source, 1, LINES);
        let rows = rows.into_iter().filter(|row| row.width as u64 == table.tally.usual_width()).map(|row| row.cells);
        rows.min_by_key(|cells| cells.iter().filter(|cell| cell.is_empty()).count())
    }
}

/// The runs of symbols in a line that look like a delimiter.
fn delimiters_in(line: &[u8]) -> Vec<Delimiter> {
    let mut found = Vec::new();
    let mut rest = line;
    while let Some(start) =
        rest.windows(2).position(|pair| IS_SYMBOL[usize::from(pair[0])] && IS_SYMBOL[usize::from(pair[1])])
    {
        let length = rest[start..].iter().take_while(|byte| IS_SYMBOL[usize::from(**byte)]).count();
        let run = &rest[start..start + length];
        // Two bars may have empty cells or a value's own symbols beside them, as in `||||` and `Total:||-5`.
        let has_two_bars = run.split(|byte| *byte != b'|').any(|bars| !bars.is_empty() && bars.len() % 2 == 0);
        let is_bracketed = matches!(run, [b'~' | b'^' | b'<', ..]);
        let run = if has_two_bars && !is_bracketed { b"||" } else { run };
        found.extend(str::from_utf8(run).ok().filter(|_| is_delimiter(run)).and_then(Delimiter::new));
        rest = &rest[start + length..];
    }
    if !line.is_ascii() {
        let text = String::from_utf8_lossy(line);
        found.extend(text.matches(|c: char| !c.is_ascii() && BEYOND_ASCII.contains(c)).filter_map(Delimiter::new));
    }
    found
}

/// A run that reads the same from both ends, as `::`, `~|~` and `<|>` do, or that has a bar and other rare symbols.
fn is_delimiter(run: &[u8]) -> bool {
    let mirrored = run.iter().rev().map(|byte| match byte {
        b'<' => b'>',
        b'>' => b'<',
        other => *other,
    });
    mirrored.eq(run.iter().copied()) || (run.contains(&b'|') && run.iter().all(|byte| b"|~^*".contains(byte)))
}

/// No comma or tab is among them: a run of those is a run of empty cells.
static IS_SYMBOL: [bool; 256] = super::byte_set(b"|;:~^#*@$%!<>");

#[cfg(test)]
mod tests {
    use super::delimiters_in;

    fn found(line: &str) -> Vec<String> {
        delimiters_in(line.as_bytes()).iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_delimiter_is_symmetric_or_has_a_bar() {
        assert_eq!(found("a::b~|~c<|>d|^e§f"), ["::", "~|~", "<|>", "|^", "§"]);
        assert!(found("Item #;$ each;% a,,b\t\tc é").is_empty());
    }
}
