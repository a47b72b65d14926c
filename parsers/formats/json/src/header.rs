//! Names for records that are arrays: from a list elsewhere in the file, or from the first record.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rowgate_sdk::{Output, Remedy, Result, Warning, WarningCode};

use crate::name_list::NameList;
use crate::sample::{Sample, Value};
use crate::scanner::Kind;
use crate::vocabulary::Word;

/// One of these in a first row of words makes it more likely a header than a record.
const USUAL_NAMES: &str = "id name firstname lastname fullname title description email phone address city country \
                           date type status category code sku item product customer key value label";
/// What people write among numbers where one is missing.
const PLACEHOLDERS: &str = "na nan null none nil unknown missing tbd";
pub const YEARS: std::ops::RangeInclusive<u32> = 1900..=2100;
/// One year above a column of amounts may be an amount itself.
const MIN_YEAR_NAMES: usize = 2;

#[derive(Clone, Copy)]
pub struct Naming<'w> {
    /// The `header` option.
    pub header: Option<bool>,
    pub listed: Option<&'w NameList>,
}

pub struct Header<'n> {
    pub names: Cow<'n, [String]>,
    pub is_first_record: bool,
}

/// Reports what was guessed on the way.
pub fn find<'n>(sample: &Sample, naming: Naming<'n>, output: &mut Output) -> Result<Option<Header<'n>>> {
    let first: Vec<_> = sample.rows.iter().take(1).flatten().map(|value| value.text.clone()).collect();
    if let Some(list) = naming.listed
        && naming.header != Some(true)
        && fits(list, sample, output)?
    {
        let is_first_record = naming.header.is_none() && first == list.names;
        return Ok(Some(Header { names: Cow::Borrowed(&list.names), is_first_record }));
    }
    if sample.rows.is_empty() {
        return Ok(None);
    }
    let is_header = match naming.header {
        Some(given) => given,
        None => match judge(sample) {
            Judgement::NoNames => return Ok(None),
            Judgement::Proved(is_header) => is_header,
            Judgement::Likely(is_header) => {
                output.warn(assumed(&first, is_header))?;
                is_header
            }
        },
    };
    output.read_as("header", is_header)?;
    Ok(is_header.then_some(Header { names: Cow::Owned(first), is_first_record: true }))
}

/// Whether to use a list of names. One that is surely meant for the table, and yet has another length, is warned of.
fn fits(list: &NameList, sample: &Sample, output: &mut Output) -> Result<bool> {
    let (count, width) = (list.names.len(), sample.width());
    // pandas numbers the columns that have no names.
    if list.names.iter().enumerate().all(|(index, name)| name.parse() == Ok(index)) {
        return Ok(false);
    }
    if count == width || !list.is_certain || sample.rows.is_empty() {
        return Ok(count == width || list.is_certain);
    }
    let outcome = if count > width { "they were given to the columns from the left" } else { "they were not used" };
    let message = format_args!(
        "\"{:.100}\" lists {count} names, but the first rows have {width} values, so {outcome}; \
         check the columns, or set `table=$` to get the object as it is",
        list.path
    );
    output.warn(Warning::new(WarningCode::Assumed, message).remedy(crate::arrays::whole_object_remedy()))?;
    Ok(count > width)
}

fn assumed(first: &[String], is_header: bool) -> Warning {
    let shown: Vec<_> = first.iter().take(3).map(|name| format!("\"{name:.40}\"")).collect();
    let (taken, other, label) = if is_header {
        ("the columns' names", "a record", "The first row is data")
    } else {
        ("a record", "the columns' names", "The first row is the header")
    };
    let message = format_args!(
        "the first array, which starts with {}, was read as {taken}, but could be {other}; if so, set `header={}`",
        shown.join(", "),
        !is_header
    );
    Warning::new(WarningCode::Assumed, message).at_row(1).remedy(Remedy::new(label, "header", !is_header))
}

/// Whether the first record is a header.
enum Judgement {
    /// It could not be one, so there is no guess to report.
    NoNames,
    Proved(bool),
    Likely(bool),
}

/// Each column votes by how its first value compares with those below.
///
/// ```text
/// a header            a header             a record            likely a header       likely a record
/// ["sku", "units"]    ["sku", "units"]     ["K1", "5"]         ["name", "team"]      ["Ann", "Red"]
/// ["K1", 5]           ["K1", "5"]          ["K2", "8"]         ["Ann", "Red"]        ["Bo", "Blue"]
/// ```
fn judge(sample: &Sample) -> Judgement {
    let Some((first, below)) = sample.rows.split_first().filter(|(_, below)| !below.is_empty()) else {
        return Judgement::NoNames;
    };
    let is_name = |value: &Value| is_string(value) || matches!(Look::of(value), Look::Year | Look::Blank);
    let named: Vec<_> = first.iter().filter(|value| !value.text.is_empty()).collect();
    if !first.iter().all(is_name) || !first.iter().any(is_string) || named.is_empty() {
        return Judgement::NoNames;
    }
    let votes: Vec<_> = first.iter().enumerate().map(|(column, top)| Vote::of(top, column, below)).collect();
    let count = |wanted| votes.iter().filter(|vote| **vote == wanted).count();
    let years = count(Vote::YearName);
    let in_favour = count(Vote::Name) + if years >= MIN_YEAR_NAMES { years } else { 0 };
    let against = count(Vote::Value);
    // Only the corner above a column of row labels is usually left blank.
    let has_gaps = first.iter().skip(1).any(|value| value.text.is_empty());
    let has_repeats = named.iter().map(|value| &value.text).collect::<BTreeSet<_>>().len() < named.len();
    match (in_favour, against) {
        (0, 0) if has_gaps || has_repeats || count(Vote::Missing) > 0 => Judgement::Proved(false),
        (0, 0) => Judgement::Likely(named.iter().any(|value| Word::new(&value.text).is_in(USUAL_NAMES))),
        (0, _) => Judgement::Proved(false),
        (_, 0) if !has_gaps && !has_repeats => Judgement::Proved(true),
        _ => Judgement::Likely(in_favour > against),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Vote {
    Name,
    YearName,
    Value,
    /// A placeholder above numbers, which counts only where no other column has a say.
    Missing,
    None,
}

impl Vote {
    fn of(top: &Value, column: usize, below: &[Vec<Value>]) -> Self {
        let values = || below.iter().filter_map(|row| row.get(column)).filter(|value| Look::of(value) != Look::Blank);
        let count = |look| values().filter(|value| Look::of(value) == look).count();
        let (words, years) = (count(Look::Word), count(Look::Year));
        let are_typed = count(Look::Typed) + years > words;
        let is_other_kind = is_string(top) && !values().any(is_string);
        match Look::of(top) {
            Look::Blank if are_typed && !top.text.is_empty() => Self::Missing,
            Look::Blank => Self::None,
            Look::Word if values().any(|value| value.text == top.text) => Self::Value,
            Look::Word if are_typed => Self::Name,
            Look::Year | Look::Typed if are_typed && is_other_kind => Self::Name,
            Look::Year if are_typed && years == 0 => Self::YearName,
            Look::Year | Look::Typed if are_typed => Self::Value,
            _ => Self::None,
        }
    }
}

/// What a value looks like. Many sources put numbers and dates in quotes, so strings are looked into.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    Blank,
    Word,
    Year,
    Typed,
}

impl Look {
    fn of(value: &Value) -> Self {
        let text = value.text.trim();
        if text.len() == 4 && text.parse().is_ok_and(|year| YEARS.contains(&year)) {
            return Self::Year;
        }
        if !is_string(value) {
            return if value.kind == Kind::Null { Self::Blank } else { Self::Typed };
        }
        // An ISO timestamp has a T and a Z.
        let has_letters = text.contains(|letter: char| letter.is_alphabetic() && !"TZ".contains(letter));
        let is_numeral = !has_letters && text.contains(|digit: char| digit.is_ascii_digit());
        let word = Word::new(text);
        if (is_numeral && !text.starts_with(['T', 'Z'])) || word.is_in("true false") {
            Self::Typed
        } else if text.chars().all(|mark| "-?".contains(mark)) || word.is_in(PLACEHOLDERS) {
            Self::Blank
        } else {
            Self::Word
        }
    }
}

fn is_string(value: &Value) -> bool {
    matches!(value.kind, Kind::String | Kind::EscapedString)
}
