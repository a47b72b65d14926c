//! OpenDocument spreadsheets.
//!
//! All the sheets are in one part, which is streamed twice: first for its styles, sheets and active content, which
//! must be known before any row is sent, and then for the rows.

mod active;
mod names;
mod plain;
mod ranges;
mod rows;
mod styles;
mod values;

use std::io::Read;

use rowgate_sdk::{Entry, Error, Limit, Limits, Options, Output, Region, Result, TableWriter};
use rowgate_sheet::{Calculation, Census};
use rowgate_xml::{Element, Leniency, Observer};

use self::active::Features;
use self::names::Namespace;
use self::names::Namespace::{Office, Table};
use self::ranges::Ranges;
use self::rows::{Budget, Rows};
use self::styles::{Formats, Styles};
use crate::container::Container;
use crate::grid::Grid;
use crate::sheets::{self, Workbook};
use crate::{damaged, xml};

const CONTENT: &str = "content.xml";
const STYLES: &str = "styles.xml";
const META: &str = "meta.xml";
const MANIFEST: &str = "meta-inf/manifest.xml";

type Reader<'c> = rowgate_xml::Reader<'c, Namespace>;

/// Reads a zip that has `mimetype` or `content.xml`, or declines one that is no OpenDocument file.
pub fn parse(mut container: Container, options: &Options, output: &mut Output) -> Result {
    let limits = options.limits;
    check_kind(&mut container)?;
    let (mut features, mut styles) = (Features::default(), Styles::default());
    if container.has(MANIFEST) {
        open(&mut container, MANIFEST, Leniency::None, Some(&mut features))?.finish()?;
    }
    if features.is_encrypted || container.has("encrypted-package") {
        return Err(Error::encrypted("the spreadsheet needs a password; save it without one"));
    }
    container.cache(CONTENT)?;
    let mut ranges = Ranges::default();
    let surveyed = survey(&mut container, &mut styles, &mut ranges, &mut features, limits);
    // Even after a fault, since an entity that is never expanded is one.
    features.report(output)?;
    let sheets = surveyed?;
    if options.preview.is_none() {
        container.verify_rest()?;
    }
    let is_calculated = is_from_spreadsheet_program(&mut container).unwrap_or(false);
    let mut reader = open(&mut container, CONTENT, Leniency::None, None)?;
    enter_body(&mut reader)?;
    let (formats, budget) = (styles.formats(), Budget::new(limits));
    sheets::read(&mut Ods { reader, sheets, passed: 0, formats, ranges, is_calculated, budget }, options, output)
}

/// A part as XML, standing at its root element. `features` is shown every element in it.
fn open<'c>(
    container: &'c mut Container,
    part: &str,
    leniency: Leniency,
    features: Option<&'c mut Features>,
) -> Result<Reader<'c>> {
    let settings = xml::settings(part, container.limits().nesting).with_leniency(leniency);
    let observer = features.map(|features| features as &mut dyn Observer<Namespace>);
    Reader::open(rowgate_xml::transcode_utf16(container.part(part)?)?, settings, observer)
}

fn check_kind(container: &mut Container) -> Result {
    let mut media_type = Vec::new();
    if container.has("mimetype") {
        container.part("mimetype")?.take(100).read_to_end(&mut media_type)?;
    }
    let media_type = String::from_utf8_lossy(&media_type);
    match media_type.trim().strip_prefix("application/vnd.oasis.opendocument.") {
        Some(kind) if kind.starts_with("spreadsheet") => Ok(()),
        Some(kind) => Err(no_spreadsheet(kind)),
        None if media_type.starts_with("application/vnd.sun.xml.") => Err(Error::unsupported_format(
            "the file is an OpenOffice.org 1 document; save it as ods, xlsx or CSV, and send that",
        )),
        None => {
            let reader = open(container, CONTENT, Leniency::Search, None);
            if reader.is_ok_and(|reader| reader.tag().name().0 == Office) { Ok(()) } else { Err(Error::Declined) }
        }
    }
}

/// Whether the file's writer is one that calculates formulas.
fn is_from_spreadsheet_program(container: &mut Container) -> Result<bool> {
    let (mut reader, mut generator) = (open(container, META, Leniency::Search, None)?, String::new());
    while generator.is_empty() && reader.next_descendant(Element::ROOT)? {
        if reader.tag().name().1 == "generator" {
            reader.append_text(&mut generator)?;
        }
    }
    // LibreOffice, OpenOffice.org, MicrosoftOffice and their kin.
    Ok(["office", "gnumeric", "calligra"].iter().any(|name| generator.to_ascii_lowercase().contains(name)))
}

fn no_spreadsheet(kind: &str) -> Error {
    let kind = match kind.split('-').next() {
        Some("text") => "text document",
        Some("presentation") => "presentation",
        Some("graphics" | "drawing") => "drawing",
        Some("chart") => "chart",
        Some("formula") => "formula",
        Some("base" | "database") => "database",
        _ => "file, but no spreadsheet",
    };
    Error::unsupported_format(format_args!(
        "the file is an OpenDocument {kind}; put its table in a spreadsheet, and send that as ods, xlsx or CSV"
    ))
}

/// Moves from the root to the element that says what kind of document this is.
fn enter_body(reader: &mut Reader) -> Result<bool> {
    while reader.next_child(Element::ROOT)? {
        if reader.tag().name() == (Office, "body") {
            return reader.next_child(Element::ROOT.child());
        }
    }
    Ok(false)
}

/// Inside `office:body`, inside the root.
const SPREADSHEET: Element = Element::ROOT.child().child();

/// Moves to the next sheet, reading any `ranges` on the way. Tables that lie deeper are cached links or parts of a drawing.
fn next_sheet(reader: &mut Reader, mut ranges: Option<&mut Ranges>) -> Result<bool> {
    while reader.next_child(SPREADSHEET)? {
        match (reader.tag().name(), &mut ranges) {
            ((Table, "table"), _) => return Ok(true),
            ((Table, "database-ranges"), Some(ranges)) => ranges.read(reader)?,
            ((Table, "named-expressions"), Some(ranges)) => ranges.read_names(reader)?,
            _ => {}
        }
    }
    Ok(false)
}

struct Sheet {
    entry: Entry,
    has_data: bool,
}

fn survey(
    container: &mut Container,
    styles: &mut Styles,
    ranges: &mut Ranges,
    features: &mut Features,
    limits: Limits,
) -> Result<Vec<Sheet>> {
    if container.has(STYLES) {
        let mut reader = open(container, STYLES, Leniency::None, Some(features))?;
        styles.read_until_body(&mut reader)?;
        reader.finish()?;
    }
    let mut reader = open(container, CONTENT, Leniency::None, Some(features))?;
    if !(styles.read_until_body(&mut reader)? && reader.next_child(Element::ROOT.child())?) {
        return Err(damaged("its content has no body"));
    }
    if reader.tag().name() != (Office, "spreadsheet") {
        return Err(no_spreadsheet(reader.tag().name().1));
    }
    let (mut sheets, mut budget, no_formats) = (Vec::new(), Budget::new(limits), Formats::new());
    while next_sheet(&mut reader, Some(ranges))? {
        if sheets.len() as u64 >= limits.entries {
            return Err(Error::limit_exceeded(Limit::Entries, "the workbook has too many sheets"));
        }
        let [name, style] = reader.tag().attributes([(Table, "name"), (Table, "style-name")])?;
        let name = name.map_or_else(|| format!("Sheet{}", sheets.len() + 1), Into::into);
        let entry = Entry::new(name).hidden(style.is_some_and(|style| styles.hides_sheet(&style)));
        let sheet = reader.element();
        sheets.push(Sheet { entry, has_data: Rows::new(&mut reader, &no_formats, &mut budget).advance()? });
        plain::skip_sheet(&mut reader, sheet)?;
    }
    reader.finish()?;
    drop(reader);
    features.inspect_other_parts(container)?;
    Ok(sheets)
}

struct Ods<'c> {
    /// Only moves forward, so that reading every sheet takes one pass.
    reader: Reader<'c>,
    sheets: Vec<Sheet>,
    /// How many sheets the reader has come to.
    passed: usize,
    formats: Formats,
    ranges: Ranges,
    is_calculated: bool,
    budget: Budget,
}

impl Workbook for Ods<'_> {
    fn format(&self) -> &'static str {
        "ods"
    }

    fn sheets(&self) -> Vec<Entry> {
        self.sheets.iter().map(|sheet| sheet.entry.clone()).collect()
    }

    fn regions(&mut self) -> Vec<Region> {
        self.ranges.regions(&self.sheets())
    }

    fn has_data(&mut self, index: usize) -> Result<bool> {
        Ok(self.sheets[index].has_data)
    }

    fn read_sheet(&mut self, index: usize, table: &mut TableWriter) -> Result {
        while self.passed <= index && next_sheet(&mut self.reader, None)? {
            self.passed += 1;
        }
        let mut rows = Rows::new(&mut self.reader, &self.formats, &mut self.budget);
        rows.layout = self.ranges.take_layout(&self.sheets[index].entry.name);
        rows.census = (!self.is_calculated).then(Census::default);
        let mut grid = Grid::new(table);
        while rows.advance()? {
            rows.put(&mut grid)?;
        }
        grid.finish()?;
        rows.census.unwrap_or_default().judge(Calculation::Unstated).warn_of_doubts(table.output())
    }

    /// Done before the reader took hold of the container.
    fn verify_rest(&mut self) -> Result {
        Ok(())
    }
}
