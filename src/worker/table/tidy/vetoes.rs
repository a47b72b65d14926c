//! Where every cell fits a step, and the column as a whole says whether it may be taken.

use crate::model::tidy::Step;
use crate::value::calendar;
use crate::value::marks::{DateOrder, DecimalMark};
use crate::worker::table::columns::SourceColumn;
use crate::worker::table::infer::margin::Verdict;
use crate::worker::table::vocabulary::{self, Topic};

/// A year of two digits that lands later than this is more likely in the last century, as a birth is.
const LAST_SHORT_YEAR: i64 = 2040;
/// Currency codes that are also words, as in `TOP 10` and `PHP 7.4`.
const WORDLIKE_CODES: [&str; 14] =
    ["ALL", "AMD", "BAM", "BOB", "CUP", "GEL", "MAD", "MOP", "PEN", "PHP", "RUB", "SOS", "TOP", "TRY"];
/// Where these are used, a dot is the decimal mark.
const DOT_CURRENCIES: [&str; 5] = ["$", "US$", "USD", "£", "GBP"];
/// Under these, `N` and `NO` are the north and Norway.
const PLACES: [&str; 7] = ["country", "nation", "land", "region", "direction", "hemisphere", "ns"];

fn name_words(column: &SourceColumn) -> Vec<String> {
    vocabulary::words(column.name.as_deref().unwrap_or_default())
}

fn topic(column: &SourceColumn) -> Topic {
    vocabulary::topic(column.name.as_deref().unwrap_or_default())
}

/// Whether a column of amounts must stay text.
///
/// ```text
/// $5     12%     +44     (1)     TOP 10
/// €5     12      +49     (2)     TOP 40
/// ```
pub fn are_no_numbers(column: &SourceColumn, has_fraction: bool) -> bool {
    let (Some(tidy), values) = (&column.stats.tidy, column.stats.values()) else { return false };
    let is_named_as_codes = || matches!(topic(column), Topic::Code | Topic::Label);
    let is_prefix_of_codes = |unit: &str| {
        let has_cents = column.stats.numbers.under.iter().any(|under| under.scale == 2);
        let is_a_word = WORDLIKE_CODES.contains(&unit) && topic(column) != Topic::Measure;
        !has_cents && (is_a_word || (is_named_as_codes() && unit.chars().all(char::is_alphabetic)))
    };
    tidy.has_two_units
        || (tidy.is_percentage() && tidy.with_unit < values)
        || (tidy.pluses > 0 && !(tidy.has_minus || has_fraction || tidy.unit.is_some()))
        || tidy.odd_minuses == values
        || (tidy.pluses + tidy.odd_minuses > 0 && !has_fraction && is_named_as_codes())
        || tidy.currency().is_some_and(is_prefix_of_codes)
}

/// Whether the cells like `2e3` are the only doubtful ones, and stand among plain numbers.
pub fn are_exponents_numbers(column: &SourceColumn) -> bool {
    let (stats, soft) = (&column.stats, column.stats.numbers.soft.count);
    let is_a_code = matches!(topic(column), Topic::Code | Topic::Label);
    stats.tidy.as_ref().is_some_and(|tidy| tidy.exponents.count == soft) && soft < stats.values() && !is_a_code
}

/// For money whose only mark, the `written` one, has three digits after it, in a file that shows no other.
///
/// ```text
/// $1,200     1.200 €     $3.459          Few prices have three places, but that of fuel does.
/// ```
pub fn mark_of_money(column: &SourceColumn, written: DecimalMark) -> Option<Verdict<DecimalMark>> {
    let has_dot = DOT_CURRENCIES.contains(&column.stats.tidy.as_ref()?.currency()?);
    Some(match written {
        DecimalMark::Comma if has_dot => Verdict::Proved(DecimalMark::Dot),
        DecimalMark::Dot if has_dot => Verdict::Likely(DecimalMark::Dot),
        _ => Verdict::Likely(written.other()),
    })
}

/// Whether every value is like `20240131`, and the column's name does not say that it holds something else.
pub fn are_compact_dates(column: &SourceColumn) -> bool {
    let are_all = column.stats.tidy.as_ref().is_some_and(|tidy| tidy.compact_dates.count == column.stats.values());
    let names_a_date =
        || name_words(column).iter().any(|word| word == "time" || vocabulary::topic(word) == Topic::Date);
    are_all && (!matches!(topic(column), Topic::Code | Topic::Label | Topic::Count | Topic::Measure) || names_a_date())
}

/// Whether years of two digits may be read in the `order` that the file shows.
///
/// ```text
/// 3/27/18     27-03-18                    3/27/48
/// yes         no: it may be in 2027       no: it may be in 1948
/// ```
pub fn may_read_short_years(column: &SourceColumn, order: DateOrder) -> bool {
    let (Some(tidy), dates) = (&column.stats.tidy, &column.stats.dates) else { return false };
    let is_early = tidy.latest_days[order as usize].is_some_and(|days| calendar::date(days).0 <= LAST_SHORT_YEAR);
    let may_be_year_first = tidy.has_hyphens && dates.fit(DateOrder::Ymd);
    is_early && dates.fit(order) && !may_be_year_first && !column.clues.has_other_century
}

/// Whether a column of nothing but `N` or `NO` is named as a place.
pub fn are_no_booleans(column: &SourceColumn) -> bool {
    let has_only_noes = column
        .stats
        .tidy
        .as_ref()
        .is_some_and(|tidy| !tidy.has_yes && tidy.changed(Step::Bools).count == column.stats.values());
    has_only_noes && name_words(column).iter().any(|word| PLACES.contains(&word.as_str()))
}
