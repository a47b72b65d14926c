//! The one thing in the styles part that changes a value's meaning: each cell style's number format.

use std::collections::BTreeMap;

use rowgate_sdk::Result;

use crate::damaged;
use crate::number_format::NumberFormat;
use crate::xml::Xml;

/// The formats, in the order that a cell's `s` attribute counts them.
pub fn read(mut xml: Xml) -> Result<Vec<NumberFormat>> {
    let (mut defined, mut used) = (BTreeMap::new(), Vec::new());
    let root = xml.element();
    while xml.next_child(root)? {
        let list = xml.element();
        match xml.name() {
            "numFmts" => {
                while xml.next_named(list, "numFmt")? {
                    if let [Some(code)] = xml.attributes(["formatCode"])? {
                        defined.insert(format_id(&xml)?, NumberFormat::from_code(&code));
                    }
                }
            }
            "cellXfs" => {
                while xml.next_child(list)? {
                    // Some writers wrap a style in alternatives, which count as one.
                    if xml.name() == "xf" || xml.next_named(xml.element(), "xf")? {
                        used.push(format_id(&xml)?);
                    }
                }
            }
            _ => {}
        }
    }
    xml.finish()?;
    Ok(used.into_iter().map(|id| defined.get(&id).cloned().unwrap_or_else(|| NumberFormat::built_in(id))).collect())
}

fn format_id(xml: &Xml) -> Result<u32> {
    let [Some(id)] = xml.attributes(["numFmtId"])? else { return Ok(0) };
    id.trim().parse().map_err(|_| damaged(format_args!("a style has the number format \"{id:.20}\"")))
}
