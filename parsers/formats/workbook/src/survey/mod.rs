//! Looks through every part of an Excel or Word package before any row is sent.
//!
//! Part names are free, so a part is judged by its content type, by the relationships that lead to it, and by what it
//! holds. Any one of the three is enough.

mod formulas;
mod skim;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use rowgate_sdk::{Limits, Result};
use rowgate_xml::Leniency;
use rowgate_zip::normalize_name;

pub use self::skim::Hints;
use crate::bytes::u16_at;
use crate::compound::{self, Compound};
use crate::container::Container;
use crate::findings::{Finding, Findings};
use crate::package::{self, ContentTypes};
use crate::xlsb::Records;

/// How much of an OLE part is read to tell a VBA project from another object.
const OLE_BYTES: u64 = 16 << 20;
/// How much of what follows the sheets' cells is kept, for all of them together.
const TAIL_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Survey {
    pub findings: Findings,
    /// By the normalised name of a sheet's part.
    pub hints: BTreeMap<String, Hints>,
    /// The parts that may hold a Word document's text, and so its fields.
    pub stories: Vec<String>,
    tail_bytes: usize,
    /// The normalised names of the parts that a relationship leads to, and of those among them that are links.
    related: BTreeSet<String>,
    links: BTreeSet<String>,
    /// The parts whose type or relationship has already said what they are.
    identified: BTreeSet<String>,
}

impl Survey {
    pub fn of(container: &mut Container, types: &ContentTypes, limits: Limits) -> Result<Self> {
        let mut survey = Self::default();
        let parts = container.part_names();
        for source in parts.iter().filter_map(|part| package::source_of(part)) {
            survey.follow_relationships(container, &source, types.of(&source).contains("drawingml.chart"))?;
        }
        for part in &parts {
            // One type for all of an extension says less than the relationship to a part, such as printer settings.
            let content_type = if survey.related.contains(part) { types.stated_for(part) } else { types.of(part) };
            survey.identify(part, by_content_type(content_type));
            survey.look_inside(container, part, limits)?;
        }
        Ok(survey)
    }

    fn identify(&mut self, part: &str, finding: Option<Finding>) {
        if let Some(finding) = finding {
            self.findings.insert(finding);
            self.identified.insert(part.to_owned());
        }
    }

    fn follow_relationships(&mut self, container: &mut Container, source: &str, is_chart: bool) -> Result {
        for relationship in package::all_relationships(container, source)? {
            let target = normalize_name(&relationship.target);
            if relationship.is_external {
                self.findings.extend(match relationship.kind.as_str() {
                    "oleobject" if is_chart => Some(Finding::LinkedWorkbook),
                    "oleobject" => Some(Finding::LinkedObject),
                    "externallinkpath" | "xlpathmissing" => Some(Finding::LinkedWorkbook),
                    _ => None,
                });
            } else if container.has(&target) {
                // A chart may keep its data in a package of its own.
                let is_chart_data = is_chart && relationship.kind == "package";
                if !is_chart_data {
                    self.identify(&target, by_relationship(&relationship.kind));
                }
                if relationship.kind == "externallink" {
                    self.links.insert(target.clone());
                }
                self.related.insert(target);
            }
        }
        Ok(())
    }

    fn look_inside(&mut self, container: &mut Container, part: &str, limits: Limits) -> Result {
        let mut head = Vec::new();
        container.part(part)?.take(64).read_to_end(&mut head)?;
        let is_padding = |byte: &&u8| byte.is_ascii_whitespace() || b"\0\xEF\xBB\xBF\xFE\xFF".contains(byte);
        if head.starts_with(compound::SIGNATURE) && !self.identified.contains(part) {
            let mut file = Vec::new();
            container.part(part)?.take(OLE_BYTES).read_to_end(&mut file)?;
            let is_vba = Compound::open(&file, limits.entries).is_ok_and(|compound| compound.has_vba());
            self.findings.insert(if is_vba { Finding::Vba } else { Finding::EmbeddedObject });
        } else if head.iter().find(|byte| !is_padding(byte)).is_none_or(|byte| *byte == b'<') {
            self.look_inside_xml(container, part)?;
        } else if self.links.contains(part) {
            self.findings.extend(binary_link(Records::new(container.part(part)?))?);
        }
        Ok(())
    }

    /// XML that is unsound matters only if its part is read, and is refused then.
    fn look_inside_xml(&mut self, container: &mut Container, part: &str) -> Result {
        let Ok(mut xml) = container.xml_with(part, Leniency::Search) else { return Ok(()) };
        // Drawing programs declare entities in the pictures that they export.
        if xml.declares_entities() && xml.name() != "svg" {
            self.findings.insert(Finding::Entities);
        }
        let root = xml.element();
        match xml.name() {
            "macrosheet" => self.findings.extend([Finding::MacroSheet]),
            "ocx" => self.findings.extend([Finding::ActiveX]),
            "connections" => {
                let has_any = xml.next_child(root).unwrap_or(false);
                if has_any {
                    self.findings.insert(Finding::Connection);
                }
            }
            "externalLink" => {
                while xml.next_descendant(root).unwrap_or(false) {
                    self.findings.extend(match xml.name() {
                        "ddeLink" => Some(Finding::Dde),
                        "oleLink" => Some(Finding::LinkedObject),
                        "externalBook" => {
                            self.findings.insert(Finding::LinkedWorkbook);
                            break;
                        }
                        _ => None,
                    });
                }
            }
            "document" | "glossaryDocument" | "hdr" | "ftr" | "footnotes" | "endnotes" | "comments" => {
                self.stories.push(part.to_owned());
            }
            "worksheet" | "workbook" => {
                drop(xml);
                container.cache(part)?;
                let hints = skim::skim(container.part(part)?, TAIL_BYTES - self.tail_bytes)?;
                self.tail_bytes += hints.tail.len();
                if hints.may_have_dde && formulas::has_dde(container.xml_with(part, Leniency::Search)?).unwrap_or(false)
                {
                    self.findings.insert(Finding::Dde);
                }
                self.hints.insert(part.to_owned(), hints);
            }
            _ => {}
        }
        Ok(())
    }
}

fn by_relationship(kind: &str) -> Option<Finding> {
    match kind {
        "vbaproject" => Some(Finding::Vba),
        "xlmacrosheet" | "xlintlmacrosheet" => Some(Finding::MacroSheet),
        "control" | "activexcontrolbinary" => Some(Finding::ActiveX),
        "oleobject" | "package" => Some(Finding::EmbeddedObject),
        "connections" | "querytable" | "volatiledependencies" => Some(Finding::Connection),
        _ => None,
    }
}

fn by_content_type(content_type: &str) -> Option<Finding> {
    match content_type.trim_end_matches("+xml").rsplit('.').next()? {
        "vbaproject" => Some(Finding::Vba),
        "macrosheet" | "intlmacrosheet" => Some(Finding::MacroSheet),
        "activex" => Some(Finding::ActiveX),
        "oleobject" => Some(Finding::EmbeddedObject),
        _ => None,
    }
}

fn binary_link(mut records: Records) -> Result<Option<Finding>> {
    const BEGIN_LINK: u32 = 360;
    while let Some((kind, body)) = records.next()? {
        if kind == BEGIN_LINK {
            return Ok(Some(match u16_at(body, 0)? {
                1 => Finding::Dde,
                2 => Finding::LinkedObject,
                _ => Finding::LinkedWorkbook,
            }));
        }
    }
    Ok(None)
}
