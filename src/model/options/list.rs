//! Every option, once: the query string, the flags and their help are all made from this list.

use super::{Options, word};
use crate::model::tidy::Steps;

pub struct Spec {
    pub name: &'static str,
    /// The values that it takes, the default first.
    pub values: &'static str,
    pub help: &'static str,
    pub arity: Arity,
    pub set_by: SetBy,
    pub accepts: Accepts,
    pub(super) set: Setter,
}

impl Spec {
    pub fn named(name: &str) -> Option<&'static Self> {
        OPTIONS.iter().find(|spec| spec.name == name)
    }
}

type Setter = fn(&mut Options, &str) -> Option<()>;

#[derive(Clone, Copy, PartialEq)]
pub enum Arity {
    One,
    /// True or false; the bare flag means true.
    Switch,
    /// May be repeated.
    List,
}

/// Who may set an option when a ticket or an import is used. Its issuer may set any, and what it sets is fixed.
#[derive(Clone, Copy, PartialEq)]
pub enum SetBy {
    /// It finds the table, its header, dialect, numbers and dates, so an import's token may set it, as a ticket's bearer may.
    AnyBearer,
    /// It only says how the bearer's own file is to be read. In an import it is the issuer's.
    Bearer,
    /// It would change what the application gets without its asking, or what the server risks.
    Issuer,
    /// It would make the rows differ from a schema, so the bearer may set it only if the ticket fixes none.
    SchemaOwner,
}

/// What a program is told of the values: for the OpenAPI document, and for a shell's completions.
#[derive(Clone, Copy)]
pub enum Accepts {
    Text,
    Count,
    CountOrAuto,
    Words(&'static [&'static str]),
    /// A warning's code, or a word for several.
    Warnings,
}

const fn spec(
    name: &'static str,
    arity: Arity,
    set_by: SetBy,
    values: &'static str,
    help: &'static str,
    accepts: Accepts,
    set: Setter,
) -> Spec {
    Spec { name, values, help, arity, set_by, accepts, set }
}

use Accepts::{Count, CountOrAuto, Text, Warnings, Words};
use Arity::{List, One, Switch};
use SetBy::{AnyBearer, Bearer, Issuer, SchemaOwner};

#[rustfmt::skip]
pub const OPTIONS: &[Spec] = &[
    spec("output", One, Issuer, "json, ndjson, csv, arrow, parquet, xlsx or schema", "The form of the result",
        Words(&["json", "ndjson", "csv", "arrow", "parquet", "xlsx", "schema"]), |o, v| put(&mut o.output, word(v).map(Some))),
    spec("filename", One, Bearer, "a file name", "The name that the file claims; checked against its content, never used as a path",
        Text, |o, v| put(&mut o.filename, named(v).map(Some))),
    spec("format", One, Bearer, "auto or a format's name", "The only format to accept",
        Text, |o, v| put(&mut o.format, auto(v, named))),
    spec("table", One, AnyBearer, "a name, a position from 1, or * for all", "The sheet, JSON key or HTML table to read; by default the first visible one with data",
        Text, |o, v| put(&mut o.table, Some(Some(v.into())))),
    spec("member", List, AnyBearer, "a name, a position from 1, or a pattern", "The archive member to read, outermost first; by default the first with data. *.csv joins all that match",
        Text, |o, v| named(v).map(|name| o.member.push(name))),
    spec("range", One, AnyBearer, "cells such as B3:F40 or B3:, or a name from the report's regions", "The part of a sheet or of delimited text to read",
        Text, |o, v| put(&mut o.range, named(v).map(Some))),
    spec("header", Switch, AnyBearer, "auto, true or false", "Whether the first row holds the column names",
        Words(&["auto", "true", "false"]), |o, v| put(&mut o.header, auto(v, parsed))),
    spec("header_rows", One, AnyBearer, "auto or a number up to 100", "How many rows the header has; their names are joined",
        CountOrAuto, |o, v| put(&mut o.header_rows, auto(v, parsed))),
    spec("skip_rows", One, AnyBearer, "auto or a number", "Rows to pass over at the top, blank ones included; a number turns title detection off",
        CountOrAuto, |o, v| put(&mut o.skip_rows, auto(v, parsed))),
    spec("skip_footer", One, AnyBearer, "0 or a number", "Rows to pass over at the bottom, blank ones included",
        Count, |o, v| put(&mut o.skip_footer, parsed(v))),
    spec("hidden", One, AnyBearer, "auto, keep or skip", "Whether to read hidden rows and columns; auto keeps them, and warns of rows that a filter hides",
        Words(&["auto", "keep", "skip"]), |o, v| put(&mut o.hidden, auto(v, word))),
    spec("blank_rows", One, Issuer, "auto, keep or skip", "In a table of one column, whether a blank row is a null; auto skips it, with a warning",
        Words(&["auto", "keep", "skip"]), |o, v| put(&mut o.blank_rows, auto(v, word))),
    spec("encoding", One, AnyBearer, "auto or a label such as utf-8, utf-16le or windows-1252", "The text encoding",
        Text, |o, v| put(&mut o.dialect.encoding, auto(v, named))),
    spec("delimiter", One, AnyBearer, "auto, up to 8 characters, tab, space, none or fixed", "What stands between fields; fixed cuts them by position",
        Text, |o, v| put(&mut o.dialect.delimiter, auto(v, delimiter))),
    spec("widths", One, AnyBearer, "auto, or numbers such as 10,8,3", "The width of each field in characters, for fields that are cut by position",
        Text, |o, v| put(&mut o.dialect.widths, auto(v, widths))),
    spec("quote", One, AnyBearer, "auto, one ASCII character or none", "The character that quotes a field",
        Text, |o, v| put(&mut o.dialect.quote, auto(v, character))),
    spec("escape", One, AnyBearer, "auto, one ASCII character or none", "The character that escapes a quote, besides doubling it",
        Text, |o, v| put(&mut o.dialect.escape, auto(v, character))),
    spec("comment", One, AnyBearer, "auto, one ASCII character or none", "The character that starts a line to pass over, anywhere in the file",
        Text, |o, v| put(&mut o.dialect.comment, auto(v, character))),
    spec("skip_space", Switch, AnyBearer, "auto, true or false", "Whether spaces after a delimiter are dropped",
        Words(&["auto", "true", "false"]), |o, v| put(&mut o.dialect.skip_space, auto(v, parsed))),
    spec("decimal", One, AnyBearer, "auto, . or ,", "The decimal mark",
        Words(&["auto", ".", ",", "dot", "comma"]), |o, v| put(&mut o.marks.decimal, auto(v, word))),
    spec("thousands", One, AnyBearer, "auto, . or , or ' or space, or none", "The thousands mark",
        Words(&["auto", "none", ".", ",", "'", " ", "dot", "comma", "apostrophe", "space", "’", "\u{a0}", "\u{202f}"]), |o, v| put(&mut o.marks.thousands, auto(v, word))),
    spec("date_order", One, AnyBearer, "auto, dmy, mdy or ymd", "The order of day, month and year in dates such as 03/04/2024",
        Words(&["auto", "dmy", "mdy", "ymd"]), |o, v| put(&mut o.marks.date_order, auto(v, word))),
    spec("nulls", List, Bearer, "any text, up to 100 times", "A further spelling of null, in every column",
        Text, |o, v| (o.nulls.len() < 100).then(|| o.nulls.push(v.into()))),
    spec("types", One, Bearer, "auto or text", "Whether to type the columns, or return every value as written",
        Words(&["auto", "text"]), |o, v| put(&mut o.as_text, either(v, "auto", "text"))),
    spec("tidy", List, AnyBearer, "none, all, or steps between commas: table, header, footer, merged, empty, text, strings, nulls, amounts, dates, bools", "Read the table as its author meant it: without totals, and with amounts, dates and yes or no typed",
        Text, tidy),
    spec("labels", Switch, Issuer, "false or true", "In SPSS, Stata and HDF5 files, return each code's label in its place",
        Words(&["false", "true"]), |o, v| put(&mut o.labels, parsed(v))),
    spec("flatten", Switch, Issuer, "false or true", "Turn nested objects into columns with names such as address.city",
        Words(&["false", "true"]), |o, v| put(&mut o.flatten, parsed(v))),
    spec("nested", One, Issuer, "json or native", "In Arrow and Parquet output, whether lists, structs and maps are JSON text or keep their inner types",
        Words(&["json", "native"]), |o, v| put(&mut o.native_nested, either(v, "json", "native"))),
    spec("cast", List, Issuer, "Column:type, with text, bool, int, float, decimal, date, time, timestamp or timestamptz", "One column's type, with no schema; a cell that does not fit is a reject",
        Text, |o, v| v.rsplit_once(':').and_then(|(name, kind)| Some((name.into(), word(kind)?))).map(|cast| o.cast.push(cast))),
    spec("schema", One, SchemaOwner, "a name from the config, the JSON itself, or on the command line a file", "A Frictionless Table Schema that the result must have",
        Text, |o, v| put(&mut o.schema_source, named(v).map(Some))),
    spec("map", List, AnyBearer, "Header:field, or Header: to leave it out", "Matches one of the file's headers to a field of the schema",
        Text, |o, v| v.rsplit_once(':').map(|(header, field)| o.map.push((header.into(), field.into())))),
    spec("columns", List, SchemaOwner, "a column's name", "A column to return; by default all are",
        Text, |o, v| named(v).map(|name| o.columns.push(name))),
    spec("on_bad_row", One, Bearer, "refuse or skip", "What a bad row does: refuse the file, or become a reject",
        Words(&["refuse", "skip"]), |o, v| put(&mut o.skip_bad_rows, either(v, "refuse", "skip"))),
    spec("max_bad_rows", One, Bearer, "a number", "How many rows may be skipped before the file is refused after all",
        Count, |o, v| put(&mut o.max_bad_rows, parsed(v).map(Some))),
    spec("fail_on", List, Bearer, "a warning's code, shape or any", "A warning that refuses the file; use any for unattended loads",
        Warnings, fail_on),
    spec("active", One, Issuer, "refuse or ignore", "Whether to read the plain values of a file with macros or other active content",
        Words(&["refuse", "ignore"]), |o, v| put(&mut o.ignore_active, either(v, "refuse", "ignore"))),
    spec("limit", One, Issuer, "a number", "Return only the first rows; types and the row count still cover the whole file",
        Count, |o, v| put(&mut o.limit, parsed(v).map(Some))),
    spec("preview", One, Issuer, "a number", "Read only the first rows, quickly",
        Count, |o, v| put(&mut o.preview, parsed(v).map(Some))),
    spec("profile", Switch, Issuer, "false or true", "Add each column's range, mean, distinct and commonest values and histogram to the report",
        Words(&["false", "true"]), |o, v| put(&mut o.profile, parsed(v))),
    spec("cross_check", Switch, Issuer, "false or true", "Have a second reader, the csv crate or calamine, read the table too, and compare the cells",
        Words(&["false", "true"]), |o, v| put(&mut o.cross_check, parsed(v))),
    spec("formulas", One, Issuer, "escape or keep", "In CSV output, whether text that a spreadsheet would run gets a leading '",
        Words(&["escape", "keep"]), |o, v| put(&mut o.keep_formulas, either(v, "escape", "keep"))),
    spec("row_numbers", Switch, SchemaOwner, "false or true", "Add a column _row with each row's number in the file",
        Words(&["false", "true"]), |o, v| put(&mut o.row_numbers, parsed(v))),
    spec("big_ints", One, Issuer, "number or string", "In JSON, how to write int columns that pass 2^53, which JavaScript would round",
        Words(&["number", "string"]), |o, v| put(&mut o.big_ints_as_strings, either(v, "number", "string"))),
];

fn put<T>(field: &mut T, value: Option<T>) -> Option<()> {
    value.map(|value| *field = value)
}

fn auto<T>(text: &str, given: fn(&str) -> Option<T>) -> Option<Option<T>> {
    if text == "auto" { Some(None) } else { given(text).map(Some) }
}

fn parsed<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn either(text: &str, off: &str, on: &str) -> Option<bool> {
    (text == off || text == on).then_some(text == on)
}

fn named(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

fn character(text: &str) -> Option<String> {
    match text {
        "none" => Some(text.into()),
        "tab" | "\\t" => Some("\t".into()),
        "space" => Some(" ".into()),
        "\n" | "\r" => None,
        _ => (text.len() == 1).then(|| text.into()),
    }
}

fn delimiter(text: &str) -> Option<String> {
    const MOST_CHARACTERS: usize = 8;
    // A word such as `comma` is a mistake, and would quietly give one column.
    let is_word = text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_literal = (1..=MOST_CHARACTERS).contains(&text.chars().count()) && !text.contains(['\n', '\r']) && !is_word;
    character(text).or_else(|| (is_literal || text == "fixed").then(|| text.into()))
}

fn widths(text: &str) -> Option<Vec<u32>> {
    text.split(',').map(|width| parsed(width.trim()).filter(|width| *width > 0)).collect()
}

fn tidy(options: &mut Options, text: &str) -> Option<()> {
    for name in text.split(',').map(str::trim) {
        match name {
            "none" => {}
            "all" => options.tidy = Steps::ALL,
            step => options.tidy.add(word(step)?),
        }
    }
    Some(())
}

fn fail_on(options: &mut Options, text: &str) -> Option<()> {
    match text {
        "any" => options.fail_on_any = true,
        "shape" => options.fail_on_shape = true,
        code => options.fail_on.push(word(code)?),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_option_takes_what_it_is_said_to() {
        for spec in OPTIONS {
            let takes = |value: &str| (spec.set)(&mut Options::default(), value).is_some();
            let (good, bad): (&[&str], &[&str]) = match spec.accepts {
                Text => continue,
                Count => (&["0", "12"], &["auto", "-1"]),
                CountOrAuto => (&["auto", "12"], &["x"]),
                Words(words) => (words, &["x", ""]),
                Warnings => (&["any", "shape", "short_row"], &["x"]),
            };
            assert!(good.iter().all(|value| takes(value)) && !bad.iter().any(|value| takes(value)), "{}", spec.name);
        }
    }
}
