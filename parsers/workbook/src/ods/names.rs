//! Namespaces. A prefix is the writer's free choice, so only what it is bound to counts.

use rowgate_sdk::Result;

use super::tag::same;
use crate::damaged;

/// Keeps the search for a prefix short. Real files have about a dozen.
const MOST_BINDINGS: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Space {
    Office,
    Table,
    Text,
    Style,
    Number,
    Drawing,
    Script,
    Form,
    Manifest,
    /// LibreOffice's additions to cells.
    Calc,
    Link,
    Include,
    #[default]
    Other,
}

pub type Name<'a> = (Space, &'a str);

impl Space {
    fn of(uri: &str) -> Self {
        match uri.strip_prefix("urn:oasis:names:tc:opendocument:xmlns:").unwrap_or(uri) {
            "office:1.0" => Self::Office,
            "table:1.0" => Self::Table,
            "text:1.0" => Self::Text,
            "style:1.0" => Self::Style,
            "datastyle:1.0" => Self::Number,
            "drawing:1.0" | "dr3d:1.0" => Self::Drawing,
            "script:1.0" | "http://openoffice.org/2000/script" => Self::Script,
            "form:1.0" => Self::Form,
            "manifest:1.0" | "http://openoffice.org/2001/manifest" => Self::Manifest,
            "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0" => Self::Calc,
            "http://www.w3.org/1999/xlink" => Self::Link,
            "http://www.w3.org/2001/XInclude" => Self::Include,
            _ => Self::Other,
        }
    }
}

/// The prefixes in scope that name a known namespace or hide one, each with the depth that declared it.
#[derive(Default)]
pub struct Bindings(Vec<(String, Space, u64)>);

impl Bindings {
    pub fn bind(&mut self, prefix: &str, uri: &str, depth: u64) -> Result {
        let space = Space::of(uri);
        if space != self.space(prefix) {
            self.0.push((prefix.into(), space, depth));
        }
        if self.0.len() > MOST_BINDINGS { Err(damaged("it declares too many XML namespaces")) } else { Ok(()) }
    }

    pub fn leave(&mut self, depth: u64) {
        while self.0.pop_if(|(_, _, declared)| *declared == depth).is_some() {}
    }

    pub fn space(&self, prefix: &str) -> Space {
        self.0
            .iter()
            .rfind(|(bound, ..)| same(bound.as_bytes(), prefix.as_bytes()))
            .map_or(Space::Other, |(_, space, _)| *space)
    }
}
