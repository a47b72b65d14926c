//! The number format that a spreadsheet's export gives a cell.

use std::collections::BTreeMap;
use std::rc::Rc;

use rowgate_sheet::NumberFormat;

/// A sheet has few formats and repeats them in every cell. Any further ones are parsed each time.
const MAX_REMEMBERED: usize = 1024;

#[derive(Default)]
pub struct Format {
    pub kind: NumberFormat,
    /// `@`: the cell is text, whatever it looks like.
    pub is_text: bool,
    /// It shows thousands or millions, as `#,##0,` does.
    pub is_scaled: bool,
    /// For a date in figures, such as `dd/mm/yyyy`: the places of the year, the month and the day.
    pub date_places: Option<[usize; 3]>,
}

#[derive(Default)]
pub struct Formats(BTreeMap<String, Rc<Format>>);

impl Formats {
    pub fn get(&mut self, code: &str) -> Rc<Format> {
        if let Some(known) = self.0.get(code) {
            return known.clone();
        }
        let format = Rc::new(Format::new(code));
        if self.0.len() < MAX_REMEMBERED {
            self.0.insert(code.into(), format.clone());
        }
        format
    }
}

impl Format {
    fn new(code: &str) -> Self {
        let code = code.trim();
        let kind = match code {
            "General Date" => NumberFormat::DateTime,
            "Short Date" | "Medium Date" | "Long Date" => NumberFormat::Date,
            "Short Time" | "Medium Time" | "Long Time" => NumberFormat::Time,
            "General" | "General Number" | "Currency" | "Euro Currency" | "Fixed" | "Standard" | "Percent"
            | "Scientific" | "Yes/No" | "True/False" | "On/Off" | "BOOLEAN" => NumberFormat::Plain,
            code => NumberFormat::from_code(code),
        };
        let section = code.split(';').next().unwrap_or_default();
        let is_scaled = section.rsplit_once(['0', '#']).is_some_and(|(_, after)| after.starts_with(','));
        Self { kind, is_text: code == "@", is_scaled, date_places: date_places(section) }
    }

    /// Whether it says no more than having no format does.
    pub fn is_plain(&self) -> bool {
        self.kind == NumberFormat::Plain && !self.is_text && !self.is_scaled
    }

    pub fn is_moment(&self) -> bool {
        matches!(self.kind, NumberFormat::Date | NumberFormat::Time | NumberFormat::DateTime | NumberFormat::Duration)
    }
}

fn date_places(section: &str) -> Option<[usize; 3]> {
    let section = section.to_ascii_lowercase().replace('\\', "");
    let parts: Vec<_> = section.splitn(4, ['/', '-', '.']).collect();
    let place = |spellings: [&str; 2]| parts.iter().position(|part| spellings.contains(part));
    if parts.len() != 3 {
        return None;
    }
    Some([place(["yy", "yyyy"])?, place(["m", "mm"])?, place(["d", "dd"])?])
}
