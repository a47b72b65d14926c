//! Whether cells that read as numbers are really codes or lists, which a number would change.

use super::clues::Spelling;
use super::margin::{CLEAR, Points, worth};
use super::marks::Locale;
use super::stats::{NumbersUnder, Tally};
use crate::value::marks::DecimalMark;
use crate::worker::table::vocabulary::Topic;

/// Most columns of digits are numbers, so other evidence must outweigh this.
const CUSTOM: Points = CLEAR;
const TOPIC: Points = 6;
/// A phone or tax number has at least this many digits.
const LONG_CODE_DIGITS: usize = 7;

/// The evidence that a column is no numbers.
pub struct Suspicion {
    /// How far that reading is ahead, or behind.
    pub lead: Points,
    /// The cells that a number would change.
    pub cells: Tally,
    /// What they would be, such as "a list".
    pub what: &'static str,
}

/// The strongest case against reading a column as numbers with `mark`.
pub fn suspect(
    spelling: &Spelling,
    (mark, numbers): (DecimalMark, &NumbersUnder),
    locale: Option<&Locale>,
) -> Option<Suspicion> {
    let case = |points: Option<Points>, cells, what| Some(Suspicion { lead: points? - CUSTOM, cells, what });
    let is_grouped = numbers.thousands.first().is_some();
    let has_points = mark == DecimalMark::Dot && numbers.has_fraction && !is_grouped;
    let cases = [
        case(for_phones(spelling), spelling.marked, "a phone number"),
        case(for_grouped_codes(spelling, numbers).filter(|_| is_grouped), spelling.marked, "a code"),
        case(for_sections(spelling).filter(|_| has_points), spelling.padded, "a code"),
        locale
            .filter(|_| mark == DecimalMark::Comma && numbers.has_fraction && !is_grouped)
            .and_then(|locale| case(for_lists(spelling, locale), spelling.marked, "a list")),
    ];
    cases.into_iter().flatten().max_by_key(|suspicion| suspicion.lead)
}

fn is_a_quantity(topic: Topic) -> bool {
    matches!(topic, Topic::Measure | Topic::Count | Topic::Coordinate)
}

/// `+44.2079460000` is how registries write a phone number.
fn for_phones(spelling: &Spelling) -> Option<Points> {
    let are_all = spelling.phones > 0 && spelling.phones == spelling.marked.count && !is_a_quantity(spelling.topic);
    are_all.then_some(2 * CLEAR)
}

/// ```text
/// phone          ids
/// 555 123 456    101,205,310
/// ```
fn for_grouped_codes(spelling: &Spelling, numbers: &NumbersUnder) -> Option<Points> {
    let is_long = numbers.magnitude >= LONG_CODE_DIGITS && !numbers.has_fraction;
    (is_long && matches!(spelling.topic, Topic::Code | Topic::List)).then_some(TOPIC)
}

/// Sections and versions count on from 7.9 to 7.10, and are not 7.1 again.
///
/// ```text
/// codes    in doubt    numbers
/// 7.9      7.1         2.5       People type a price with one place or two as they please,
/// 7.10     7.10        3.10      but a version never has a zero straight after its dot.
/// 7.11     7.10        4.05
/// ```
fn for_sections(spelling: &Spelling) -> Option<Points> {
    if !spelling.padded.any() || (spelling.has_plain_number && spelling.topic != Topic::Code) {
        return None;
    }
    let of_name = worth(TOPIC, spelling.topic == Topic::Code) - worth(TOPIC, is_a_quantity(spelling.topic));
    let of_twins = worth(2, spelling.has_twins) + worth(2, spelling.has_twins && !spelling.has_repeats);
    Some(of_name + of_twins + worth(1, spelling.has_one_place) + worth(4, spelling.counts_past_nine))
}

/// A pair of numbers with a comma between them, in a file whose locale has no decimal commas.
///
/// ```text
/// absent,mean
/// "3,17",2.5       `mean` shows the decimal point, and each pair rises.
/// "12,20",3.25
/// ```
fn for_lists(spelling: &Spelling, locale: &Locale) -> Option<Points> {
    if spelling.has_plain_number {
        return None;
    }
    let of_name = worth(4, spelling.topic == Topic::List) - worth(4, is_a_quantity(spelling.topic));
    let of_file =
        worth(3, locale.everyday.has(DecimalMark::Dot)) + worth(2, locale.has_commas) - worth(4, locale.has_semicolons);
    let all_rise = spelling.rising == spelling.marked.count;
    // A program writes every amount with two places, or drops every last zero.
    let is_even = !spelling.has_one_place && spelling.bare_digits == 0;
    let is_uneven = !is_even && spelling.padded.any();
    Some(of_name + of_file + worth(1, all_rise) + worth(2, is_uneven) - worth(3, is_even) - worth(2, !all_rise))
}
