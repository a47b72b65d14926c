//! How the parts of an Office package point at each other. Part names are free, so they are found by relationship.

use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::{Entry, Result};
use rowgate_zip::normalize_name;

use crate::container::Container;
use crate::damaged;

pub const ROOT_RELATIONSHIPS: &str = "_rels/.rels";
const CONTENT_TYPES: &str = "[content_types].xml";

pub struct Relationship {
    pub id: String,
    /// The last segment of its type, in lower case: the same in Transitional and Strict files.
    pub kind: String,
    /// The part that it leads to.
    pub target: String,
    /// Whether it leads out of the package instead, to a `target` that is as it was written.
    pub is_external: bool,
}

/// The relationships from a part to others in the package. The package's own are those of the part `""`.
pub fn relationships(container: &mut Container, source: &str) -> Result<Vec<Relationship>> {
    let mut found = all_relationships(container, source)?;
    found.retain(|relationship| !relationship.is_external);
    Ok(found)
}

/// The part whose relationships are held in this one, if any are.
pub fn source_of(part: &str) -> Option<String> {
    let (folder, file) = part.strip_suffix(".rels")?.rsplit_once("_rels/")?;
    let is_in_place = (folder.is_empty() || folder.ends_with('/')) && !file.contains('/');
    is_in_place.then(|| format!("{folder}{file}"))
}

pub fn all_relationships(container: &mut Container, source: &str) -> Result<Vec<Relationship>> {
    let (folder, file) = source.rsplit_once('/').unwrap_or(("", source));
    let name = resolve(folder, &format!("_rels/{file}.rels"));
    let mut found = Vec::new();
    if !container.has(&name) {
        return Ok(found);
    }
    let mut xml = container.xml(&name)?;
    let root = xml.element();
    while xml.next_child(root)? {
        let [id, kind, target, mode] = xml.attributes(["Id", "Type", "Target", "TargetMode"])?;
        if let (Some(id), Some(kind), Some(target)) = (id, kind, target) {
            let is_external = mode.is_some_and(|mode| mode.eq_ignore_ascii_case("External"));
            let kind = kind.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
            let target = if is_external { target.into() } else { resolve(folder, &target) };
            found.push(Relationship { id: id.into(), kind, target, is_external });
        }
    }
    Ok(found)
}

/// The part that the first relationship of a kind leads to.
pub fn target_of<'r>(relationships: &'r [Relationship], kind: &str) -> Option<&'r str> {
    relationships.iter().find(|relationship| relationship.kind == kind).map(|found| found.target.as_str())
}

/// The parts that define a sheet's Excel tables. `seen` keeps a part that many sheets claim from being read for each.
pub fn table_parts(container: &mut Container, sheet: &str, seen: &mut BTreeSet<String>) -> Result<Vec<String>> {
    let tables = relationships(container, sheet)?.into_iter().filter(|relationship| relationship.kind == "table");
    Ok(tables.map(|table| table.target).filter(|part| seen.insert(normalize_name(part))).collect())
}

/// Some writers leave out a relationship and rely on the usual name; others name a part that they never wrote.
pub fn part_of_kind(
    container: &Container,
    relationships: &[Relationship],
    kind: &str,
    extension: &str,
) -> Option<String> {
    let part = target_of(relationships, kind).map_or_else(|| format!("xl/{kind}.{extension}"), Into::into);
    container.has(&part).then_some(part)
}

pub struct Sheet {
    pub entry: Entry,
    /// Old VBA modules are listed as sheets and have no part.
    pub part: Option<String>,
}

/// Finds the part behind each sheet that a workbook lists, by the id of its relationship.
pub fn sheets(listed: Vec<(Entry, String)>, relationships: &[Relationship]) -> Result<Vec<Sheet>> {
    let mut targets = BTreeMap::new();
    for relationship in relationships {
        let earlier = targets.insert(relationship.id.as_str(), relationship.target.as_str());
        if earlier.is_some_and(|earlier| earlier != relationship.target) {
            return Err(damaged("two of its relationships have the same id"));
        }
    }
    let (mut sheets, mut names, mut parts) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for (entry, id) in listed {
        let name = &entry.name;
        let part = match targets.get(id.as_str()) {
            Some(part) => Some(part.to_string()),
            None if entry.hidden && id.is_empty() => None,
            None => return Err(damaged(format_args!("the sheet \"{name:.60}\" leads to no part"))),
        };
        // A part behind many sheets would be unpacked many times, and counted once.
        if !names.insert(name.clone()) || part.as_deref().is_some_and(|part| !parts.insert(normalize_name(part))) {
            return Err(damaged(format_args!("the sheet \"{name:.60}\" shares its name or its part with another")));
        }
        sheets.push(Sheet { entry, part });
    }
    if sheets.is_empty() { Err(damaged("it lists no sheets")) } else { Ok(sheets) }
}

/// The parts' content types, in lower case. One that the package does not give is empty.
#[derive(Default)]
pub struct ContentTypes {
    by_part: BTreeMap<String, String>,
    by_extension: BTreeMap<String, String>,
}

impl ContentTypes {
    pub fn read(container: &mut Container) -> Result<Self> {
        let mut types = Self::default();
        if !container.has(CONTENT_TYPES) {
            return Ok(types);
        }
        let mut xml = container.xml(CONTENT_TYPES)?;
        let root = xml.element();
        while xml.next_child(root)? {
            let [part, extension, content_type] = xml.attributes(["PartName", "Extension", "ContentType"])?;
            let content_type = content_type.unwrap_or_default().to_ascii_lowercase();
            if let Some(part) = part {
                types.by_part.insert(normalize_name(&part), content_type);
            } else if let Some(extension) = extension {
                types.by_extension.insert(normalize_name(&extension), content_type);
            }
        }
        Ok(types)
    }

    pub fn of(&self, part: &str) -> &str {
        let part = normalize_name(part);
        let by_extension = || self.by_extension.get(part.rsplit('.').next()?);
        self.by_part.get(&part).or_else(by_extension).map_or("", String::as_str)
    }

    /// The type given to this very part, and not to its extension.
    pub fn stated_for(&self, part: &str) -> &str {
        self.by_part.get(&normalize_name(part)).map_or("", String::as_str)
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let base = if target.starts_with(['/', '\\']) { "" } else { folder };
    let mut segments = Vec::new();
    for segment in base.split('/').chain(target.split(['/', '\\'])) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}
