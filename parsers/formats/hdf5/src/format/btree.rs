//! Both versions of the B-tree. A tree is always read whole, so its order is never relied on.

use rowgate_sdk::Result;

use super::fields::{Fields, width_for};
use super::file::File;
use crate::damaged;

pub const GROUP_NODES: u8 = 0;
pub const CHUNK_NODES: u8 = 1;
/// A version 2 node's signature, version, type and checksum.
const NODE_OVERHEAD: u64 = 10;

/// Gives `visit` each key of a version 1 tree's leaves, with the address that follows it.
pub fn visit_v1(
    file: &File,
    root: u64,
    kind: u8,
    key_size: u64,
    visit: &mut dyn FnMut(Fields<'_>, u64) -> Result,
) -> Result {
    let head_size = 8 + 2 * file.widths.address;
    let mut pending = vec![(root, None)];
    while let Some((address, expected_level)) = pending.pop() {
        let head = file.structure(address, head_size, b"TREE")?;
        let (level, count) = (head[5], file.fields(&head[6..]).uint(2)?);
        // Only the root may be empty.
        if head[4] != kind || expected_level.is_some_and(|expected| expected != level || count == 0) {
            return Err(damaged("a B-tree's nodes do not fit together"));
        }
        let entries = file.structure(address + head_size, count * (key_size + file.widths.address), b"")?;
        let mut fields = file.fields(&entries);
        for _ in 0..count {
            let (key, child) = (fields.take(key_size)?, fields.address()?);
            match level.checked_sub(1) {
                Some(below) => pending.push((child, Some(below))),
                None => visit(file.fields(key), child)?,
            }
        }
    }
    Ok(())
}

/// Gives `visit` each record of a version 2 tree.
pub fn visit_v2(file: &File, address: u64, visit: &mut dyn FnMut(Fields<'_>) -> Result) -> Result {
    let header = file.checked(address, 18 + file.widths.address + file.widths.length, b"BTHD\0")?;
    let mut fields = file.fields(&header[6..]);
    let (node_size, record_size, depth) = (fields.uint(4)?, fields.uint(2)?, fields.uint(2)?);
    fields.skip(2)?;
    let (root, root_count, stated_total) = (fields.optional_address()?, fields.uint(2)?, fields.length()?);
    if record_size == 0 || depth > 64 {
        return Err(damaged("a B-tree has an impossible shape"));
    }

    // A pointer has its child's address and number of records, and above the lowest level the number in its whole
    // subtree. Each number is as wide as the most that there could be.
    let mut most_below = node_size.saturating_sub(NODE_OVERHEAD) / record_size;
    let count_width = width_for(most_below);
    let mut pointer_sizes = vec![0];
    for level in 1..=depth {
        let size = file.widths.address + count_width + if level > 1 { width_for(most_below) } else { 0 };
        let most = node_size.saturating_sub(NODE_OVERHEAD + size) / (record_size + size);
        most_below = (most + 1).saturating_mul(most_below).saturating_add(most);
        pointer_sizes.push(size);
    }

    let (mut pending, mut total) = (Vec::from_iter(root.map(|root| (root, root_count, depth as usize))), 0);
    while let Some((address, count, level)) = pending.pop() {
        let (signature, pointer_size) = (if level == 0 { b"BTLF\0" } else { b"BTIN\0" }, pointer_sizes[level]);
        let node = file.checked(address, 6 + count * record_size + (count + 1) * pointer_size, signature)?;
        let mut fields = file.fields(&node[6..]);
        for _ in 0..count {
            visit(file.fields(fields.take(record_size)?))?;
        }
        while !fields.rest.is_empty() {
            let mut pointer = file.fields(fields.take(pointer_size)?);
            pending.push((pointer.address()?, pointer.uint(count_width)?, level - 1));
        }
        total += count;
    }
    if total == stated_total { Ok(()) } else { Err(damaged("a B-tree has not as many records as it states")) }
}
