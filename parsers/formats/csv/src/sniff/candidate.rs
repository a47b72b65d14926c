//! How much like a table a file looks in one dialect.

use super::tally::{COMMA_PENALTY, MAX_PENALTY, Tally};
use crate::dialect::Dialect;

/// What is left of the score when the first row is one cell, as a title is, or has some other unusual width.
const TITLE_FIRST_FACTOR: f64 = 0.8;
const ODD_FIRST_FACTOR: f64 = 0.9;
/// Divided by the width, this is the share of the score that a table loses because its rows may agree by chance.
const CHANCE_AGREEMENT: f64 = 0.2;
/// A reading with this share of the best score is believable too.
const CLOSE_SCORE: f64 = 0.85;

pub struct Candidate {
    pub dialect: Dialect,
    pub tally: Tally,
}

impl Candidate {
    /// Whether the delimiter splits the file at all. A split header is enough, since the rows may be short:
    ///
    /// ```text
    /// name;note
    /// Ann
    /// Bob
    /// ```
    pub fn is_table(&self) -> bool {
        (self.tally.usual_width() > 1 || self.tally.first_width > 1) && !self.has_commas_in_values()
    }

    /// Whether the file is one column whose values have commas. The header has none, and the other lines are prose,
    /// with a space after each comma, or else numbers with a decimal comma:
    ///
    /// ```text
    /// name              price
    /// Lee, Ann          1,5
    /// Ray, Bob          20,25
    /// ```
    pub fn has_commas_in_values(&self) -> bool {
        let (split, all) = (self.tally.split_rows(), self.tally.all_rows());
        let has_few_numbers = split.numbers * 2 < split.rows.max(1);
        let is_prose = split.unspaced == 0 && split.quoted == 0 && has_few_numbers;
        let is_pairs_of_numbers = split.numbers == split.fields && split.fields == split.rows * 2;
        let is_decimals = is_pairs_of_numbers && split.fractions == 0 && split.spaced == 0;
        self.dialect.delimiter_byte() == Some(b',')
            && self.tally.first_width == 1
            && all.rows > split.rows
            && (is_prose || is_decimals)
    }

    /// A space after every delimiter is the writer's layout. After only some, it belongs to those values:
    ///
    /// ```text
    /// id, name          id,name
    /// 1, Ann            1, Ann
    /// ```
    pub fn has_space_after_every_delimiter(&self) -> bool {
        let (width, usual) = self.tally.usual();
        width > 1 && usual.spaced > 0 && usual.unspaced == 0
    }

    /// Whether the sample is split into rows of one width, the first included, with no quote out of place.
    pub fn is_faultless(&self) -> bool {
        self.tally.usual_width() > 1 && self.tally.faults() == 0
    }

    pub fn first_row_fits(&self) -> bool {
        self.tally.first_width == self.tally.usual_width()
    }

    /// The usual width, or the header's if no two rows agree.
    pub fn table_width(&self) -> u64 {
        let (width, usual) = self.tally.usual();
        if usual.rows > 1 || self.tally.first_width == 1 { width } else { self.tally.first_width }
    }

    /// Whether this reading is believable beside the `best`. It must fit the rows as well, and either score nearly as
    /// high or explain a character that the best leaves in every row. The comma is believable only on the left; on the
    /// right, it reads as a decimal mark and as punctuation:
    ///
    /// ```text
    /// 1,a;b;c           Ann;1,5           Lee, Ann;31
    /// 2,d;e;f           Bob;2,5           Ray, Bob;45
    /// ```
    pub fn rivals(&self, best: &Self) -> bool {
        let left_over = best.tally.all_rows();
        // A tab is too rare inside values to be doubted as the delimiter.
        let explains_more =
            left_over.penalty >= COMMA_PENALTY * left_over.rows && best.dialect.delimiter_byte() != Some(b'\t');
        self.first_row_fits()
            && self.tally.usual_width() > 1
            && self.tally.faults() <= best.tally.faults()
            && (self.score() >= best.score() * CLOSE_SCORE || (explains_more && self.is_faultless()))
    }

    /// From 0 to 1. The delimiter with the highest score is taken.
    pub fn score(&self) -> f64 {
        self.consistency() * self.cleanness() * self.first_row_factor() * self.width_factor()
    }

    /// The share of rows that have the usual width. A row of another width counts half if it has the delimiter at all,
    /// so the left file speaks more for commas than the right:
    ///
    /// ```text
    /// a,b               a,b
    /// c,d               c,d
    /// e,f,g             e
    /// ```
    pub fn consistency(&self) -> f64 {
        let (width, usual) = self.tally.usual();
        let usual_rows = if width > 1 { usual.rows } else { 0 };
        (usual_rows + self.tally.split_rows().rows) as f64 / 2.0 / self.tally.row_count().max(1) as f64
    }

    /// A wrong delimiter leaves the right one inside the fields. Both give two columns here, but a semicolon is less
    /// likely inside a value than a comma is:
    ///
    /// ```text
    /// red,blue;Ann
    /// tan,grey;Bob
    /// ```
    pub fn cleanness(&self) -> f64 {
        let all = self.tally.all_rows();
        1.0 - all.penalty as f64 / MAX_PENALTY as f64 / all.fields.max(1) as f64
    }

    /// The first row is usually the header, which the right delimiter splits like the rest. Commas do worse than
    /// semicolons on this file's first row, and as well on its others:
    ///
    /// ```text
    /// tags;name
    /// red,blue;Ann
    /// ```
    fn first_row_factor(&self) -> f64 {
        match self.tally.first_width {
            first if first == self.tally.usual_width() => 1.0,
            1 => TITLE_FIRST_FACTOR,
            _ => ODD_FIRST_FACTOR,
        }
    }

    /// Many columns agree by chance less often than two, so this favours the commas:
    ///
    /// ```text
    /// a,b,c,d; e
    /// f,g,h,i; j
    /// ```
    fn width_factor(&self) -> f64 {
        1.0 - CHANCE_AGREEMENT / self.tally.usual_width().max(2) as f64
    }
}

#[cfg(test)]
mod tests {
    use crate::sniff::testing::{delimiter, sniff, with_commas};

    fn score(file: &str) -> f64 {
        with_commas(file).score()
    }

    #[test]
    fn a_split_header_makes_a_table() {
        assert_eq!(delimiter("name;note\nAnn\nBob\nCy\nDee\n"), Some(';'));
    }

    #[test]
    fn commas_in_prose_split_nothing() {
        assert_eq!(delimiter("name\nLee, Ann\nRay, Bob\n"), None);
        assert_eq!(delimiter("title\nLee,Ann\nRay,Bob\n"), Some(','));
        assert_eq!(delimiter("title\nLee, 31\nRay, 45\n"), Some(','));
    }

    #[test]
    fn decimal_commas_split_nothing() {
        assert_eq!(delimiter("price\n1,5\n20,25\n"), None);
        assert_eq!(delimiter("title\n1.5,5\n20,25\n"), Some(','));
    }

    #[test]
    fn only_a_space_after_every_delimiter_is_skipped() {
        assert!(sniff("id, name\n1, Ann\n").skip_space);
        assert!(!sniff("id,name\n1, Ann\n").skip_space);
    }

    #[test]
    fn a_row_of_another_width_counts_half_if_it_is_split() {
        assert!(score("a,b\nc,d\ne,f\n") > score("a,b\nc,d\ne,f,g\n"));
        assert!(score("a,b\nc,d\ne,f,g\n") > score("a,b\nc,d\ne\n"));
    }

    #[test]
    fn the_delimiter_that_leaves_cleaner_fields_wins() {
        assert_eq!(delimiter("red,blue;Ann\ntan,grey;Bob\n"), Some(';'));
    }

    #[test]
    fn an_unusual_row_costs_more_when_it_is_first() {
        assert!(score("a,b\nc,d\nx\nx,y,z\n") > score("x,y,z\na,b\nc,d\nx\n"));
        assert!(score("x,y,z\na,b\nc,d\nx\n") > score("x\na,b\nc,d\nx,y,z\n"));
    }

    #[test]
    fn a_wider_table_scores_higher() {
        assert!(score("a,b,c\nd,e,f\n") > score("a,b\nd,e\n"));
    }
}
