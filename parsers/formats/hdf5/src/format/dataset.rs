//! What a dataset's header says of its shape and its storage.

use std::rc::Rc;

use rowgate_sdk::{Error, Result};

use super::datatype::Datatype;
use super::fields::Fields;
use super::file::File;
use super::filters::{self, Filter};
use super::object::{CommittedTypes, Object, message};
use crate::{damaged, unsupported};

pub const UNLIMITED: u64 = u64::MAX;
const FILL_NEVER: u64 = 1;

pub struct Dataset {
    pub shape: Shape,
    pub datatype: Rc<Datatype>,
    pub layout: Layout,
    pub filters: Vec<Filter>,
    /// What an element that was never written holds: zeros if this is empty. `None` if the file leaves it undefined.
    pub fill: Option<Vec<u8>>,
}

pub struct Shape {
    /// A scalar has none. A null dataspace is given one, of length 0.
    pub dimensions: Vec<u64>,
    /// How far each may grow.
    pub maxima: Vec<u64>,
}

pub enum Layout {
    Compact(Vec<u8>),
    /// It has no address until it is written to, and the oldest versions state no size.
    Contiguous {
        address: Option<u64>,
        size: Option<u64>,
    },
    Chunked(Chunking),
    External,
    Virtual,
}

pub struct Chunking {
    /// A chunk's dimensions, and then the size of an element.
    pub dimensions: Vec<u64>,
    pub index: Index,
    pub address: Option<u64>,
    /// Whether a chunk that overhangs the dataset goes through the filters too.
    pub filters_edges: bool,
}

pub enum Index {
    BTreeV1,
    /// With the chunk's size and filter mask, if it is filtered.
    Single(Option<(u64, u64)>),
    Implicit,
    FixedArray,
    ExtensibleArray,
    BTreeV2,
}

impl Dataset {
    pub fn read(file: &File, object: &Object, types: &mut CommittedTypes) -> Result<Self> {
        let layout = layout(file.fields(object.required(message::LAYOUT)?))?;
        let filters = object.first(message::FILTERS)?.map(|body| filters::parse(file.fields(body)));
        Ok(Self {
            shape: Shape::parse(file.fields(object.required(message::DATASPACE)?))?,
            datatype: object.datatype(file, types)?,
            layout: if object.has(message::EXTERNAL_FILES) { Layout::External } else { layout },
            filters: filters.transpose()?.unwrap_or_default(),
            fill: fill(file, object)?,
        })
    }

    pub fn rank(&self) -> usize {
        self.shape.dimensions.len()
    }

    /// Its rows, and the elements in each, if it has up to two dimensions.
    pub fn extent(&self) -> [u64; 2] {
        grid(&self.shape.dimensions)
    }

    pub fn row_bytes(&self) -> u64 {
        self.extent()[1].saturating_mul(self.datatype.size as u64)
    }
}

/// Up to two dimensions as rows and columns.
pub fn grid(dimensions: &[u64]) -> [u64; 2] {
    [0, 1].map(|axis| dimensions.get(axis).copied().unwrap_or(1))
}

impl Shape {
    pub fn parse(mut fields: Fields<'_>) -> Result<Self> {
        let (version, rank, flags, kind) = (fields.uint(1)?, fields.uint(1)?, fields.uint(1)?, fields.uint(1)?);
        match (version, kind) {
            (1, _) => fields.skip(4)?,
            (2, 0 | 1) => {}
            (2, 2) => return Ok(Self { dimensions: vec![0], maxima: vec![0] }),
            _ => return Err(impossible_shape()),
        }
        let all_ones = u64::MAX >> (64 - 8 * fields.widths.length);
        let mut lengths = || -> Result<Vec<u64>> {
            (0..rank)
                .map(|_| fields.length().map(|length| if length == all_ones { UNLIMITED } else { length }))
                .collect()
        };
        let dimensions = lengths()?;
        let maxima = if flags & 1 != 0 { lengths()? } else { dimensions.clone() };
        if dimensions.iter().zip(&maxima).any(|(length, most)| length > most) {
            return Err(impossible_shape());
        }
        Ok(Self { dimensions, maxima })
    }

    pub fn count(&self) -> u64 {
        self.dimensions.iter().copied().fold(1, u64::saturating_mul)
    }
}

fn layout(mut fields: Fields<'_>) -> Result<Layout> {
    let version = fields.uint(1)?;
    match version {
        1 | 2 => return old_layout(fields),
        3..=5 => {}
        _ => return Err(unsupported("a dataset layout of an unknown version")),
    }
    Ok(match fields.uint(1)? {
        0 => {
            let size = fields.uint(2)?;
            Layout::Compact(fields.take(size)?.into())
        }
        1 => Layout::Contiguous { address: fields.optional_address()?, size: Some(fields.length()?) },
        2 if version == 3 => {
            let (count, address) = (fields.uint(1)?, fields.optional_address()?);
            let dimensions = numbers(&mut fields, count, 4)?;
            Layout::Chunked(Chunking { dimensions, index: Index::BTreeV1, address, filters_edges: true })
        }
        2 => Layout::Chunked(chunking(fields)?),
        3 => Layout::Virtual,
        _ => return Err(unknown_layout()),
    })
}

/// As HDF5 wrote it before 1.6.3.
fn old_layout(mut fields: Fields<'_>) -> Result<Layout> {
    let (count, class) = (fields.uint(1)?, fields.uint(1)?);
    fields.skip(5)?;
    let address = if class == 0 { None } else { fields.optional_address()? };
    let dimensions = numbers(&mut fields, count, 4)?;
    Ok(match class {
        0 => {
            let size = fields.uint(4)?;
            Layout::Compact(fields.take(size)?.into())
        }
        1 => Layout::Contiguous { address, size: None },
        2 => Layout::Chunked(Chunking { dimensions, index: Index::BTreeV1, address, filters_edges: true }),
        _ => return Err(unknown_layout()),
    })
}

fn chunking(mut fields: Fields<'_>) -> Result<Chunking> {
    let (flags, count, width) = (fields.uint(1)?, fields.uint(1)?, fields.uint(1)?);
    let dimensions = numbers(&mut fields, count, width)?;
    // An index's own header repeats its parameters.
    let (index, parameter_bytes) = match fields.uint(1)? {
        1 if flags & 2 != 0 => (Index::Single(Some((fields.length()?, fields.uint(4)?))), 0),
        1 => (Index::Single(None), 0),
        2 => (Index::Implicit, 0),
        3 => (Index::FixedArray, 1),
        4 => (Index::ExtensibleArray, 5),
        5 => (Index::BTreeV2, 6),
        _ => return Err(unknown_layout()),
    };
    fields.skip(parameter_bytes)?;
    Ok(Chunking { dimensions, index, address: fields.optional_address()?, filters_edges: flags & 1 == 0 })
}

fn fill(file: &File, object: &Object) -> Result<Option<Vec<u8>>> {
    let (mut fields, is_undefined, has_value);
    if let Some(body) = object.first(message::FILL_VALUE)? {
        fields = file.fields(body);
        (is_undefined, has_value) = match (fields.uint(1)?, fields.uint(1)?) {
            (1 | 2, _) => (fields.uint(1)? == FILL_NEVER, fields.uint(1)? != 0),
            (3, flags) => (flags >> 2 & 3 == FILL_NEVER || flags & 0x10 != 0, flags & 0x20 != 0),
            _ => return Err(damaged("a fill value is of no known version")),
        };
    } else {
        let body = object.first(message::OLD_FILL_VALUE)?;
        (fields, is_undefined, has_value) = (file.fields(body.unwrap_or_default()), false, body.is_some());
    }
    let size = if has_value { fields.uint(4)? } else { 0 };
    Ok(if is_undefined { None } else { Some(fields.take(size)?.into()) })
}

fn numbers(fields: &mut Fields<'_>, count: u64, width: u64) -> Result<Vec<u64>> {
    (0..count).map(|_| fields.uint(width)).collect()
}

fn impossible_shape() -> Error {
    damaged("a dataset's shape is impossible")
}

fn unknown_layout() -> Error {
    damaged("a dataset's layout is of no known kind")
}
