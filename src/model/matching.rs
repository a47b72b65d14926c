//! How a file's columns were matched to a schema's fields, for a screen that lets a person correct it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Matching {
    /// The first 500 of each.
    pub headers: Vec<HeaderSample>,
    pub fields: Vec<FieldMatch>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HeaderSample {
    /// As `map` takes it.
    pub name: String,
    /// In the file, from 1.
    pub position: u32,
    /// A few of its first values, cut short.
    pub samples: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldMatch {
    pub name: String,
    /// The column that feeds it.
    pub header: Option<String>,
    /// If none does: the unused headers that are like it, the best first.
    pub candidates: Vec<String>,
}

impl Matching {
    pub const MOST_ENTRIES: usize = 500;
    /// Of samples, and of candidates.
    pub const MOST_EACH: usize = 3;
    /// In characters. A column with a longer name is mapped by its position.
    pub const NAME_LENGTH: usize = 200;
    pub const SAMPLE_LENGTH: usize = 60;

    /// For a caller who may not read rows.
    pub fn drop_samples(&mut self) {
        self.headers.iter_mut().for_each(|header| header.samples.clear());
    }

    pub fn held_bytes(&self) -> usize {
        let of_headers = self.headers.iter().flat_map(|header| header.samples.iter().chain([&header.name]));
        let of_fields =
            self.fields.iter().flat_map(|field| field.candidates.iter().chain(&field.header).chain([&field.name]));
        of_headers.chain(of_fields).map(|text| size_of::<FieldMatch>() + text.len()).sum()
    }
}
