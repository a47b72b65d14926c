//! The number format of each cell style, for the three Excel formats.

use std::collections::BTreeMap;

use rowgate_sheet::NumberFormat;

/// The number formats that a workbook defines and that its cell styles use, which may come in either order.
#[derive(Default)]
pub struct Styles {
    defined: BTreeMap<u32, NumberFormat>,
    used: Vec<u32>,
}

impl Styles {
    pub fn define(&mut self, id: u32, code: &str) {
        self.defined.insert(id, NumberFormat::from_code(code));
    }

    pub fn add_style(&mut self, format_id: u32) {
        self.used.push(format_id);
    }

    pub fn formats(&self) -> Vec<NumberFormat> {
        let format = |id: &u32| self.defined.get(id).cloned().unwrap_or_else(|| NumberFormat::built_in(*id));
        self.used.iter().map(format).collect()
    }
}
