//! Softer evidence about a column: its name, how its numbers are spelt, and the weekdays beside its dates.
//!
//! Statistics cover every cell, and must cost little. Clues are gathered only once a column's statistics raise a
//! question, from the rows that raised it. Those are the table's head, unless the question comes late.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::margin::{Shown, only_fit};
use super::stats::{Category, ColumnStats, Tally};
use crate::model::problem::Result;
use crate::model::tidy::Step;
use crate::value::amount::{Amount, around_digits};
use crate::value::calendar;
use crate::value::datetime::{DateTime, Scanner, WEEKDAYS, start_of_span};
use crate::value::marks::{DateOrder, DecimalMark};
use crate::value::number::{self, Scanned, digit_run};
use crate::worker::table::Rules;
use crate::worker::table::cells::chunk::Chunk;
use crate::worker::table::columns::{Columns, SourceColumn};
use crate::worker::table::vocabulary::{self, Topic};

/// Of a column that is not itself in question.
const ROWS_CONSULTED: usize = 100;
/// On each side of a column of dates.
const NEIGHBOURS_CONSULTED: usize = 3;
/// A longer text is a sentence with a number in it.
const LONGEST_UNIT: usize = 6;
/// The digits after the dot in `+44.2079460000`.
const PHONE_DIGITS: std::ops::RangeInclusive<usize> = 7..=12;

/// Each is `None` until it has been gathered.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Clues {
    pub spelling: Option<Spelling>,
    /// The decimal mark in text such as `0,35 €`.
    pub amounts: Option<Shown<DecimalMark>>,
    /// The order that weekdays or the column's name show.
    pub order: Option<Option<DateOrder>>,
    /// Whether every time with an offset could as well be a span, as `09:00-10:00` is.
    pub are_spans: Option<bool>,
    /// A column of years puts one of its dates in another century. This one is looked for in every row.
    pub has_other_century: bool,
    /// Where members are joined: the marks and the orders that they prove, each by itself.
    pub marks_alone: Shown<DecimalMark>,
    pub orders_alone: Shown<DateOrder>,
}

/// How a column's numbers are written. A mark here is the last dot or comma in a cell.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Spelling {
    pub topic: Topic,
    /// The most digits in a number with no mark, other than 0.
    pub bare_digits: usize,
    /// Some cell is like `1.200`.
    pub has_padded_three: bool,
    /// Some cell is like `7.1`.
    pub has_one_place: bool,
    /// The cells like `7.10`, whose zero a number would lose.
    pub padded: Tally,
    /// Some cell is like `-7.1`, `7.05` or `7.00`, as no code or list is.
    pub has_plain_number: bool,
    /// `7.1` stands beside `7.10`.
    pub has_twins: bool,
    /// `7.9` stands beside `7.10`.
    pub counts_past_nine: bool,
    pub has_repeats: bool,
    /// The cells with a mark.
    pub marked: Tally,
    /// Those like `3,17`, whose second part is the greater.
    pub rising: u64,
    /// Those like `+44.2079460000`.
    pub phones: u64,
}

/// Gathers the clues that the columns' statistics call for, and that they do not have yet.
pub fn gather(columns: &mut Columns, chunk: &Chunk<'_>, rules: &Rules) -> Result {
    let mut is_mark_open = false;
    if rules.options.tidy.has(Step::Dates) {
        compare_centuries(columns, chunk, rules)?;
    }
    for (index, source) in columns.sources.iter_mut().enumerate().filter(|(_, source)| !source.stats.is_plain_text) {
        let (stats, name) = (&source.stats, source.name.as_deref().unwrap_or_default());
        is_mark_open |= stats.numbers.is_mark_open();
        if source.clues.order.is_none() && stats.dates.is_order_open() {
            source.clues.order = Some(order_by_weekday(chunk, index).or_else(|| order_by_name(name)));
        }
        if source.clues.are_spans.is_none() && stats.tally(Category::Zoned).any() {
            let mut texts = texts(chunk, index).peekable();
            source.clues.are_spans =
                Some(texts.peek().is_some() && texts.all(|(_, text)| start_of_span(text).is_some()));
        }
        if source.clues.spelling.is_none() && could_be_spelt_otherwise(stats) {
            let spelling = match stats.tidy.as_ref().is_some_and(|tidy| tidy.changed(Step::Amounts).any()) {
                true => Spelling::of_amounts(texts(chunk, index)),
                false => Spelling::of(texts(chunk, index), vocabulary::topic(name), stats.numbers.is_mark_open()),
            };
            for row in [spelling.padded, spelling.marked].into_iter().filter_map(Tally::first_row) {
                source.keep_example(row, index, chunk, rules)?;
            }
            source.clues.spelling = Some(spelling);
        }
    }
    for (index, source) in columns.sources.iter_mut().enumerate().filter(|_| is_mark_open) {
        if source.clues.amounts.is_none() && source.stats.tally(Category::Word).any() {
            source.clues.amounts = Some(mark_in_amounts(chunk, index));
        }
    }
    Ok(())
}

/// Holds each column of dates with two-digit years against the first column that is named as years.
///
/// ```text
/// born;year
/// 3/27/25;1925
/// ```
fn compare_centuries(columns: &mut Columns, chunk: &Chunk<'_>, rules: &Rules) -> Result {
    let is_open = |source: &SourceColumn| source.stats.dates.short_years.any() && !source.clues.has_other_century;
    if !columns.sources.iter().any(is_open) {
        return Ok(());
    }
    let holds_years = |source: &SourceColumn| {
        source.stats.is_mostly(Category::Number) && source.name.as_deref().is_some_and(vocabulary::names_a_year)
    };
    let Some(years) = columns.sources.iter().position(holds_years) else { return Ok(()) };
    for (index, source) in columns.sources.iter_mut().enumerate().filter(|(_, source)| is_open(source)) {
        for row in chunk.rows {
            let Some(date) = DateTime::parse(chunk.text(*row, index)) else { continue };
            let stated = rules.value(chunk.cell(*row, years), chunk.memory)?.to_text().trim().parse::<i64>();
            let read = date.days(DateOrder::Dmy).or(date.days(DateOrder::Mdy)).map(|days| calendar::date(days).0);
            let differs = |(stated, read): (i64, i64)| stated >= 1000 && stated != read && stated % 100 == read % 100;
            source.clues.has_other_century |= stated.ok().zip(read).is_some_and(differs);
        }
    }
    Ok(())
}

/// Whole numbers, and those with one place after a dot, mean the same whatever else they might be.
fn could_be_spelt_otherwise(stats: &ColumnStats) -> bool {
    let [dot, comma] = &stats.numbers.under;
    (stats.numbers.are_marked() && (dot.scale > 1 || dot.misfits.any()))
        || comma.thousands.first().is_some()
        || dot.thousands.first().is_some()
}

/// A column's cells of text that are not blank, each with its row's number.
fn texts<'a>(chunk: &Chunk<'a>, column: usize) -> impl Iterator<Item = (u32, &'a str)> {
    chunk.rows.iter().map(move |row| (row.number, chunk.text(*row, column))).filter(|(_, text)| !text.is_empty())
}

impl Clues {
    /// Adds those of the same column in a later member. The pattern names every field, so that none is forgotten.
    pub fn merge(&mut self, later: Self) {
        let Self { spelling, amounts, order, are_spans, has_other_century, marks_alone, orders_alone } = later;
        match (&mut self.spelling, spelling) {
            (Some(ours), Some(theirs)) => ours.merge(theirs),
            (ours, theirs) => *ours = ours.take().or(theirs),
        }
        amounts.into_iter().for_each(|shown| self.amounts.get_or_insert_default().merge(shown));
        self.order = self.order.flatten().map(Some).or(order);
        self.are_spans = self.are_spans.into_iter().chain(are_spans).min();
        self.has_other_century |= has_other_century;
        self.marks_alone.merge(marks_alone);
        self.orders_alone.merge(orders_alone);
    }

    /// Every tally whose first cell a warning can quote.
    pub fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.spelling.iter_mut().flat_map(|spelling| [&mut spelling.padded, &mut spelling.marked])
    }
}

impl Spelling {
    fn merge(&mut self, later: Self) {
        let Self {
            topic: _comes_from_the_name,
            bare_digits,
            has_padded_three,
            has_one_place,
            padded,
            has_plain_number,
            has_twins,
            counts_past_nine,
            has_repeats,
            marked,
            rising,
            phones,
        } = later;
        self.bare_digits = self.bare_digits.max(bare_digits);
        self.has_padded_three |= has_padded_three;
        self.has_one_place |= has_one_place;
        self.padded.merge(padded);
        self.has_plain_number |= has_plain_number;
        self.has_twins |= has_twins;
        self.counts_past_nine |= counts_past_nine;
        self.has_repeats |= has_repeats;
        self.marked.merge(marked);
        self.rising += rising;
        self.phones += phones;
    }

    /// A unit or a ledger's minus shows that they are no codes, so only their marks are in question.
    fn of_amounts<'a>(texts: impl Iterator<Item = (u32, &'a str)>) -> Self {
        let digits = texts.filter_map(|(row, text)| Some((row, Amount::parse(text)?.digits)));
        Self { has_plain_number: true, ..Self::of(digits, Topic::Measure, true) }
    }

    fn of<'a>(texts: impl Iterator<Item = (u32, &'a str)>, topic: Topic, is_mark_open: bool) -> Self {
        let mut spelling = Self { topic, ..Self::default() };
        let (mut seen, mut padded) = (HashSet::new(), Vec::new());
        for (row, text) in texts {
            let unsigned = text.trim_start_matches(['-', '+', '−']);
            let Some((whole, places)) = unsigned.rsplit_once(['.', ',']) else {
                let digits = digit_run(unsigned.trim_start_matches('0').as_bytes());
                spelling.bare_digits = spelling.bare_digits.max(if digits.1.is_empty() { digits.0.len() } else { 0 });
                continue;
            };
            let is_padded = places.len() > 1 && places.ends_with('0');
            let is_phone = text.starts_with('+') && whole.len() <= 3 && PHONE_DIGITS.contains(&places.len());
            spelling.marked.add(row);
            spelling.phones += u64::from(is_phone);
            spelling.rising += u64::from(whole != "0" && (whole.len(), whole) < (places.len(), places));
            spelling.has_one_place |= places.len() == 1;
            spelling.has_padded_three |= is_padded && places.len() == 3;
            spelling.padded.add_if(is_padded && !places.trim_matches('0').is_empty(), row);
            spelling.has_plain_number |=
                !is_phone && (unsigned != text || places.len() > 3 || (places.len() > 1 && places.starts_with('0')));
            // Most columns of real numbers show that within a few rows.
            if spelling.has_plain_number && !is_mark_open && topic != Topic::Code {
                break;
            }
            spelling.has_repeats |= !seen.insert((whole, places));
            padded.extend(is_padded.then_some((whole, places)));
        }
        for (whole, places) in padded {
            spelling.has_twins |= seen.contains(&(whole, places.trim_end_matches('0')));
            spelling.counts_past_nine |= places == "10" && seen.contains(&(whole, "9"));
        }
        spelling
    }
}

/// The mark that most of a column's cells have between a short unit and its digits, as in `$1,200.50` or `2,5 kg`.
///
/// A letter before the digits, as in `v1.2` or `E11.9`, makes a code and no amount.
fn mark_in_amounts(chunk: &Chunk<'_>, column: usize) -> Shown<DecimalMark> {
    let (mut shown, mut cells, mut amounts) = (Shown::Neither, 0, 0);
    for (_, text) in texts(chunk, column).take(ROWS_CONSULTED) {
        cells += 1;
        let Some((before, digits, after)) = around_digits(text) else { continue };
        let is_code = before.ends_with(|c: char| c.is_alphabetic() || c == '#');
        if let (false, ..=LONGEST_UNIT, Scanned::Numeral(numeral)) =
            (is_code, before.len() + after.len(), number::scan(digits, None))
        {
            amounts += 1;
            shown.add(only_fit(DecimalMark::ALL, |mark| numeral.under(mark).is_some()));
        }
    }
    if amounts * 2 > cells { shown } else { Shown::Neither }
}

/// The order under which every date falls on its weekday, which stands in the cell or in a column nearby.
///
/// ```text
/// Mon 03/06/2024          The third of June was a Monday, and the sixth of March was not.
/// ```
fn order_by_weekday(chunk: &Chunk<'_>, column: usize) -> Option<DateOrder> {
    let mut nearby = column.saturating_sub(NEIGHBOURS_CONSULTED)..=column + NEIGHBOURS_CONSULTED;
    nearby.find_map(|other| {
        let mut pairs = Vec::new();
        for row in chunk.rows.iter().take(ROWS_CONSULTED) {
            let Some(date) = DateTime::parse(chunk.text(*row, column)) else { continue };
            let mut scanner = Scanner(chunk.text(*row, other).as_bytes());
            let weekday = scanner.name(&WEEKDAYS).filter(|_| other == column || scanner.0.len() <= 1)?;
            pairs.push((date, i64::from(weekday)));
        }
        // The first of January 1970 was a Thursday, the fourth day of its week.
        let falls_on = |days: i64, weekday: i64| (days + 4 - weekday) % 7 == 0;
        only_fit([DateOrder::Dmy, DateOrder::Mdy], |order| {
            pairs.iter().all(|(date, weekday)| date.days(order).is_some_and(|days| falls_on(days, *weekday)))
        })
    })
}

/// As in `Due (dd/mm/yyyy)`, in English, German or French.
fn order_by_name(name: &str) -> Option<DateOrder> {
    vocabulary::words(name).windows(2).find_map(|pair| match (pair[0].as_str(), pair[1].as_str()) {
        ("yyyy" | "yy" | "jjjj" | "aaaa", _) => Some(None),
        ("dd" | "tt" | "jj", "mm") | ("d", "m") => Some(Some(DateOrder::Dmy)),
        ("mm", "dd") | ("m", "d") => Some(Some(DateOrder::Mdy)),
        _ => None,
    })?
}
