//! Whether a cell above a column of text is its name, or one more of its values.

use std::collections::HashSet;

use super::look::{Look, ROWS_CONSULTED, TypedColumn};
use crate::worker::table::cells::chunk::{Chunk, Row};
use crate::worker::table::infer::margin::{Points, worth};
use crate::worker::table::vocabulary::{self, Familiar};

const COLUMNS_CONSULTED: usize = 30;
/// A longer text is prose, and has no pattern.
const LONGEST_PATTERNED: usize = 100;
/// Fewer share a style by chance.
const FEWEST_WITH_A_STYLE: usize = 3;
/// A column is a set of categories if it has at least this many values for each distinct one.
const VALUES_PER_CATEGORY: usize = 4;

const FAMILIAR_NAME: Points = 3;
const PARTLY_FAMILIAR_NAME: Points = 1;
const UNLIKE_THE_VALUES: Points = 2;
const SAME_PATTERN: Points = 3;
const SAME_VALUE: Points = 1;
/// A date or an amount above a column that shows nothing.
const UNEXPLAINED_VALUE: Points = 2;

/// How far names are ahead of data for `rows[0]`, by the text in it and below it.
pub fn lead(chunk: &Chunk<'_>, rows: &[Row], looks: &[Option<Look>], typed: &[TypedColumn]) -> Points {
    let (row, width) = (rows[0], looks.len().min(COLUMNS_CONSULTED));
    // In a single column, the same word again is more likely to be a value than a repeated header.
    let is_the_header_again =
        |other: &Row| width > 1 && (0..width).all(|column| chunk.text(*other, column) == chunk.text(row, column));
    let below: Vec<Row> =
        rows[1..].iter().take(ROWS_CONSULTED).filter(|row| !is_the_header_again(row)).copied().collect();
    let of_column = |column: usize| {
        let values =
            || below.iter().map(|row| chunk.text(*row, column)).filter(|text| !text.is_empty()).collect::<Vec<_>>();
        let text = chunk.text(row, column);
        match (looks[column], typed.iter().any(|typed| typed.index == column)) {
            // The word has had its vote as a name. If it comes again, it is how this column says "none".
            (Some(look), true) => -worth(2 * SAME_PATTERN, look.is_word() && values().contains(&text)),
            (Some(look), false) if !look.is_word() => -worth(UNEXPLAINED_VALUE, !look.is_year()),
            (None, false) | (Some(_), false) if !text.is_empty() => weigh(text, &values()),
            _ => 0,
        }
    };
    let is_a_repeated_word = width == 1
        && vocabulary::familiar(chunk.text(row, 0)) == Familiar::None
        && below.iter().any(|other| chunk.text(*other, 0) == chunk.text(row, 0));
    (0..width).map(of_column).sum::<Points>() - worth(SAME_VALUE, is_a_repeated_word)
}

/// ```text
/// names                             data
/// town     Ref     wine     grape   K1    ada@a.invalid    red
/// Leeds    K1      Rioja    red     K2    bo@b.invalid     white
/// York     K2      Soave    red …   K3    cy@c.invalid     red
/// ```
fn weigh(text: &str, values: &[&str]) -> Points {
    let most = |test: &dyn Fn(&str) -> bool| values.iter().filter(|value| test(value)).count() * 2 > values.len();
    if is_an_address(text) || most(&|value| have_one_pattern(text, value)) {
        return -SAME_PATTERN;
    }
    let is_a_value = values.contains(&text);
    let of_words = match vocabulary::familiar(text) {
        // Columns are often called a, b and c, and so are grades.
        _ if text.len() == 1 => worth(UNLIKE_THE_VALUES, !is_a_value),
        Familiar::All => FAMILIAR_NAME,
        Familiar::Some => PARTLY_FAMILIAR_NAME,
        Familiar::None => 0,
    };
    if is_a_value {
        return of_words - SAME_VALUE;
    }
    let distinct: HashSet<_> = values.iter().collect();
    let is_no_category = !values.is_empty() && distinct.len() * VALUES_PER_CATEGORY <= values.len();
    // `Q1` above `fine` is a name, and so is `street` above `4 Mill Lane`. The phrase `see #4` above `fine` need not be.
    let is_unlike_in_digits = !has_digits(text) && values.iter().all(|value| has_digits(value));
    let is_in_another_style = values.len() >= FEWEST_WITH_A_STYLE
        && !text.starts_with(|c: char| c.is_ascii_digit())
        && (is_unlike_in_digits || TRAITS.iter().any(|has| values.iter().all(|value| has(value) != has(text))));
    of_words + worth(UNLIKE_THE_VALUES, is_no_category || is_in_another_style)
}

/// What a name may have and no value below it, or the other way round.
const TRAITS: [fn(&str) -> bool; 4] = [
    |text| text.starts_with(char::is_lowercase),
    |text| text.contains(char::is_lowercase),
    |text| has_digits(text) && !text.contains(' '),
    |text| text.contains('_'),
];

/// An address counts too.
fn has_digits(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit() || c == '@')
}

/// `ada@a.invalid`, `https://a.invalid` or `C:\temp`, but not the `@odata.id` of an API.
fn is_an_address(text: &str) -> bool {
    let is_mail = text.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'));
    (is_mail || text.contains("://") || text.contains(":\\")) && !text.contains(' ')
}

/// Whether two texts are links, or codes of one make.
fn have_one_pattern(first: &str, second: &str) -> bool {
    let both = |test: fn(&str) -> bool| test(first) && test(second);
    if !both(|text| text.len() <= LONGEST_PATTERNED) {
        return both(|text| text.contains("://"));
    }
    let are_alike = |class: fn(char) -> char, merges_runs: bool| {
        let [first, second] = [first, second].map(|text| {
            let mut classes: Vec<char> = text.chars().map(class).collect();
            classes.dedup_by(|a, b| a == b && (merges_runs || *a == '9'));
            classes
        });
        first == second
    };
    let digits_only = |c: char| if c.is_ascii_digit() { '9' } else { c };
    let digits_and_letters = |c: char| {
        if c.is_alphabetic() {
            'a'
        } else if c.is_ascii_digit() {
            '9'
        } else {
            c
        }
    };
    both(|text| text.contains("://"))
        // `K1` and `K22`, or `5 kg` and `12 kg`.
        || (both(|text| digit_runs(text) > 0) && are_alike(digits_only, false))
        // `AB-1234` and `XK-9911`.
        || (both(|text| text.bytes().filter(u8::is_ascii_digit).count() >= 3 && !text.contains(char::is_lowercase))
            && are_alike(digits_and_letters, false))
        // `14. März 2024` and `2. Mai 2024`.
        || (both(|text| digit_runs(text) > 1) && are_alike(digits_and_letters, true))
}

fn digit_runs(text: &str) -> usize {
    text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count()
}
