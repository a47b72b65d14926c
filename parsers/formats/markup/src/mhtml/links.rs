//! The style sheets that a page links to, where the archive has them. Nothing else is ever looked for.

use std::cell::Cell;
use std::collections::BTreeMap;

use rowgate_sdk::{Error, Result};

use super::body::Body;
use super::parts::Part;
use crate::source::Encoded;

/// Each link reads its page's address and its style sheet again. In all that may come to this many bytes, and some more
/// for each byte of the file.
const LINKED_BYTES: u64 = 1 << 20;
const LINKED_BYTES_PER_BYTE: u64 = 16;

pub struct StyleSheets<'p> {
    by_address: BTreeMap<String, &'p Body>,
    budget: Cell<u64>,
}

impl<'p> StyleSheets<'p> {
    pub fn new(parts: &'p [Part], file_size: u64) -> Self {
        let mut by_address = BTreeMap::new();
        for Part { headers, body } in parts.iter().filter(|part| part.headers.media_type == "text/css") {
            by_address.insert(resolve("", &headers.location), body);
            by_address.insert(format!("cid:{}", headers.id), body);
        }
        by_address.remove("");
        Self { by_address, budget: Cell::new(LINKED_BYTES + LINKED_BYTES_PER_BYTE * file_size) }
    }

    /// The bytes of the style sheet at `href`, or none.
    pub fn linked(&self, page: &Part, href: &str) -> Result<Vec<u8>> {
        let base = &page.headers.location;
        let body = self.by_address.get(&resolve(base, href));
        let cost = base.len() as u64 + body.map_or(0, |body| body.size());
        let too_many =
            || Error::unsupported_format("the web archive links to its style sheets too often; save it as xlsx");
        self.budget.set(self.budget.get().checked_sub(cost).ok_or_else(too_many)?);
        body.map_or(Ok(Vec::new()), |body| body.start(usize::MAX))
    }
}

/// The address of `href` on the page at `base`, in a form that is fit only for comparing.
pub fn resolve(base: &str, href: &str) -> String {
    let (base, href) = (base.split(['?', '#']).next().unwrap_or("").replace('\\', "/"), href.trim().replace('\\', "/"));
    let has_scheme = href.split(['/', '?']).next().is_some_and(|first| first.contains(':'));
    let mut steps: Vec<_> = base.split('/').collect();
    // `https://host/folder/page` has its scheme and its host in the first three steps.
    steps.truncate(match href.as_bytes() {
        _ if has_scheme => 0,
        [b'/', b'/', ..] => 1,
        [b'/', ..] => 3,
        _ => steps.len() - 1,
    });
    for step in href.split('/') {
        if step == ".." { _ = steps.pop() } else { steps.push(step) }
    }
    steps.retain(|step| !matches!(*step, "" | "."));
    steps.join("/").replace("%20", " ")
}
