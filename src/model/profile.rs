//! What `profile` says of one column. Values are spelt as in JSON rows, and long text is cut short.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Profile {
    /// Null for json, for bytes, and for a column with no values. Text is ordered by its UTF-8 bytes.
    pub min: Value,
    pub max: Value,
    /// Of a column of numbers, without any that are not finite.
    pub mean: Option<f64>,
    /// Nulls are not counted.
    pub distinct: u64,
    /// The column has too many values to remember. `distinct` is then an estimate, and so may be a count in `top`.
    pub estimated: bool,
    /// The commonest values, the most common first.
    pub top: Vec<CommonValue>,
    /// Of numbers, dates and times. The bins are equally wide, and their counts are exact.
    pub histogram: Vec<Bin>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CommonValue {
    pub value: Value,
    pub count: u64,
}

/// The values from `from` up to, and not including, `to`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Bin {
    pub from: Value,
    pub to: Value,
    pub count: u64,
}

impl Profile {
    pub fn held_bytes(&self) -> usize {
        let bins = self.histogram.iter().flat_map(|bin| [&bin.from, &bin.to]);
        let values = self.top.iter().map(|common| &common.value).chain(bins).chain([&self.min, &self.max]);
        size_of::<Self>()
            + values.map(|value| size_of::<CommonValue>() + value.as_str().map_or(0, str::len)).sum::<usize>()
    }
}
