//! What styles say about values: which sheets are hidden, and which numbers are codes, clock times or durations.
//!
//! A data style is rewritten as one of Excel's format codes, so that the same rules judge both.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::Result;
use rowgate_sheet::NumberFormat;
use rowgate_xml::Element;

use super::Reader;
use super::names::Namespace::{Number, Office, Style, Table};

/// Ends a circle of styles that inherit from each other.
const MAX_ANCESTORS: usize = 32;
const MAX_DIGITS: usize = 100;
/// A format has three sections for numbers, of which the last needs no condition.
const MAX_MAPS: usize = 2;
/// Longer than any real section, and short enough to be copied for every style that uses it.
const MAX_SECTION_BYTES: usize = 255;

/// The format of each cell style that has one.
pub type Formats = BTreeMap<String, NumberFormat>;

#[derive(Default)]
pub struct Styles {
    data: BTreeMap<String, DataStyle>,
    cells: BTreeMap<String, CellStyle>,
    hiding: BTreeSet<String>,
}

struct DataStyle {
    section: String,
    /// The conditions, such as `>=0`, under which numbers are handed on, each with the name of the style that takes them.
    maps: Vec<(String, String)>,
}

struct CellStyle {
    data: Option<String>,
    parent: Option<String>,
}

impl Styles {
    /// Reads the root's children. True if it has stopped at the body.
    pub fn read_until_body(&mut self, reader: &mut Reader) -> Result<bool> {
        while reader.next_child(Element::ROOT)? {
            match reader.tag().name() {
                (Office, "body") => return Ok(true),
                (Office, "styles" | "automatic-styles") => {
                    while reader.next_child(Element::ROOT.child())? {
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
        let formats: BTreeMap<_, _> = self.data.iter().map(|(name, data)| (name, self.format(data))).collect();
        let format = |style| {
            let ancestors =
                std::iter::successors(Some(style), |style: &&CellStyle| self.cells.get(style.parent.as_ref()?));
            formats.get(ancestors.take(MAX_ANCESTORS).find_map(|style| style.data.as_ref())?).cloned()
        };
        self.cells.iter().filter_map(|(name, style)| Some((name.clone(), format(style)?))).collect()
    }

    fn format(&self, data: &DataStyle) -> NumberFormat {
        let section =
            |(condition, name): &(String, String)| Some(format!("[{condition}]{};", self.data.get(name)?.section));
        NumberFormat::from_code(&(data.maps.iter().filter_map(section).collect::<String>() + &data.section))
    }

    fn read_style(&mut self, reader: &mut Reader) -> Result {
        let names = ["name", "family", "data-style-name", "parent-style-name"].map(|name| (Style, name));
        let [Some(name), family, data, parent] = reader.tag().attributes(names)?.map(|value| value.map(String::from))
        else {
            return Ok(());
        };
        match (reader.tag().name(), family.as_deref()) {
            ((Number, _), _) => _ = self.data.insert(name, read_data_style(reader)?),
            ((Style, "style"), Some("table-cell")) => _ = self.cells.insert(name, CellStyle { data, parent }),
            ((Style, "style"), Some("table")) => {
                let style = reader.element();
                while reader.next_child(style)? {
                    if matches!(reader.tag().attributes([(Table, "display")])?, [Some(shown)] if shown == "false") {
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
    let kind = reader.tag().name().1.to_owned();
    let is_elapsed =
        matches!(reader.tag().attributes([(Number, "truncate-on-overflow")])?, [Some(wraps)] if wraps == "false");
    let (mut units, mut pattern, mut maps) = (BTreeSet::new(), String::new(), Vec::new());
    let style = reader.element();
    while reader.next_child(style)? {
        match reader.tag().name() {
            (Number, "year" | "month" | "day-of-week" | "era" | "quarter" | "week-of-year") => units.extend(["yy "]),
            (Number, "day") => units.extend(["d "]),
            (Number, "hours" | "minutes" | "seconds") => units.extend([if is_elapsed { "[h] " } else { "h " }]),
            (Number, "number") => pattern += &read_digit_pattern(reader)?,
            (Number, "text") => pattern += &read_literal(reader)?,
            (Number, "text-content") => pattern.push('@'),
            // A fraction, an exponent, a currency or a truth value: no code has one.
            (Number, name) if name != "fill-character" => pattern.push('?'),
            (Style, "map") if maps.len() < MAX_MAPS => {
                if let [Some(condition), Some(target)] =
                    reader.tag().attributes([(Style, "condition"), (Style, "apply-style-name")])?
                    && condition.len() <= MAX_SECTION_BYTES
                {
                    maps.push((condition.replace("value()", "").replace(' ', "").replace("!=", "<>"), target.into()));
                }
            }
            _ => {}
        }
    }
    let section = match kind.as_str() {
        _ if !units.is_empty() => units.into_iter().collect(),
        "number-style" | "text-style" if pattern.len() <= MAX_SECTION_BYTES => pattern,
        _ => "General".into(),
    };
    Ok(DataStyle { section, maps })
}

/// The places for digits with any text between them, or `?` for a number that is laid out in some other way.
fn read_digit_pattern(reader: &mut Reader) -> Result<String> {
    let names = ["min-integer-digits", "decimal-places", "grouping", "display-factor"].map(|name| (Number, name));
    let [digits, decimals, grouping, factor] = reader.tag().attributes(names)?;
    let count = |text: Option<Cow<str>>| text.and_then(|text| text.parse().ok()).filter(|count| *count <= MAX_DIGITS);
    let zeros: usize = count(digits).unwrap_or(0);
    let is_scaled = factor.is_some_and(|factor| factor != "1");
    if decimals.is_some_and(|decimals| decimals != "0") || grouping.as_deref() == Some("true") || is_scaled {
        return Ok("?".into());
    }
    // By the number of digits to their right.
    let (number, mut texts) = (reader.element(), BTreeMap::<usize, String>::new());
    while reader.next_child(number)? {
        let [position] = reader.tag().attributes([(Number, "position")])?;
        let Some(position) = count(position) else { return Ok("?".into()) };
        *texts.entry(position).or_default() += &read_literal(reader)?;
    }
    // Text to the left of all the zeros is a prefix, as in `CH-0000`. A mere separator there has digits before it.
    let places = match texts.last_key_value() {
        Some((position, text)) if text.contains(char::is_alphanumeric) => *position,
        Some((position, _)) => position + 1,
        None => 1,
    };
    let place = |position| if position < zeros { "0" } else { "#" };
    let text = |position| texts.get(&position).map_or("", String::as_str);
    let places = places.max(zeros);
    Ok(text(places).to_owned()
        + &(0..places).rev().flat_map(|position| [place(position), text(position)]).collect::<String>())
}

/// The element's text, quoted as in a format code.
fn read_literal(reader: &mut Reader) -> Result<String> {
    let mut text = String::new();
    reader.append_text(&mut text)?;
    Ok(format!("\"{}\"", text.replace('"', "'")))
}
