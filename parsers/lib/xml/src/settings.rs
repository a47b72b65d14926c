//! What a format decides about its XML: how deep it may nest, what is forgiven, and how refusals are worded.

use std::fmt::Display;

use rowgate_sdk::Error;

/// Why a document is refused.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// It is not well-formed. `offset` counts bytes of UTF-8, and is given where `cause` alone would be hard to find.
    IllFormed { cause: String, offset: Option<u64> },
    /// It passes [`Settings::max_depth`].
    TooDeep,
    /// It declares entities after its root has started, where [`declares_entities`](crate::Reader::declares_entities)
    /// has already been asked.
    LateEntities,
}

/// Breaches of the XML standard that are read all the same.
#[derive(Clone, Copy, PartialEq)]
pub enum Leniency {
    None,
    /// In text, an `&` that starts no reference stands for itself. Hand-made exports forget to escape it.
    BareAmpersands,
    /// That, and a tag's broken attributes are a fault only if they are asked for. This is for searches for active
    /// content, which a small fault early in a document must not cut short.
    Search,
}

pub struct Settings {
    /// How many elements may be open at once.
    pub max_depth: u64,
    pub leniency: Leniency,
    refuse: Box<dyn Fn(Fault) -> Error>,
}

impl Settings {
    /// Strict settings. `refuse` puts a fault into the format's own words.
    pub fn new(max_depth: u64, refuse: impl Fn(Fault) -> Error + 'static) -> Self {
        Self { max_depth, leniency: Leniency::None, refuse: Box::new(refuse) }
    }

    #[must_use]
    pub fn with_leniency(self, leniency: Leniency) -> Self {
        Self { leniency, ..self }
    }

    #[cold]
    pub(crate) fn refuse(&self, fault: Fault) -> Error {
        (self.refuse)(fault)
    }

    #[cold]
    pub(crate) fn ill_formed(&self, cause: impl Display) -> Error {
        self.refuse(Fault::IllFormed { cause: cause.to_string(), offset: None })
    }
}
