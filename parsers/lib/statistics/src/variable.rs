//! A column, and what its numbers stand for.

use std::collections::BTreeMap;
use std::rc::Rc;

use rowgate_sdk::{Cell, ColumnType};

pub struct Variable {
    pub name: String,
    pub label: String,
    pub declared: ColumnType,
    /// For numbers that stand for dates or times.
    pub convert: Option<Convert>,
    pub labels: Option<Rc<Labels>>,
}

/// Gives `None` for a number that cannot be what its format says. The string is empty, and is room for a cell's text.
pub type Convert = for<'s> fn(f64, &'s mut String) -> Option<Cell<'s>>;

/// Value labels, which many variables may share.
pub type Labels = BTreeMap<Code, String>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    /// A float's bits, changed so that they sort as the numbers do.
    Number(i64),
    Text(String),
}

impl Code {
    pub fn number(value: f64) -> Self {
        // Adding zero turns -0 into 0.
        Self::Number(sortable((value + 0.0).to_bits().cast_signed()))
    }
}

/// It is its own inverse.
fn sortable(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

impl Variable {
    /// A code as its cell would be written, with no `.0` after a whole number.
    pub(crate) fn spell(&self, code: &Code) -> String {
        const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;
        let value = match code {
            Code::Text(text) => return text.clone(),
            Code::Number(bits) => f64::from_bits(sortable(*bits).cast_unsigned()),
        };
        let (mut scratch, mut json) = (String::new(), String::new());
        let cell = match self.convert.and_then(|convert| convert(value, &mut scratch)) {
            Some(cell) => cell,
            None if value.trunc() == value && value.abs() <= EXACT_INTEGERS => Cell::Int(value as i64),
            None => Cell::Float(value),
        };
        rowgate_values::json::push(&mut json, cell);
        json.trim_matches('"').into()
    }
}
