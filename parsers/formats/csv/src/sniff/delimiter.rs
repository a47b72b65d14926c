//! Forming the believable delimiters, and weighing them against each other.

use super::candidate::Candidate;
use super::one_column::Split;
use super::tally::Tally;
use super::{Choice, Sniffer};
use crate::dialect::Dialect;

/// In order of preference, which settles a draw.
pub const USUAL: &[u8] = b",;\t|";
/// In order of preference. Most of these are common inside values, so they need strong evidence.
const RARE: &[u8] = b"\x1f\x01^~#:";

/// A usual delimiter that is at least this consistent gives a good table.
const GOOD_CONSISTENCY: f64 = 0.6;
/// What a rare delimiter must reach. Less is asked below a title, which is itself a row that does not fit.
const RARE_CONSISTENCY: f64 = 0.9;
const RARE_CONSISTENCY_BELOW_TITLE: f64 = 0.7;
/// One line cannot agree with anything.
const RARE_MIN_ROWS: u64 = 2;
/// Spaces are believed if this many values are in quotes, or if this many lines have this many words each.
pub const SPACE_MIN_QUOTED: u64 = 2;
const SPACE_MIN_ROWS: u64 = 5;
const SPACE_MIN_WIDTH: u64 = 3;

impl Sniffer<'_> {
    /// The readings come in the order of how seldom a file fits them by chance. Each is held against the best of the
    /// usual delimiters, which is taken if none does better.
    pub(super) fn best_delimiter(&self, base: Dialect) -> Choice {
        if let Some(layout) = self.between_bars(base, false) {
            return Choice::Printed(layout, Vec::new());
        }
        let mut tables = self.usual_tables(base);
        let usual = tables.first();
        let is_good = usual.is_some_and(|usual| usual.consistency() >= GOOD_CONSISTENCY);
        let other = (self.resaved(base, USUAL, usual))
            .or_else(|| self.long_delimiter(base, usual))
            .or_else(|| self.rare_delimiter(base, usual.filter(|_| is_good)))
            .or_else(|| self.spaces(base, usual, is_good));
        if let Some(choice) = other {
            return choice;
        }
        if tables.is_empty() {
            return Choice::Delimited(
                Box::new(self.one_column(base)),
                self.nearly_aligned(base.comment).into_iter().collect(),
            );
        }
        let best = tables.remove(0);
        match self.split_at_commas(&best) {
            Split::Proved => {
                let mut rivals: Vec<_> = tables.iter().filter(|it| it.rivals(&best)).map(|it| it.dialect).collect();
                rivals.extend(self.doubled_bar_rival(&best));
                Choice::of(best, rivals)
            }
            split => self.split_or_not(best, split, base),
        }
    }

    /// The usual delimiters that make a table, the best first.
    pub(super) fn usual_tables(&self, base: Dialect) -> Vec<Candidate> {
        let mut tables = self.candidates(USUAL, base);
        tables.retain(Candidate::is_table);
        // The sort is stable, and so keeps the order of preference among equals.
        tables.sort_by(|a, b| b.score().total_cmp(&a.score()));
        prefer_split_header(&mut tables);
        self.break_tie(&mut tables);
        tables
    }

    /// Each delimiter that the file has and that has no other role, with the quoting that suits it best.
    pub(super) fn candidates(&self, delimiters: &[u8], base: Dialect) -> Vec<Candidate> {
        let possible = delimiters.iter().filter(|byte| !base.has_role_for(**byte) && self.head_contains(**byte));
        possible.map(|byte| self.best_quoting(base.with_delimiter(*byte))).collect()
    }

    /// If the best delimiter and another both split the sample perfectly, the rest of the file decides: those that
    /// leave the fewest rows of an odd width stay. Here that is the comma:
    ///
    /// ```text
    /// a,b;c             (and so on, past the end of the sample)
    /// a,c
    /// ```
    fn break_tie(&self, tables: &mut Vec<Candidate>) {
        let is_perfect = |table: &Candidate| table.tally.is_partial && table.tally.faults() == 0;
        if tables.first().is_some_and(is_perfect) && tables[1..].iter().any(is_perfect) {
            tables.retain(is_perfect);
            let odd: Vec<_> =
                tables.iter().map(|table| Tally::of_file(self.source, table.dialect).odd_rows()).collect();
            let mut has_fewest = odd.iter().map(|count| Some(count) == odd.iter().min());
            tables.retain(|_| has_fewest.next() == Some(true));
        }
    }

    /// Beside a `good` usual delimiter, a rare one must be in the first line, and must do better: it splits a header
    /// or quoted values that the other does not, or is a control character. So the left file is split at its commas, and the others at
    /// their tildes:
    ///
    /// ```text
    /// a,b~c             a~b,c             a~b
    /// d,e~f             d~e               c~1,5
    /// g,h~i             f~g               d~2,5
    /// ```
    fn rare_delimiter(&self, base: Dialect, good: Option<&Candidate>) -> Option<Choice> {
        let first_line = self.top.first()?;
        let is_poor =
            |good: &Candidate| good.tally.first_width == 1 || good.tally.all_rows().stray >= good.tally.row_count();
        let is_worth_trying = |byte: &u8| match good {
            None => true,
            Some(good) if byte.is_ascii_control() || is_poor(good) => memchr::memchr(*byte, first_line).is_some(),
            // With no header to tell, a comma in every row may be a decimal mark.
            Some(good) => {
                good.tally.usual_width() == 2
                    && matches!(byte, b'^' | b'~')
                    && memchr::memchr(*byte, first_line).is_some()
            }
        };
        let worth_trying: Vec<_> = RARE.iter().copied().filter(is_worth_trying).collect();
        let rare = self.candidates(&worth_trying, base).into_iter().find(|rare| self.is_convincing(rare))?;
        let is_control = rare.dialect.delimiter_byte().is_some_and(|byte| byte.is_ascii_control());
        let split = if is_control { Split::Proved } else { self.split_at_rare(&rare) };
        match good {
            None => Some(self.split_or_not(rare, split, base)),
            Some(good) if is_control => (rare.consistency() >= good.consistency()).then(|| Choice::of(rare, None)),
            Some(_) if split != Split::Proved || !rare.is_faultless() => None,
            Some(good) if is_poor(good) => Some(Choice::of(rare, None)),
            Some(good) if rare.tally.usual_width() == 2 || good.dialect.delimiter_byte() != Some(b',') => None,
            Some(good) if rare.score() >= good.score() => Some(Choice::of(rare, [good.dialect])),
            Some(good) => Some(Choice::of(self.on_sample(good.dialect), [rare.dialect])),
        }
    }

    /// Columns that are aligned, or values with spaces between them.
    fn spaces(&self, base: Dialect, usual: Option<&Candidate>, is_good: bool) -> Option<Choice> {
        let may_be_aligned = self.may_be_aligned(usual, is_good);
        if is_good && !may_be_aligned {
            return None;
        }
        let words = self.candidates(b" ", base).into_iter().find(|words| self.is_convincing(words));
        if may_be_aligned && let Some(choice) = self.aligned(base, words.as_ref(), usual) {
            return Some(choice);
        }
        let words = words.filter(|words| !is_good || (words.is_faultless() && words.dialect.skip_space))?;
        match usual.filter(|usual| is_good && usual.is_faultless()) {
            Some(commas) => Some(Choice::of(words, [commas.dialect])),
            None => {
                let split = self.split_at_rare(&words);
                Some(self.split_or_not(words, split, base))
            }
        }
    }

    pub(super) fn split_or_not(&self, table: Candidate, split: Split, base: Dialect) -> Choice {
        let unsplit = Dialect { delimiter: None, ..base };
        match split {
            Split::Proved => Choice::of(table, None),
            Split::Likely => Choice::of(table, [unsplit]),
            Split::Believable => Choice::of(self.best_quoting(unsplit), [table.dialect]),
            Split::No => Choice::of(self.best_quoting(unsplit), None),
        }
    }

    /// For a file that no delimiter makes a table of. It is still read with commas, so that a line which has some is
    /// reported as a bad row. Commas are dropped only if they are [part of the
    /// values](Candidate::has_commas_in_values), or if the whole sample has none, and so has shown one column:
    ///
    /// ```text
    /// word              (and so on, past the end of the sample)
    /// Lee,Ann
    /// ```
    fn one_column(&self, base: Dialect) -> Candidate {
        let commas = self.best_quoting(base.with_delimiter(b','));
        let split_in_sample = commas.tally.split_rows().rows;
        let file_has_comma = || {
            let mut has_comma = false;
            self.source.scan(|text| {
                has_comma = memchr::memchr(b',', text).is_some();
                !has_comma
            });
            has_comma
        };
        let split_in_file = if commas.tally.is_partial && file_has_comma() {
            Tally::of_file(self.source, commas.dialect).split_rows().rows
        } else {
            split_in_sample
        };
        let has_commas_in_values = || commas.has_commas_in_values() || self.split_at_commas(&commas) == Split::No;
        if split_in_file > 0 && (split_in_sample == 0 || has_commas_in_values()) {
            self.best_quoting(Dialect { delimiter: None, ..base })
        } else {
            commas
        }
    }

    /// Whether a rare delimiter is to be believed. No value has a control character in it, so those need only split
    /// the usual row. The others must split nearly every row alike, the first included:
    ///
    /// ```text
    /// id^name
    /// 1^Ann
    /// ```
    fn is_convincing(&self, candidate: &Candidate) -> bool {
        let (width, usual) = candidate.tally.usual();
        let first_row_fits = candidate.first_row_fits();
        let has_evidence = match candidate.dialect.delimiter_byte() {
            Some(b'\x1f' | b'\x01') => return width > 1,
            Some(b' ') if first_row_fits => spaces_separate_values(candidate),
            Some(b' ') => is_mostly_fractions(candidate),
            Some(b':') => first_row_fits && self.colons_separate_values(candidate),
            _ => first_row_fits,
        };
        let needed = if first_row_fits { RARE_CONSISTENCY } else { RARE_CONSISTENCY_BELOW_TITLE };
        has_evidence && width > 1 && usual.rows >= RARE_MIN_ROWS && candidate.consistency() >= needed
    }

    /// Colons are also in times, addresses and labels. So the first line must have no digit or slash, and no colon may
    /// have a space after it. Only the first of these is a table:
    ///
    /// ```text
    /// user:shell        10:20             http://a.invalid        To: Ann
    /// ann:zsh           11:30             http://b.invalid        Cc: Bob Ray
    /// ```
    fn colons_separate_values(&self, candidate: &Candidate) -> bool {
        let first_line = self.top.first().copied().unwrap_or_default();
        !first_line.iter().any(|byte| byte.is_ascii_digit() || *byte == b'/') && candidate.tally.usual().1.spaced == 0
    }
}

/// A column of lists gives a wide and clean table, but only if the header is taken for a title. A delimiter that splits
/// every row alike goes first, unless it reads as punctuation:
///
/// ```text
/// id,tags           Sales, March
/// 1,a;b;c           Ann;1,5;x
/// ```
fn prefer_split_header(tables: &mut [Candidate]) {
    let splits_all = |table: &Candidate| table.is_faultless() && table.tally.all_rows().spaced == 0;
    if tables.first().is_some_and(|best| best.tally.first_width == 1)
        && let Some(index) = tables.iter().position(splits_all)
    {
        tables[..=index].rotate_right(1);
    }
}

/// A column of names has spaces too. They are delimiters if there is a number for each row but the header, if values
/// are in quotes, or if too many lines agree on too many words for chance. Only the last of these is one column:
///
/// ```text
/// name age          name town               full name
/// Ann 31            "Ann Lee" Oslo          Ann Lee
/// Bob 45            "Bob Ray" Rome          Bob Ray
/// ```
fn spaces_separate_values(candidate: &Candidate) -> bool {
    let (width, usual) = candidate.tally.usual();
    usual.numbers + 1 >= usual.rows
        || usual.quoted >= SPACE_MIN_QUOTED
        || (width >= SPACE_MIN_WIDTH && usual.rows >= SPACE_MIN_ROWS)
}

/// Below a first row that does not fit, spaces are believed only between measurements: most fields must be fractions.
///
/// ```text
/// readings
/// 1.5 2.25
/// 3.5 4.75
/// ```
pub fn is_mostly_fractions(candidate: &Candidate) -> bool {
    let usual = candidate.tally.usual().1;
    usual.fractions * 2 > usual.fields
}

#[cfg(test)]
mod tests {
    use crate::sniff::testing::{delimiter, late};

    /// What a file of one column with no commas in it is read with.
    const UNSPLIT: Option<char> = Some(',');

    #[test]
    fn the_order_of_preference_settles_a_draw() {
        // Fields this long hide the other delimiter from the penalty, so both scores are the same.
        let long = "x".repeat(300);
        assert_eq!(delimiter(&format!("{long};{long},{long}\n").repeat(2)), Some(','));
        assert_eq!(delimiter("a~b^c\nd~e^f\n"), Some('^'));
    }

    #[test]
    fn a_rare_delimiter_is_tried_only_if_no_usual_one_is_good() {
        assert_eq!(delimiter("a,b~c\nd,e~f\ng,h~i\n"), Some(','));
        assert_eq!(delimiter("a~b,c\nd~e\nf~g\n"), Some('~'));
    }

    #[test]
    fn the_rest_of_the_file_breaks_a_tie() {
        assert_eq!(delimiter(&late("a,b;c\n", "a,c\n")), Some(','));
        assert_eq!(delimiter(&late("a,b;c\n", "a;c\n")), Some(';'));
    }

    #[test]
    fn one_column_keeps_a_late_comma_and_reports_an_early_one() {
        assert_eq!(delimiter(&late("word\n", "Lee,Ann\n")), None);
        // With a bad first row there is no header to say that the commas are in the values.
        assert_eq!(delimiter(&format!("\"open\n{}", late("word\n", "Lee,Ann\n"))), None);
        assert_eq!(delimiter("word\na\nb\nc\nLee,Ann\n"), Some(','));
    }

    #[test]
    fn a_control_character_needs_no_more_evidence() {
        assert_eq!(delimiter("title\na\x1fb\n"), Some('\x1f'));
    }

    #[test]
    fn a_rare_delimiter_must_split_nearly_every_row_alike() {
        assert_eq!(delimiter("id^name\n1^Ann\n"), Some('^'));
        assert_eq!(delimiter("id^name\n"), UNSPLIT);
        assert_eq!(delimiter("id^name\n1^Ann\n2^Bob\nnone\n"), UNSPLIT);
        assert_eq!(delimiter(&format!("power\n{}", "x^2\n".repeat(20))), UNSPLIT);
    }

    #[test]
    fn colons_in_times_addresses_and_labels_split_nothing() {
        assert_eq!(delimiter("user:shell\nann:zsh\n"), Some(':'));
        for file in ["10:20\n11:30\n", "http://a.invalid\nhttp://b.invalid\n", "To: Ann\nCc: Bob Ray\n"] {
            assert_eq!(delimiter(file), UNSPLIT, "{file}");
        }
    }

    #[test]
    fn spaces_need_numbers_quotes_or_many_words() {
        assert_eq!(delimiter("name age\nAnn 31\nBob 45\n"), Some(' '));
        assert_eq!(delimiter("name town\n\"Ann Lee\" Oslo\n\"Bob Ray\" Rome\n"), Some(' '));
        assert_eq!(delimiter(&"a b c\n".repeat(5)), Some(' '));
        assert_eq!(delimiter(&"a b c\n".repeat(4)), UNSPLIT);
        assert_eq!(delimiter(&"Ann Lee\n".repeat(9)), UNSPLIT);
    }

    #[test]
    fn spaces_below_a_title_need_fractions() {
        assert_eq!(delimiter(&format!("readings\n{}", "1.5 2.25\n".repeat(3))), Some(' '));
        assert_eq!(delimiter(&format!("readings\n{}", "1.5 2.25\n".repeat(2))), UNSPLIT);
        assert_eq!(delimiter(&format!("phone\n{}", "555 0100\n".repeat(3))), UNSPLIT);
    }
}
