//! A pass over the whole file for its outline, its faults and its active content.

use rowgate_sdk::{Error, Limit, Options, Output, Result};
use rowgate_xml::Event;

use super::names::{self, Name, Space};
use super::outline::{DOCUMENT, Fields, Id, Outline};
use super::{Reader, ill_formed, open};
use crate::source::Source;

/// An outline may have this many paths for each column that a table may have.
const PATHS_PER_COLUMN: u64 = 4;
/// A name is repeated in the paths and the columns below it.
const MAX_NAME_BYTES: usize = 1000;
const FIELD_NAMES: &[&str] = &["field", "column", "col", "cell", "property", "attribute", "param", "value"];

pub fn outline(source: &Source, options: &Options, output: &mut Output) -> Result<Outline> {
    let xml = open(source, options)?;
    if xml.declares_entities() {
        output.active("XML entity declarations")?;
    }
    let most_paths = options.limits.columns.saturating_mul(PATHS_PER_COLUMN);
    let plain = Survey::take(xml, None, most_paths, Some(output))?;
    let asked = options.table.as_deref().and_then(|path| plain.element_at(path));
    let fields = plain.elements().filter(|id| are_fields(&plain, *id)).max_by_key(|id| plain[*id].count);
    let Some(field) = fields.filter(|id| Some(*id) != asked).map(|id| &plain[id]) else { return Ok(plain) };
    // The first pass has found any fault in the file, so a second fails only if the names will not do for columns.
    let fields = Fields { parent: plain[field.parent].name.clone(), element: field.name.clone() };
    let most_paths = most_paths.min(plain.len() as u64 + options.limits.columns / 4);
    Ok(Survey::take(open(source, options)?, Some(fields), most_paths, None).unwrap_or(plain))
}

/// As MySQL and many others write a record: `<row><field name="id">7</field><field name="town">Åre</field></row>`.
fn are_fields(outline: &Outline, id: Id) -> bool {
    let (node, parent) = (&outline[id], &outline[outline[id].parent]);
    let always_has = |name: &str| {
        let mut children = node.children.iter().map(|child| &outline[*child]);
        children.any(|child| child.is_attribute() && child.name == name && child.count == node.count)
    };
    node.is_repeated
        && node.is_named_one_of(FIELD_NAMES)
        && (parent.count > 1 || parent.is_named_one_of(&["row", "record"]))
        && always_has("name")
        && (node.has_text || always_has("value"))
}

struct Survey<'o> {
    outline: Outline,
    most_paths: u64,
    /// Until an XInclude has been reported to it.
    output: Option<&'o mut Output>,
    text: String,
}

impl<'o> Survey<'o> {
    fn take(
        mut xml: Reader,
        fields: Option<Fields>,
        most_paths: u64,
        output: Option<&'o mut Output>,
    ) -> Result<Outline> {
        let mut survey = Self { outline: Outline::new(fields), most_paths, output, text: String::new() };
        survey.element(&mut xml, DOCUMENT)?;
        xml.finish()?;
        survey.outline.label();
        Ok(survey.outline)
    }

    fn element(&mut self, xml: &mut Reader, parent: Id) -> Result {
        let tag = xml.tag();
        let name = self.outline.name_of(parent, &tag)?;
        let id = self.count(parent, &name)?;
        names::for_each_attribute(&tag, name.kind, |name, _| {
            let attribute = self.count(id, name)?;
            if self.outline[attribute].is_repeated {
                return Err(ill_formed(format_args!("the attribute {:.40} is repeated", name.local)));
            }
            Ok(())
        })?;
        let (mut has_text, mut has_elements) = (false, false);
        loop {
            self.text.clear();
            let event = xml.step(Some(&mut self.text))?;
            has_text = has_text || !names::is_blank(&self.text);
            if event != Event::Start {
                break;
            }
            has_elements = true;
            self.element(xml, id)?;
        }
        let node = &mut self.outline[id];
        node.has_text |= has_text;
        node.has_elements |= has_elements;
        node.is_mixed |= has_text && has_elements;
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, parent: Id, name: &Name) -> Result<Id> {
        let id = match self.outline.find(parent, name) {
            Some(id) => id,
            None => self.add(parent, name)?,
        };
        let seen_in = self.outline[parent].count;
        let node = &mut self.outline[id];
        node.is_repeated |= node.seen_in == seen_in;
        (node.count, node.seen_in) = (node.count + 1, seen_in);
        Ok(id)
    }

    #[cold]
    fn add(&mut self, parent: Id, name: &Name) -> Result<Id> {
        if let Some(output) = self.output.take_if(|_| name.space == Space::Include) {
            output.active("an XInclude")?;
        }
        if self.outline.len() as u64 > self.most_paths {
            return Err(Error::limit_exceeded(Limit::Columns, "the file has too many differently named elements"));
        }
        if name.prefix.len() + name.local.len() > MAX_NAME_BYTES {
            return Err(Error::unsupported_format(format_args!(
                "the name \"{:.40}…\" has over {MAX_NAME_BYTES} bytes; export the data with shorter names",
                name.local
            )));
        }
        Ok(self.outline.add(parent, name))
    }
}
