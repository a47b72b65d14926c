//! What a package holds besides values: things that run, and things that point outside it.

use std::collections::BTreeSet;
use std::io::Read;

use rowgate_sdk::{Output, Result, Warning, WarningCode};
use rowgate_xml::{Leniency, Observer, Tag};
use rowgate_zip::normalize_name;

use super::names::Namespace;
use super::names::Namespace::{Calc, Drawing, Form, Include, Link, Manifest, Office, Script, Style, Table, Text};
use super::{CONTENT, MANIFEST, STYLES};
use crate::compound;
use crate::container::Container;

const SCRIPT: &str = "a script or macro";
const DDE: &str = "a DDE link";
const EMBEDDED: &str = "an embedded OLE object";
const LINKED_FILE: &str = "a link to another file";
const CONNECTION: &str = "a data connection";

#[derive(Default)]
pub struct Features {
    active: BTreeSet<&'static str>,
    external: BTreeSet<&'static str>,
    /// Where in the package the drawn objects are, and which of its folders hold only a chart or an equation.
    objects: BTreeSet<String>,
    inert_folders: BTreeSet<String>,
    pub is_encrypted: bool,
}

impl Observer<Namespace> for Features {
    fn entities_declared(&mut self) {
        self.active.insert("XML entity declarations");
    }

    fn start(&mut self, tag: &Tag<Namespace>) -> Result {
        match tag.name() {
            // Nearly every element is a cell or a paragraph, so these are tested first.
            (Table, "table-cell") => self.inspect_formulas(tag)?,
            (Text, "p") => {}
            (Office, "script") | (Script, "module") | (Table, "error-macro") => self.active.extend([SCRIPT]),
            (_, "event-listener") => self.active.extend(["an event listener"]),
            (Table, "dde-link") | (Office, "dde-source") | (_, "dde-connection-decl") => self.active.extend([DDE]),
            (Drawing, "plugin") => self.active.extend(["a plugin"]),
            (Drawing, "applet") => self.active.extend(["an applet"]),
            (Drawing, "floating-frame") => self.active.extend(["a floating frame"]),
            (Drawing, "object-ole") => self.active.extend([EMBEDDED]),
            (Drawing, "object") => match tag.attributes([(Link, "href")])? {
                [Some(target)] if leaves_package(&target) => self.active.extend(["a linked OLE object"]),
                [Some(target)] => self.objects.extend([normalize_name(target.trim_start_matches(['#', '.', '/']))]),
                [None] => {}
            },
            // An object that is written in place.
            (Office, "document") => match tag.attributes([(Office, "mimetype")])? {
                [Some(kind)] if kind.ends_with(".chart") => {}
                _ => self.active.extend([EMBEDDED]),
            },
            (Table, "table-source" | "cell-range-source") | (Include, _) => self.external.extend([LINKED_FILE]),
            (Table, "database-source-sql" | "database-source-table" | "database-source-query" | "source-service")
            | (Form, "connection-resource")
            | (Calc, "data-mapping") => self.external.extend([CONNECTION]),
            (Manifest, "encryption-data") => self.is_encrypted = true,
            // A hyperlink does nothing until it is clicked.
            (_, "a") => {}
            (Table | Calc, _) | (Style, "map") => self.inspect_formulas(tag)?,
            (Drawing | Style, _) | (_, "section-source") => {
                if matches!(tag.attributes([(Link, "href")])?, [Some(target)] if leaves_package(&target)) {
                    self.external.insert(LINKED_FILE);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Features {
    fn inspect_formulas(&mut self, tag: &Tag<Namespace>) -> Result {
        // A call has a `(` and a link to another file a `#`, unless they are written as references, which have an `&`.
        if memchr::memchr3(b'(', b'#', b'&', tag.raw()).is_none() {
            return Ok(());
        }
        let names =
            [(Table, "formula"), (Table, "expression"), (Table, "condition"), (Style, "condition"), (Calc, "value")];
        for formula in tag.attributes(names)?.into_iter().flatten() {
            let (mut quote, mut previous) = (None, 0);
            for (at, byte) in formula.bytes().enumerate() {
                match (quote, byte) {
                    (Some(open), _) if open == byte => quote = None,
                    (None, b'"' | b'\'') => quote = Some(byte),
                    (None, b'#') if previous == b'\'' => self.external.extend([LINKED_FILE]),
                    (None, b'(') => self.inspect_call(formula[..at].trim_end()),
                    _ => {}
                }
                previous = byte;
            }
        }
        Ok(())
    }

    fn inspect_call(&mut self, before: &str) {
        let function = before.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or("");
        if function.eq_ignore_ascii_case("DDE") {
            self.active.insert(DDE);
        } else if function.eq_ignore_ascii_case("WEBSERVICE") {
            self.external.insert(CONNECTION);
        }
    }

    /// Looks through the parts that are not read for the sheets' sake, whatever they are called.
    pub fn inspect_other_parts(&mut self, container: &mut Container) -> Result {
        let names = container.part_names();
        for name in names.iter().filter(|name| ![CONTENT, STYLES, MANIFEST].contains(&name.as_str())) {
            // Lists of Basic libraries are saved even when there is no macro in them.
            let is_list = name.ends_with("/script-lc.xml") || name.ends_with("/script-lb.xml");
            if name.starts_with("scripts/") || (name.starts_with("basic/") && !is_list) {
                self.active.insert(SCRIPT);
            }
            let mut head = Vec::new();
            container.part(name)?.take(64).read_to_end(&mut head)?;
            let first = head.iter().find(|byte| byte.is_ascii_graphic());
            if head.starts_with(compound::SIGNATURE) {
                self.active.insert(EMBEDDED);
            } else if name.ends_with(".xml") && !head.is_empty() {
                self.inspect_xml(container, name, Leniency::None)?;
            } else if first == Some(&b'<') && !name.ends_with(".svg") {
                // It only looks like XML, so it need not be sound. What was found before the fault still counts.
                self.inspect_xml(container, name, Leniency::Search).ok();
            }
        }
        for object in &self.objects {
            let folder = format!("{}/", object.trim_end_matches('/'));
            let next = names.get(names.partition_point(|name| *name < folder));
            let exists = container.has(object) || next.is_some_and(|name| name.starts_with(&folder));
            if exists && !self.inert_folders.contains(&folder) {
                self.active.insert(EMBEDDED);
            }
        }
        Ok(())
    }

    fn inspect_xml(&mut self, container: &mut Container, name: &str, leniency: Leniency) -> Result {
        let mut reader = super::open(container, name, leniency, Some(self))?;
        let is_inert = reader.tag().name().1 == "math"
            || (super::enter_body(&mut reader)? && reader.tag().name() == (Office, "chart"));
        reader.finish()?;
        drop(reader);
        if is_inert && let Some(folder) = name.strip_suffix(CONTENT) {
            self.inert_folders.insert(folder.into());
        }
        Ok(())
    }

    pub fn report(&self, output: &mut Output) -> Result {
        self.active.iter().try_for_each(|feature| output.active(feature))?;
        self.external.iter().try_for_each(|what| {
            let message = format!("the workbook has {what}, which was not followed; the values are those last saved");
            output.warn(Warning::new(WarningCode::ExternalReference, message))
        })
    }
}

fn leaves_package(target: &str) -> bool {
    target.starts_with(['/', '\\']) || target.contains(':') || target.split(['/', '\\']).any(|step| step == "..")
}
