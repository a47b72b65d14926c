//! What a form's controls hold, where that is not simply their text.

use rowgate_sdk::Result;
use rowgate_xml::Reader;

use super::{is_on, number, value};

#[derive(Clone, Default)]
pub enum Control {
    #[default]
    Text,
    /// It has not been filled in, and shows "Click here" or the like.
    Prompt,
    Checkbox(bool),
    Chosen(String),
}

impl Control {
    /// Reads a content control's `sdtPr`.
    pub fn of_content(xml: &mut Reader) -> Result<Self> {
        let (properties, mut control) = (xml.element(), Self::Text);
        while xml.next_child(properties)? {
            match xml.name() {
                "checkbox" => {
                    return Ok(Self::Checkbox(xml.next_child_named(xml.element(), "checked")? && is_on(xml)?));
                }
                "showingPlcHdr" if is_on(xml)? => control = Self::Prompt,
                _ => {}
            }
        }
        Ok(control)
    }

    /// Reads the `fldChar` that begins a field. In an older form, a checkbox or a list has its value only there.
    pub fn of_field(xml: &mut Reader) -> Result<Self> {
        let (field, mut is_checkbox, mut choices) = (xml.element(), false, Vec::new());
        let (mut default, mut set) = (None, None);
        while xml.next_descendant(field)? {
            let state = |xml: &Reader| if is_checkbox { is_on(xml).map(|on| Some(on.into())) } else { number(xml) };
            match xml.name() {
                "checkBox" => is_checkbox = true,
                "default" => default = state(xml)?,
                "checked" | "result" => set = state(xml)?,
                "listEntry" => choices.push(value(xml)?),
                _ => {}
            }
        }
        let state = set.or(default).unwrap_or(0);
        if is_checkbox {
            return Ok(Self::Checkbox(state == 1));
        }
        Ok(choices.into_iter().nth(state as usize).map_or(Self::Text, Self::Chosen))
    }
}
