//! The one thing in the styles part that changes a value's meaning: each cell style's number format.

use rowgate_sdk::Result;
use rowgate_sheet::NumberFormat;
use rowgate_xml::Reader;

use crate::damaged;
use crate::styles::Styles;

/// The formats, in the order that a cell's `s` attribute counts them.
pub fn read(mut xml: Reader) -> Result<Vec<NumberFormat>> {
    let mut styles = Styles::default();
    let root = xml.element();
    while xml.next_child(root)? {
        let list = xml.element();
        match xml.name() {
            "numFmts" => {
                while xml.next_descendant_named(list, "numFmt")? {
                    if let [Some(code)] = xml.attributes(["formatCode"])? {
                        styles.define(format_id(&xml)?, &code);
                    }
                }
            }
            "cellXfs" => {
                while xml.next_child(list)? {
                    // Some writers wrap a style in alternatives, which count as one.
                    if xml.name() == "xf" || xml.next_descendant_named(xml.element(), "xf")? {
                        styles.add_style(format_id(&xml)?);
                    }
                }
            }
            _ => {}
        }
    }
    xml.finish()?;
    Ok(styles.formats())
}

fn format_id(xml: &Reader) -> Result<u32> {
    let [Some(id)] = xml.attributes(["numFmtId"])? else { return Ok(0) };
    id.trim().parse().map_err(|_| damaged(format_args!("a style has the number format \"{id:.20}\"")))
}
