//! The number format of each style.

use std::collections::BTreeMap;

use rowgate_sdk::Result;
use rowgate_sheet::{Epoch, NumberFormat};
use rowgate_xml::Reader;

#[derive(Default)]
pub struct Styles {
    formats: BTreeMap<String, NumberFormat>,
    pub epoch: Epoch,
}

impl Styles {
    pub fn read(&mut self, xml: &mut Reader) -> Result {
        let styles = xml.element();
        while xml.next_child_named(styles, "Style")? {
            let [id, parent] = xml.attributes(["ID", "Parent"])?;
            let id = id.unwrap_or_default().into_owned();
            let mut format = parent.and_then(|parent| self.get(&parent)).cloned().unwrap_or_default();
            let style = xml.element();
            while xml.next_child_named(style, "NumberFormat")? {
                let [code] = xml.attributes(["Format"])?;
                format = named_or_coded(&code.unwrap_or_default());
            }
            self.formats.insert(id, format);
        }
        Ok(())
    }

    pub fn get(&self, id: &str) -> Option<&NumberFormat> {
        self.formats.get(id)
    }
}

fn named_or_coded(format: &str) -> NumberFormat {
    match format {
        "General Date" => NumberFormat::DateTime,
        "Short Date" | "Medium Date" | "Long Date" => NumberFormat::Date,
        "Short Time" | "Medium Time" | "Long Time" => NumberFormat::Time,
        "General Number" | "Currency" | "Euro Currency" | "Fixed" | "Standard" | "Percent" | "Scientific"
        | "Yes/No" | "True/False" | "On/Off" => NumberFormat::Plain,
        code => NumberFormat::from_code(code),
    }
}
