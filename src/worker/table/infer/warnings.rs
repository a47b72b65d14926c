//! Warnings about columns: why one stayed text, what was assumed of it, and which cells had no value to read.

use super::decide::{Decision, Doubt, Inference};
use super::plan::inferences;
use super::stats::{Category, Tally};
use crate::model::column::Type;
use crate::model::remedy::Remedy;
use crate::model::warning::{Warning, WarningCode, Warnings};
use crate::value::Value;
use crate::value::amount::Amount;
use crate::value::datetime::DateTime;
use crate::value::marks::{DateOrder, DecimalMark};
use crate::value::months::parse_foreign;
use crate::value::number::{self, Scanned};
use crate::value::text::{count, grouped, quoted};
use crate::worker::table::Rules;
use crate::worker::table::columns::{Columns, EXAMPLE_LENGTH, SourceColumn};
use crate::worker::table::tidy::stats::PERCENT;

/// Every warning about the columns of a table whose types were inferred.
pub fn doubts(columns: &Columns, rules: &Rules) -> Warnings {
    let mut warnings = Warnings::default();
    let named = columns.sources.iter().zip(columns.names(rules));
    for ((source, name), inference) in named.zip(inferences(columns, rules.options.marks, rules)) {
        warnings.extend(unread_cells(&name, source));
        let column = Doubted { name: &name, source, decision: inference.decision, rows_before: 0 };
        warnings.extend(inference.doubt.and_then(|doubt| column.warning(doubt)));
    }
    warnings
}

/// The doubts about joined members' columns, each with its member's index. `starts` has the rows before each member.
pub fn doubts_of_members(columns: &Columns, starts: &[u32], rules: &Rules) -> Vec<(usize, Warning)> {
    let doubt = |(source, Inference { decision, doubt }): (&SourceColumn, Inference)| {
        let row = doubt?.cells().first_row()?;
        let member = starts.partition_point(|start| *start < row).checked_sub(1)?;
        let column = Doubted { name: source.name.as_deref()?, source, decision, rows_before: starts[member] };
        Some((member, column.warning(doubt?)?))
    };
    columns.sources.iter().zip(inferences(columns, rules.options.marks, rules)).filter_map(doubt).collect()
}

struct Doubted<'a> {
    name: &'a str,
    source: &'a SourceColumn,
    decision: Decision,
    /// What the statistics have added to the number of the row that is quoted.
    rows_before: u32,
}

impl Doubted<'_> {
    fn warning(&self, doubt: Doubt) -> Option<Warning> {
        match doubt {
            Doubt::Mixed { most, odd } => self.of_mixed(most, odd),
            Doubt::Number(cells) => self.of_mark(cells),
            Doubt::Codes(cells, what) => self.of_codes(cells, what),
            Doubt::Order(cells) => self.of_order(cells),
            Doubt::Century(cells) if !self.is_text() => {
                let order = self.decision.order?;
                let how = format!(
                    "was read as {}, though its century is not written; set `date_order`",
                    self.date(cells, order)
                );
                Some(
                    self.assumed(cells, &how)?.remedies(
                        self.orders([order].into_iter(), cells).into_iter().chain([self.cast("text", "text")]),
                    ),
                )
            }
            Doubt::Century(cells) => {
                let why = "has a two-digit year; set `date_order` to read 1969 to 2068";
                let orders = DateOrder::ALL.into_iter().filter(|order| self.source.stats.dates.fit(*order));
                Some(self.as_text(WarningCode::AmbiguousDate, cells, why)?.remedies(self.orders(orders, cells)))
            }
            Doubt::Year(cells) if self.is_text() => {
                let why =
                    "has an unlikely year, so it may be a code or in another calendar; set `cast` if it is a date";
                let kind = if self.source.stats.dates.has_clock { "timestamp" } else { "date" };
                let kind = if self.source.stats.tally(Category::Zoned).any() { "timestamptz" } else { kind };
                Some(self.as_text(WarningCode::AmbiguousDate, cells, why)?.remedies([self.cast("dates", kind)]))
            }
            Doubt::Year(cells) => {
                let how = "was read as a date, but its year is unlikely; mend the cell, or set `cast`";
                Some(self.assumed(cells, how)?.remedies([self.cast("text", "text")]))
            }
            Doubt::Span(cells) => {
                let why = "could be a span of time, or a time with an offset; set `cast`";
                let remedies = [self.cast("times with an offset", "timestamptz"), self.cast("text", "text")];
                Some(self.as_text(WarningCode::AmbiguousDate, cells, why)?.remedies(remedies))
            }
        }
    }

    fn of_mixed(&self, most: Category, odd: Tally) -> Option<Warning> {
        let remedy = "mend the cell, name it in `nulls`, or check `decimal` and `date_order`";
        let why = format!("is unlike the {} around it; {remedy}", most.plural());
        let cell = Some(self.first(odd)).filter(|cell| cell.chars().count() <= EXAMPLE_LENGTH);
        let as_null = cell.map(|cell| Remedy::new(format_args!("Read {} as null", quoted(cell)), "nulls", cell));
        let remedies = as_null.into_iter().chain([self.cast("text", "text")]);
        Some(self.as_text(WarningCode::MixedTypes, odd, &why)?.remedies(remedies))
    }

    fn of_mark(&self, cells: Tally) -> Option<Warning> {
        let value = |mark| self.number(cells, mark);
        let taken = self.decision.decimal.unwrap_or(DecimalMark::Dot);
        let marks = [taken, taken.other()];
        let [first, second] = marks.map(value);
        let warning = if self.is_text() {
            let why = format!("could be {first} or {second}, with a decimal or a thousands mark; set `decimal`");
            self.as_text(WarningCode::AmbiguousNumber, cells, &why)
        } else {
            self.assumed(cells, &format!("was read as {first}, and could be {second}; set `decimal`"))
        };
        let remedy =
            |mark| Remedy::new(format_args!("Read {} as {}", quoted(self.first(cells)), value(mark)), "decimal", mark);
        Some(warning?.remedies(marks.map(remedy)))
    }

    fn of_codes(&self, cells: Tally, what: &str) -> Option<Warning> {
        let mark = if self.first(cells).contains(',') { DecimalMark::Comma } else { DecimalMark::Dot };
        let number = self.number(cells, self.decision.decimal.unwrap_or(mark));
        let how = match self.is_text() {
            true => format!("was read as text, since it looks like {what}, and could be {number}; set `cast`"),
            false => format!("was read as {number}, and could be {what}; set `cast`"),
        };
        Some(self.assumed(cells, &how)?.remedies([self.cast("text", "text"), self.cast("numbers", "float")]))
    }

    fn of_order(&self, cells: Tally) -> Option<Warning> {
        let mut orders = [DateOrder::Dmy, DateOrder::Mdy];
        orders.sort_by_key(|order| Some(*order) != self.decision.order);
        let [first, second] = orders.map(|order| self.date(cells, order));
        let warning = if self.is_text() {
            self.as_text(WarningCode::AmbiguousDate, cells, "could have the day or the month first; set `date_order`")
        } else {
            self.assumed(cells, &format!("was read as {first}, and could be {second}; set `date_order`"))
        };
        Some(warning?.remedies(self.orders(orders.into_iter(), cells)))
    }

    fn is_text(&self) -> bool {
        self.decision.kind == Type::Text
    }

    /// `why` completes "the cell …".
    fn as_text(&self, code: WarningCode, cells: Tally, why: &str) -> Option<Warning> {
        warning(code, self.name, self.source, cells, self.rows_before, |cell| {
            format!("read as text, because {cell} {why}")
        })
    }

    /// `how` completes "the cell …".
    fn assumed(&self, cells: Tally, how: &str) -> Option<Warning> {
        warning(WarningCode::Assumed, self.name, self.source, cells, self.rows_before, |cell| format!("{cell} {how}"))
    }

    fn cast(&self, plural: &str, kind: &str) -> Remedy {
        Remedy::new(format_args!("Read {} as {plural}", quoted(self.name)), "cast", format!("{}:{kind}", self.name))
    }

    fn orders(&self, orders: impl Iterator<Item = DateOrder>, cells: Tally) -> Vec<Remedy> {
        let label = |order| format!("Read {} as {}", quoted(self.first(cells)), self.date(cells, order));
        orders.map(|order| Remedy::new(label(order), "date_order", order)).collect()
    }

    fn first(&self, cells: Tally) -> &str {
        cells.first_row().and_then(|row| self.source.example(row)).unwrap_or_default().trim()
    }

    /// What the first of `cells` is with this decimal mark.
    fn number(&self, cells: Tally, mark: DecimalMark) -> String {
        let text = self.first(cells);
        let numeral = match (number::scan_as_number(text, None), Amount::parse(text)) {
            (Scanned::Numeral(numeral), _) => Some(numeral),
            (_, Some(Amount { digits, is_negative, unit })) => {
                number::scan_amount(digits, None).map(|numeral| numeral.adjusted(is_negative, unit == Some(PERCENT)))
            }
            _ => None,
        };
        let Some(numeral) = numeral else { return "a number".into() };
        numeral.under(mark).map_or_else(|| "a number".into(), |digits| digits.to_f64().to_string())
    }

    /// What the first of `cells` is in this order.
    fn date(&self, cells: Tally, order: DateOrder) -> String {
        let text = self.first(cells);
        let days = DateTime::parse(text).or_else(|| parse_foreign(text)).and_then(|datetime| datetime.days(order));
        days.map_or_else(|| "a date".into(), |days| Value::Date(days as i32).to_text())
    }
}

/// For a spreadsheet's errors, and its formulas with no result. `name` is the column's in the result.
pub fn unread_cells(name: &str, source: &SourceColumn) -> impl Iterator<Item = Warning> + use<> {
    let (errors, uncached) = (source.stats.errors, source.stats.uncached);
    let of_errors = warning(WarningCode::ErrorCell, name, source, errors, 0, |cell| {
        format!("{cell} is a spreadsheet error, and was read as null; mend the formula to get a value")
    });
    let of_formulas = warning(WarningCode::UncachedFormula, name, source, uncached, 0, |_| {
        let formulas = count(uncached.count, "formula");
        format!("{formulas} with no stored result, read as null; open the file in a spreadsheet and save it again")
    });
    of_errors.into_iter().chain(of_formulas)
}

/// `None` if there are no such `cells`. `say` is given the words for the first, such as `"x" in row 7`.
fn warning(
    code: WarningCode,
    name: &str,
    source: &SourceColumn,
    cells: Tally,
    rows_before: u32,
    say: impl FnOnce(&str) -> String,
) -> Option<Warning> {
    let (example, row) = cells.first_row().map(|row| (source.example(row), row - rows_before))?;
    let cell = format!("{} in row {}", example.map_or_else(|| "the cell".into(), quoted), grouped(row.into()));
    let message = format!("column {}: {}", quoted(name), say(&cell));
    Some(Warning::new(code, message).at(Some(row), Some(name.into())).times(cells.count))
}
