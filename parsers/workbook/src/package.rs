//! How the parts of an Office package point at each other. Part names are free, so they are found by relationship.

use rowgate_sdk::Result;

use crate::container::{Container, fold};

pub const ROOT_RELATIONSHIPS: &str = "_rels/.rels";
pub const CONTENT_TYPES: &str = "[content_types].xml";

pub struct Relationship {
    pub id: String,
    /// The last segment of its type, in lower case: the same in Transitional and Strict files.
    pub kind: String,
    /// The part that it leads to.
    pub target: String,
}

/// The relationships from a part to others in the package. The package's own are those of the part `""`.
pub fn relationships(container: &mut Container, source: &str) -> Result<Vec<Relationship>> {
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
        if let (Some(id), Some(kind), Some(target)) = (id, kind, target)
            && !mode.is_some_and(|mode| mode.eq_ignore_ascii_case("External"))
        {
            let kind = kind.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
            found.push(Relationship { id: id.into(), kind, target: resolve(folder, &target) });
        }
    }
    Ok(found)
}

/// The part that the first relationship of a kind leads to.
pub fn target_of<'r>(relationships: &'r [Relationship], kind: &str) -> Option<&'r str> {
    relationships.iter().find(|relationship| relationship.kind == kind).map(|found| found.target.as_str())
}

/// A part's content type in lower case, or nothing where the package gives none.
pub fn content_type(container: &mut Container, part: &str) -> Result<String> {
    let mut by_extension = String::new();
    if !container.has(CONTENT_TYPES) {
        return Ok(by_extension);
    }
    let part = fold(part);
    let own_extension = part.rsplit('.').next();
    let mut xml = container.xml(CONTENT_TYPES)?;
    let root = xml.element();
    while xml.next_child(root)? {
        let [name, extension, content_type] = xml.attributes(["PartName", "Extension", "ContentType"])?;
        let content_type = content_type.unwrap_or_default().to_ascii_lowercase();
        if name.is_some_and(|name| fold(&name) == part) {
            return Ok(content_type);
        }
        if extension.is_some_and(|extension| Some(fold(&extension).as_str()) == own_extension) {
            by_extension = content_type;
        }
    }
    Ok(by_extension)
}

fn resolve(folder: &str, target: &str) -> String {
    let base = if target.starts_with(['/', '\\']) { "" } else { folder };
    let mut segments = Vec::new();
    for segment in base.split('/').chain(target.split(['/', '\\'])) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}
