//! The regions that a module lists, and the cells that the `range` option stands for.

use crate::model::problem::{Code, Problem, Result};
use crate::model::range::{Block, Region};
use crate::model::remedy::Remedy;
use crate::protocol::{Findings, NamedBlock};
use crate::value::text::{listed, quoted};

/// Those that could not be chosen, and any beyond the most that a report lists, are let go.
pub fn add(known: &mut Vec<NamedBlock>, more: Vec<NamedBlock>) {
    let is_sound = |region: &NamedBlock| {
        region.block.is_sound() && (1..=Region::NAME_LENGTH).contains(&region.name.chars().count())
    };
    known.extend(more.into_iter().filter(is_sound).take(Region::MOST - known.len()));
}

/// For the table at `position`. A name is matched in any case, as in a spreadsheet.
pub fn resolve(range: &str, position: Option<usize>, findings: &Findings) -> Result<Block> {
    let named = || findings.regions.iter().filter(|region| region.name.to_lowercase() == range.to_lowercase());
    let here = named().find(|region| region.position == position.unwrap_or(1));
    if let Some(block) = Block::parse(range).or(here.map(|region| region.block)) {
        return Ok(block);
    }
    let names = listed(findings.regions.iter().map(|region| region.name.as_str()));
    let detail = match named().next() {
        Some(_) => format!("the region {} is in another table; leave `table` out", quoted(range)),
        None if findings.regions.is_empty() => {
            format!(
                "the file names no regions, and {} is no block of cells; give `range` as B3:F40 or B3:",
                quoted(range)
            )
        }
        None => format!(
            "the file has no region {}; set `range` to one of {names}, or to cells such as B3:F40",
            quoted(range)
        ),
    };
    let choose =
        |region: &NamedBlock| Remedy::new(format_args!("Read {}", quoted(&region.name)), "range", &region.name);
    let remedies = findings.regions.iter().filter(|_| named().next().is_none()).take(Remedy::MOST).map(choose);
    Err(Problem::new(Code::TableNotFound, detail).remedies(remedies))
}
