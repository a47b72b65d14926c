//! What styles say about values: which sheets are hidden, and which numbers are codes, clock times or durations.

use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::Result;

use super::names::Space::{Number, Office, Style, Table};
use super::reader::Reader;
use crate::number_format::NumberFormat;

/// Ends a circle of styles that inherit from each other.
const MOST_ANCESTORS: usize = 32;
const MOST_DIGITS: usize = 100;

/// The format of each cell style that has one.
pub type Formats = BTreeMap<String, NumberFormat>;

#[derive(Default)]
pub struct Styles {
    data: BTreeMap<String, DataStyle>,
    cells: BTreeMap<String, CellStyle>,
    hiding: BTreeSet<String>,
}

struct DataStyle {
    format: NumberFormat,
    /// The style that positive numbers are handed on to.
    positive: Option<String>,
}

struct CellStyle {
    data: Option<String>,
    parent: Option<String>,
}

impl Styles {
    /// Reads the root's children. True if it has stopped at the body.
    pub fn read_until_body(&mut self, reader: &mut Reader) -> Result<bool> {
        while reader.next_child(1)? {
            match reader.tag.name() {
                (Office, "body") => return Ok(true),
                (Office, "styles" | "automatic-styles") => {
                    while reader.next_child(2)? {
                        self.read_style(reader)?;
                    }
                }
                _ => {}
            }
        }
        Ok(false)
    }

    pub fn hides_sheet(&self, style: &str) -> bool {
        self.hiding.contains(style)
    }

    pub fn formats(&self) -> Formats {
        let format = |style| {
            let ancestors =
                std::iter::successors(Some(style), |style: &&CellStyle| self.cells.get(style.parent.as_ref()?));
            let data = self.data.get(ancestors.take(MOST_ANCESTORS).find_map(|style| style.data.as_ref())?)?;
            Some(data.positive.as_ref().and_then(|name| self.data.get(name)).unwrap_or(data).format.clone())
        };
        self.cells.iter().filter_map(|(name, style)| Some((name.clone(), format(style)?))).collect()
    }

    fn read_style(&mut self, reader: &mut Reader) -> Result {
        let names = ["name", "family", "data-style-name", "parent-style-name"].map(|name| (Style, name));
        let [Some(name), family, data, parent] = reader.tag.attributes(names)?.map(|value| value.map(String::from))
        else {
            return Ok(());
        };
        match (reader.tag.name(), family.as_deref()) {
            ((Number, _), _) => drop(self.data.insert(name, read_data_style(reader)?)),
            ((Style, "style"), Some("table-cell")) => drop(self.cells.insert(name, CellStyle { data, parent })),
            ((Style, "style"), Some("table")) => {
                let style = reader.depth;
                while reader.next_child(style)? {
                    if matches!(reader.tag.attributes([(Table, "display")])?, [Some(shown)] if shown == "false") {
                        self.hiding.insert(name);
                        break;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn read_data_style(reader: &mut Reader) -> Result<DataStyle> {
    let is_number = reader.tag.name().1 == "number-style";
    let is_elapsed =
        matches!(reader.tag.attributes([(Number, "truncate-on-overflow")])?, [Some(wraps)] if wraps == "false");
    let (mut has_date, mut has_time, mut positive, mut pattern) = (false, false, None, String::new());
    let style = reader.depth;
    while reader.next_child(style)? {
        match reader.tag.name() {
            (Number, "year" | "month" | "day" | "day-of-week") => has_date = true,
            (Number, "hours" | "minutes" | "seconds") => has_time = true,
            (Number, "number") => pattern += &read_digit_pattern(reader)?,
            (Number, "text") => reader.close(style + 1, Some(&mut pattern))?,
            (Style, "map") => {
                let [condition, target] = reader.tag.attributes([(Style, "condition"), (Style, "apply-style-name")])?;
                if condition.is_some_and(|condition| matches!(&*condition.replace(' ', ""), "value()>0" | "value()>=0"))
                {
                    positive = target.map(String::from);
                }
            }
            _ => {}
        }
    }
    let format = match (has_date, has_time) {
        _ if is_elapsed => NumberFormat::Duration,
        (true, true) => NumberFormat::DateTime,
        (true, false) => NumberFormat::Date,
        (false, true) => NumberFormat::Time,
        _ if is_number && pattern.trim().bytes().all(|byte| matches!(byte, b'0' | b'-')) => {
            NumberFormat::from_code(pattern.trim())
        }
        _ => NumberFormat::Plain,
    };
    Ok(DataStyle { format, positive })
}

/// Zeros with any hyphens between them, or `#` for a number that is laid out in some other way.
fn read_digit_pattern(reader: &mut Reader) -> Result<String> {
    let names = ["min-integer-digits", "decimal-places", "grouping"].map(|name| (Number, name));
    let [digits, decimals, grouping] = reader.tag.attributes(names)?;
    let digits = digits.and_then(|digits| digits.parse().ok()).filter(|digits| *digits <= MOST_DIGITS).unwrap_or(0);
    if decimals.is_some_and(|decimals| decimals != "0") || grouping.as_deref() == Some("true") {
        return Ok("#".into());
    }
    let (number, mut hyphens) = (reader.depth, BTreeSet::new());
    while reader.next_child(number)? {
        let [position] = reader.tag.attributes([(Number, "position")])?;
        let (position, mut text) = (position.and_then(|position| position.parse::<usize>().ok()), String::new());
        reader.close(number + 1, Some(&mut text))?;
        match position {
            Some(position) if text == "-" && position < digits => hyphens.insert(position),
            _ => return Ok("#".into()),
        };
    }
    // Positions count from the right.
    Ok((0..digits).rev().map(|position| if hyphens.contains(&position) { "0-" } else { "0" }).collect())
}
