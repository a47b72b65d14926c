//! What runs or points outside in a Word document, beyond what the survey of any package finds.

use memchr::{memchr, memmem};
use rowgate_sdk::Result;
use rowgate_xml::{Leniency, Reader};

use crate::container::Container;
use crate::findings::{Finding, Findings};
use crate::package::{self, Relationship};
use crate::survey::Survey;

/// Longer than any field's name.
const NAME_CHARS: usize = 20;

/// Adds to the survey's findings.
pub fn search(container: &mut Container, survey: &mut Survey) -> Result {
    for source in container.part_names().iter().filter_map(|part| package::source_of(part)) {
        survey.findings.extend(package::all_relationships(container, &source)?.iter().filter_map(by_relationship));
    }
    for part in &survey.stories {
        container.cache(part)?;
        if container.cached(part).is_none_or(may_have_fields) {
            search_fields(container.xml_with(part, Leniency::Search)?, &mut survey.findings)?;
        }
    }
    Ok(())
}

fn by_relationship(relationship: &Relationship) -> Option<Finding> {
    match relationship.kind.as_str() {
        // RTF, a web page or a document, which Word merges in on opening, with all that it may hold.
        "afchunk" => Some(Finding::EmbeddedDocument),
        _ if !relationship.is_external => None,
        "attachedtemplate" => is_remote(&relationship.target).then_some(Finding::RemoteTemplate),
        "subdocument" | "frame" | "image" | "transform" => Some(Finding::LinkedFile),
        "mailmergesource" | "mailmergeheadersource" => Some(Finding::Connection),
        _ => None,
    }
}

/// Many documents name a template on their author's own disk, such as `file:///C:\Forms\Memo.dotx`.
fn is_remote(target: &str) -> bool {
    let path = target.trim().trim_start_matches("file:///").replace('\\', "/");
    path.starts_with(['/', '%']) || path.rfind(":/").is_some_and(|colon| colon > "C".len())
}

/// No element's name can be escaped. Nothing can be found in UTF-16, which shows in its zero bytes.
fn may_have_fields(part: &[u8]) -> bool {
    memchr(0, part).is_some()
        || ["<fld", ":fld", "nstrText"].iter().any(|name| memmem::find(part, name.as_bytes()).is_some())
}

/// Every field counts: also one that is hidden, deleted or in a fallback.
fn search_fields(mut xml: Reader, findings: &mut Findings) -> Result {
    let (root, mut code, mut open_fields, mut piece) = (xml.element(), None::<Code>, 0_usize, String::new());
    while xml.next_descendant(root)? {
        match xml.name() {
            "fldChar" | "fldSimple" => {
                let [kind, whole_code] = xml.attributes(["fldCharType", "instr"])?;
                let begins = kind.as_deref() == Some("begin");
                if let Some(code) = code.take() {
                    code.judge(open_fields > 0 && (begins || whole_code.is_some()), findings);
                }
                findings.extend(whole_code.as_deref().and_then(by_field));
                code = begins.then(Code::default);
                open_fields =
                    (open_fields + usize::from(begins)).saturating_sub(usize::from(kind.as_deref() == Some("end")));
            }
            name @ ("instrText" | "delInstrText" | "t") => {
                let is_deleted = name == "delInstrText";
                if name != "t" && open_fields == 0 {
                    code.get_or_insert_default();
                }
                if let Some(code) = &mut code {
                    piece.clear();
                    xml.append_text(&mut piece)?;
                    code.add(&piece, is_deleted);
                }
            }
            "p" | "tab" | "br" | "cr" => code.iter_mut().for_each(|code| code.add(" ", false)),
            _ => {}
        }
    }
    code.inspect(|code| code.judge(false, findings));
    Ok(())
}

/// The start of a field's code, which may be split over any number of runs.
#[derive(Default)]
struct Code {
    /// With the tracked deletions, and without.
    readings: [String; 2],
}

impl Code {
    fn add(&mut self, piece: &str, is_deleted: bool) {
        for reading in self.readings.iter_mut().take(if is_deleted { 1 } else { 2 }) {
            let piece = if reading.is_empty() { unpadded(piece) } else { piece };
            reading.extend(piece.chars().take(NAME_CHARS.saturating_sub(reading.len())));
        }
    }

    /// An inner field can spell the rest of the name, as in `{ {QUOTE 68 68 69} … }`.
    fn judge(&self, has_inner_field: bool, findings: &mut Findings) {
        findings.extend(self.readings.iter().filter_map(|reading| by_field(reading)));
        if has_inner_field && "DDEAUTO".starts_with(&self.readings[0].to_ascii_uppercase()) {
            findings.insert(Finding::ComputedField);
        }
    }
}

fn by_field(code: &str) -> Option<Finding> {
    let name = unpadded(code).split(|letter: char| !letter.is_alphanumeric() && letter != '_').next()?;
    match name.to_ascii_uppercase().as_str() {
        "DDE" | "DDEAUTO" => Some(Finding::Dde),
        "LINK" => Some(Finding::LinkedObject),
        "INCLUDE" | "INCLUDETEXT" | "INCLUDEPICTURE" | "IMPORT" | "RD" => Some(Finding::LinkedFile),
        "DATABASE" => Some(Finding::Connection),
        _ => None,
    }
}

fn unpadded(code: &str) -> &str {
    code.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"')
}
