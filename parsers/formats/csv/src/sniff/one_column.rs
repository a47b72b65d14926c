//! Weighing a table against one column whose values all have the same character in them.
//!
//! Both readings fit every row, so counting rows cannot tell them apart. The header and the values can.

use super::candidate::Candidate;
use super::delimiter::{SPACE_MIN_QUOTED, is_mostly_fractions};
use super::tally::is_number;
use super::{Sniffer, lines};
use crate::reading::Reading;

/// So many rows are looked at.
const ROWS: usize = 50;
/// A column of amounts may go on for long before the first that has a thousands mark.
const AMOUNT_ROWS: usize = 200;
const MOST_GROUPS: u64 = 5;
/// A single value seldom has more parts than this, and the same number of them in every row.
const MOST_PARTS: usize = 3;
/// Fewer rows than this agree by chance.
const MIN_ROWS: usize = 3;

/// Words that end a name of several words, and words that join its parts.
const LAST_WORDS: &str = "number no no. nr nr. nummer num # id code ref reference name names address date time period \
    month quarter model version size type label line";
const JOINING_WORDS: &str = "of in per and for to the de du del di der van";
/// At the start of a header, these name a column of their own.
const FIRST_COLUMNS: &str = "id name key";
/// Above numbers, so do these.
const MEASURES: &str = "age count n qty quantity units score points rank price cost total value amount sales year \
    population pop weight height length x y";

/// What to make of splitting the lines.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Split {
    Proved,
    /// They are split, and one column is the rival.
    Likely,
    /// They are not split, and the table is the rival.
    Believable,
    No,
}

impl Sniffer<'_> {
    /// For a delimiter that is common inside values. Each sign of a single value moves the outcome by its weight:
    ///
    /// ```text
    /// proved        likely          believable        no
    /// name age      Flat Type       Street address    Invoice number
    /// Ann 31        Loft 2          Main 12           INV 1001
    /// Bob 45        Attic 3         High 7            INV 1002
    /// ```
    pub(super) fn split_at_rare(&self, table: &Candidate) -> Split {
        let (width, usual) = table.tally.usual();
        let is_space = table.dialect.delimiter_byte() == Some(b' ');
        if usual.quoted >= SPACE_MIN_QUOTED || (is_space && table.dialect.skip_space) {
            return Split::Proved;
        }
        if is_space && is_mostly_fractions(table) {
            // `52.5 13.4` below `position`.
            let is_named_as_one = table.tally.first_width == 1 && width as usize <= MOST_PARTS;
            return if is_named_as_one { Split::Likely } else { Split::Proved };
        }
        let rows = Reading::Delimited(table.dialect).excerpt(self.source, 1, ROWS);
        let rows: Vec<_> = rows.into_iter().filter(|row| row.width as u64 == width).map(|row| row.cells).collect();
        let Some(first) = rows.first() else { return Split::Proved };
        let has_header = !first.iter().any(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
        let body = &rows[usize::from(has_header)..];
        let is_mixed = usual.numbers > 0 && usual.numbers < usual.fields;
        let weight = match (has_header, is_space) {
            (true, true) => {
                // `Bolt 10` is one value or two, and only its header can say which.
                let from_header = phrase_weight(first).max(usize::from(is_mixed && width == 2));
                (from_header + values_weight(body)).saturating_sub(usize::from(names_a_column(first, body)))
            }
            // A header that a symbol splits into names outweighs the values, though codes do have `#` in them.
            (true, false) if table.dialect.delimiter_byte() == Some(b'#') => {
                broken_name_weight(first) + values_weight(body).min(1)
            }
            (true, false) => broken_name_weight(first),
            (false, _) => {
                let is_narrow = first.len() == 2 || (is_space && first.len() <= MOST_PARTS);
                usize::from(is_narrow && usual.numbers < usual.fields) + values_weight(body)
            }
        };
        match weight + clock_weight(table, body) {
            0 => Split::Proved,
            1 => Split::Likely,
            2 => Split::Believable,
            _ => Split::No,
        }
    }

    /// For a table of commas, each of whose lines may be one amount. With no header, only a zero after the comma tips it:
    ///
    /// ```text
    /// no                believable        likely
    /// Revenue           12,50             12,50
    /// 1,250.50          3,05              3,99
    /// $980.10           7,25              7,25
    /// ```
    pub(super) fn split_at_commas(&self, table: &Candidate) -> Split {
        let is_headed = table.tally.first_width == 1 && self.top.first().is_some_and(|first| !is_amount(first));
        let body = || lines(self.head).filter(|line| !line.is_empty()).skip(usize::from(is_headed)).take(AMOUNT_ROWS);
        let is_one_value = |line: &[u8]| is_amount(line) || (is_headed && !line.contains(&b','));
        let is_narrow = table.tally.usual_width() <= MOST_GROUPS;
        if table.dialect.delimiter_byte() != Some(b',') || !is_narrow || !body().all(is_one_value) {
            return Split::Proved;
        }
        let body: Vec<_> = body().collect();
        let tails: Vec<_> = body.iter().flat_map(|line| line.split(|byte| *byte == b',').skip(1)).collect();
        let digits = |tail: &[u8]| tail.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_padded = |tail: &&[u8]| digits(tail) > 1 && tail[0] == b'0';
        match tails.first() {
            None => Split::Proved,
            Some(_) if is_headed => Split::No,
            Some(first) if digits(first) < 2 || tails.iter().any(|tail| digits(tail) != digits(first)) => Split::Proved,
            Some(_) if tails.iter().any(is_padded) => Split::Believable,
            Some(_) if body.len() >= MIN_ROWS => Split::Likely,
            Some(_) => Split::Proved,
        }
    }
}

fn is_one_of(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// How much the words of a header read as one name: `Invoice number`, `Date of birth`, `Weight (kg)`.
fn phrase_weight(words: &[String]) -> usize {
    let [first, inner @ .., last] = words else { return 0 };
    let is_joined = inner.iter().any(|word| is_one_of(word, JOINING_WORDS)) || last.starts_with(['(', '[']);
    if words.len() > MOST_PARTS || is_one_of(first, FIRST_COLUMNS) {
        return usize::from(is_joined);
    }
    let is_sentence_case = first.starts_with(char::is_uppercase)
        && first.ends_with(char::is_lowercase)
        && words[1..].iter().all(|word| word.starts_with(char::is_lowercase));
    2 * usize::from(is_joined) + usize::from(is_sentence_case) + usize::from(is_one_of(last, LAST_WORDS))
}

/// Whether a word of the header is a whole name: the `id` of `id town`, `user_id`, or `age` above numbers.
fn names_a_column(words: &[String], rows: &[Vec<String>]) -> bool {
    let is_above_numbers = |at: usize| rows.iter().all(|row| is_number(row[at].trim_start_matches('-').as_bytes()));
    let is_last_a_measure = is_one_of(&words[words.len() - 1], MEASURES) && is_above_numbers(words.len() - 1);
    is_one_of(&words[0], FIRST_COLUMNS) || is_last_a_measure || words.iter().any(|word| word.contains('_'))
}

/// A header that is cut inside a name: `Item#` or `Time (h:mm)`.
fn broken_name_weight(names: &[String]) -> usize {
    let is_unbalanced = |name: &String| name.contains(['(', '[']) != name.contains([')', ']']);
    let is_unnamed = names.len() == 2 && names.iter().any(|name| name.trim().is_empty());
    if is_unnamed || names.iter().any(is_unbalanced) { 3 } else { 0 }
}

/// How much the rows read as single values.
fn values_weight(rows: &[Vec<String>]) -> usize {
    let Some(first) = rows.first().filter(|first| first.len() <= MOST_PARTS) else { return 0 };
    let is_digits = |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
    let all = |test: &dyn Fn(&[String]) -> bool| rows.iter().all(|row| test(row));
    // A prefix or a unit, as in `INV 1001` and `5 kg`. In a richer row it may be a column that does not vary.
    let is_constant = |at: usize| !is_number(first[at].as_bytes()) && all(&|row| row[at] == first[at]);
    let is_rich = first.len() > 2 || !all(&|row| !row.iter().any(|cell| cell.contains('.')));
    let has_prefix = (0..first.len()).any(is_constant) && !all(&|row| row == first);
    let constant = usize::from(has_prefix) * if is_rich { 1 } else { 2 };
    // `BA 123`, `A-1#2`, `EUR 2.50`.
    let is_capitals = |cell: &str| cell.starts_with(char::is_uppercase) && !cell.contains(char::is_lowercase);
    let is_code = all(&|row| match row {
        [prefix, number] if is_capitals(prefix) => {
            (is_digits(number) && prefix.len() + number.len() > 2)
                || (prefix.len() == 3 && is_number(number.as_bytes()))
        }
        _ => false,
    });
    // `555 0100`, `1 250`.
    let is_grouped = all(&|row| {
        is_digits(row[0].trim_start_matches('+')) && row[1..].iter().all(|group| is_digits(group) && group.len() > 1)
    }) && !all(&|row| !row[1..].iter().any(|group| group.starts_with('0')));
    // `Ann Marie Lee`, `1 Mar 2024`.
    let is_name =
        all(&|row| row.iter().all(|word| word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase)));
    let is_date = all(&|row| {
        matches!(row, [_, _, year] if year.len() == 4 && is_digits(year))
            && row[..2].iter().any(|part| is_digits(part) && part.len() <= 2)
    });
    constant + [is_code, is_grouped, is_name, is_date].into_iter().filter(|sign| *sign).count()
}

/// `10:30` and `1:02:59`, whatever their header says.
fn clock_weight(table: &Candidate, rows: &[Vec<String>]) -> usize {
    let is_minutes = |cell: &String| {
        matches!(cell.as_bytes(), [b'0'..=b'5', b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9', b' ' | b'.', ..])
    };
    let is_clock = |row: &Vec<String>| is_number(row[0].as_bytes()) && row[1..].iter().all(is_minutes);
    if table.dialect.delimiter_byte() == Some(b':') && rows.iter().all(is_clock) { 3 } else { 0 }
}

/// One number with thousands commas or a decimal comma, and perhaps a sign or a currency: `-$1,250.50`, `1.250,5 €`.
pub fn is_amount(line: &[u8]) -> bool {
    const MOST_BYTES: usize = 40;
    const MOST_UNIT_BYTES: usize = 5;
    if line.len() > MOST_BYTES {
        return false;
    }
    let Some(start) = line.iter().position(u8::is_ascii_digit) else { return false };
    let end = line.iter().rposition(u8::is_ascii_digit).map_or(start, |last| last + 1);
    // Letters are a unit only if a space sets them apart, since `A1,5` is a code and a count.
    let is_unit = |unit: &[u8]| {
        unit.len() <= MOST_UNIT_BYTES
            && !unit.iter().any(|byte| matches!(byte, b',' | b'"'))
            && (unit.contains(&b' ') || !unit.iter().any(u8::is_ascii_alphabetic))
    };
    let number = &line[start..end];
    let is_digits = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    let has_marks = |thousands: u8, decimal: u8| {
        let mut parts = number.splitn(2, |byte| *byte == decimal);
        let groups: Vec<_> = parts.next().unwrap_or_default().split(|byte| *byte == thousands).collect();
        let is_grouped = match &groups[..] {
            // India has groups of two before the last.
            [first, inner @ .., last] => {
                first.len() <= 3 && last.len() == 3 && inner.iter().all(|group| matches!(group.len(), 2 | 3))
            }
            _ => true,
        };
        is_grouped && groups.into_iter().all(is_digits) && parts.all(is_digits)
    };
    is_unit(&line[..start])
        && is_unit(&line[end..])
        && (has_marks(b',', b'.') || has_marks(b'.', b',') || has_marks(b' ', b','))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    #[test]
    fn a_header_that_reads_as_one_name_weighs_more() {
        let headers = ["name age", "Name id", "Flat Type", "Invoice number", "Date of birth"];
        assert_eq!(headers.map(|header| phrase_weight(&words(header))), [0, 0, 1, 2, 3]);
    }

    #[test]
    fn prefixes_codes_groups_names_and_dates_weigh() {
        let weight = |rows: [&str; 2]| values_weight(&rows.map(words));
        assert_eq!(weight(["Ann 31", "Bob 45"]), 0);
        assert_eq!(weight(["INV 1001", "INV 1002"]), 3);
        for rows in
            [["BA 12", "LH 7"], ["555 0100", "555 2368"], ["Al Bo Cy", "Di Ed Flo"], ["1 Mar 2024", "2 May 2023"]]
        {
            assert_eq!(weight(rows), 1, "{rows:?}");
        }
    }

    #[test]
    fn an_amount_has_its_marks_in_their_places() {
        assert!(["-$1,250.50", "1.250,5 €", "12,34,567", "EUR 3,5"].iter().all(|line| is_amount(line.as_bytes())));
        assert!(!["1.5,5", "1,2,3", "1234,567.5", "A1,5", "1,5,x"].iter().any(|line| is_amount(line.as_bytes())));
    }
}
