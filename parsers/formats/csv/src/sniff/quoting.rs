//! Guessing the quote and the escape, and whether a run of spaces is one delimiter.
//!
//! RFC 4180's double quotes are assumed, and each departure from them must give a better table to be taken.

use super::Sniffer;
use super::candidate::Candidate;
use super::tally::Tally;
use crate::dialect::Dialect;

/// With fewer values in apostrophes than this, they are no habit, however short the file.
const MIN_APOSTROPHE_QUOTED: u64 = 2;

impl Sniffer<'_> {
    /// The best variant of a dialect on the sample. Its delimiter stays.
    pub(super) fn best_quoting(&self, dialect: Dialect) -> Candidate {
        let mut best = self.on_sample(dialect);
        if self.guesses_skip_space && dialect.delimiter_byte() == Some(b' ') {
            let other = self.on_sample(Dialect { skip_space: true, ..best.dialect });
            if is_aligned_with_spaces(&other.tally, &best.tally) {
                best = other;
            }
        }
        if self.guesses_quote && self.head_contains(b'\'') {
            let other = self.on_sample(Dialect { quote: Some(b'\''), ..best.dialect });
            if is_quoted_with_apostrophes(&other.tally, &best.tally) {
                best = other;
            } else if self.may_escape() && other.tally.faults() > 0 {
                let escaped = self.on_sample(Dialect { escape: Some(b'\\'), ..other.dialect });
                if is_quoted_with_apostrophes(&escaped.tally, &best.tally) {
                    return escaped;
                }
            }
        }
        if self.may_escape() {
            let other = self.on_sample(Dialect { escape: Some(b'\\'), ..best.dialect });
            if is_escaped_with_backslashes(&other.tally, &best.tally) {
                best = other;
            }
        }
        best
    }

    /// The sample may have ended before the first escape or the first value in apostrophes. If the file has a clue to
    /// either, and has faults as it is read so far, the other dialect is tried on all of it:
    ///
    /// ```text
    /// x,y               x,y               (and so on, past the end of the sample)
    /// 'a,b',y           "a \"b\", c",y
    /// ```
    pub(super) fn recheck_quoting(&self, sampled: &Candidate) -> Dialect {
        let may_escape = self.may_escape() && sampled.dialect.escape.is_none();
        let may_requote =
            self.guesses_quote && self.source.clues.apostrophe_starts_field && sampled.tally.all_rows().quoted == 0;
        if !sampled.tally.is_partial || !(may_escape || may_requote) {
            return sampled.dialect;
        }
        let mut best = self.on_whole_file(sampled.dialect);
        if may_requote && best.tally.odd_rows() > 0 {
            let other = self.on_whole_file(Dialect { quote: Some(b'\''), ..best.dialect });
            if other.tally.faults() < best.tally.faults()
                && other.tally.all_rows().quoted > best.tally.all_rows().quoted
            {
                best = other;
            }
        }
        if may_escape && best.tally.faults() > 0 {
            let other = self.on_whole_file(Dialect { escape: Some(b'\\'), ..best.dialect });
            if is_escaped_with_backslashes(&other.tally, &best.tally) {
                best = other;
            }
        }
        best.dialect
    }

    fn may_escape(&self) -> bool {
        self.guesses_escape && self.source.clues.backslash_before_mark
    }
}

/// A run of spaces is one delimiter if that mends rows, or if it drops empty columns and spoils nothing:
///
/// ```text
///   x   y           a  1
/// 1.5  20           b  2
/// ```
fn is_aligned_with_spaces(merged: &Tally, single: &Tally) -> bool {
    merged.faults() < single.faults()
        || (merged.faults() == single.faults() && merged.usual_width() < single.usual_width())
}

/// Apostrophes are quotes if there is a value in them for each row but the header, or if they mend rows of an odd
/// width. A few values in apostrophes, as on the right, are just that:
///
/// ```text
/// id,name           id,name           id,name
/// 1,'Ann'           1,Ann             1,Ann
/// 2,'Bob'           2,'Ray,Bob'       2,'Bob'
/// ```
fn is_quoted_with_apostrophes(apostrophes: &Tally, double_quotes: &Tally) -> bool {
    let all = apostrophes.all_rows();
    let is_habit = all.quoted >= MIN_APOSTROPHE_QUOTED
        && all.quoted + 1 >= all.rows
        && all.stray == 0
        && apostrophes.faults() <= double_quotes.faults();
    let mends_rows = apostrophes.faults() < double_quotes.faults() && apostrophes.odd_rows() < double_quotes.odd_rows();
    all.quoted > double_quotes.all_rows().quoted && (is_habit || mends_rows)
}

/// A backslash escapes only if that mends faults. On the right it ends a path, and would make one:
///
/// ```text
/// id,note           id,path
/// 1,"say \"hi\""    1,"C:\tmp\"
/// ```
fn is_escaped_with_backslashes(escaped: &Tally, plain: &Tally) -> bool {
    escaped.faults() < plain.faults()
}

#[cfg(test)]
mod tests {
    use crate::sniff::testing::{late, sniff};

    #[test]
    fn runs_of_spaces_merge_if_that_mends_rows_or_drops_empty_columns() {
        assert!(sniff("x y\n1.5 20\n10   3\n").skip_space);
        assert!(sniff("a  1\nb  2\n").skip_space);
        assert!(!sniff("a 1\nb 2\n").skip_space);
    }

    #[test]
    fn apostrophes_quote_if_every_row_has_them() {
        assert_eq!(sniff("id,name\n1,'Ann'\n2,'Bob'\n").quote, Some(b'\''));
        assert_eq!(sniff("id,name\n1,'Ann'\n").quote, Some(b'"'));
        assert_eq!(sniff("id,name\n1,'Ann'\n2,'Bob'\n3,Cy\n").quote, Some(b'"'));
        assert_eq!(sniff("\"id\",\"name\"\n\"1\",'Ann'\n\"2\",'Bob'\n").quote, Some(b'"'));
    }

    #[test]
    fn apostrophes_quote_if_that_mends_a_row() {
        assert_eq!(sniff("id,name\n1,Ann\n2,'Ray,Bob'\n").quote, Some(b'\''));
    }

    #[test]
    fn a_backslash_escapes_only_if_that_mends_faults() {
        assert_eq!(sniff("id,note\n1,\"say \\\"hi\\\"\"\n").escape, Some(b'\\'));
        assert_eq!(sniff("id,path\n1,\"C:\\tmp\\\"\n").escape, None);
    }

    #[test]
    fn quoting_may_first_show_after_the_sample() {
        assert_eq!(sniff(&late("x,y\n", "'a,b',y\n")).quote, Some(b'\''));
        assert_eq!(sniff(&late("x,y\n", "'a',y\n")).quote, Some(b'"'));
        assert_eq!(sniff(&late("x,y\n", "\"a \\\"b\\\", c\",y\n")).escape, Some(b'\\'));
    }
}
