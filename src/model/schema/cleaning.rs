//! What a field puts in a cell's place: its `default`, and the value that a synonym stands for.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use serde_json::Value;

use super::constraint::scalar;
use super::{Field, FieldType};
use crate::value::Scalar;
use crate::value::text::quoted;

#[derive(Default)]
pub struct Cleaning {
    pub default: Option<Scalar<'static>>,
    /// What spellings stand for. Each is kept once, however many spellings it has.
    values: Vec<Scalar<'static>>,
    /// Indexes into `values`.
    synonyms: HashMap<String, usize>,
    /// The same in lower case, with the values themselves. `None` where several would share a spelling.
    in_any_case: HashMap<String, Option<usize>>,
}

impl Cleaning {
    /// With `ignores_case`, synonyms and a string's `enum` are also found in another case.
    pub fn new(field: &Field, ignores_case: bool) -> Result<Self, String> {
        let default = field.default.as_ref().map(|value| scalar(field, "default", value)).transpose()?;
        let mut cleaning = Self { default, ..Self::default() };
        for (value, spellings) in &field.synonyms {
            let index = cleaning.add(scalar(field, "synonyms", &Value::from(value.as_str()))?);
            for spelling in spellings.iter().chain([value]) {
                if *cleaning.synonyms.entry(spelling.trim().into()).or_insert(index) != index {
                    return Err(format!("`synonyms` has {} for two values; keep one", quoted(spelling)));
                }
                ignores_case.then(|| cleaning.add_in_any_case(spelling, index));
            }
        }
        let allowed = field.constraints.one_of.iter().flatten().filter_map(Value::as_str);
        for value in allowed.filter(|_| ignores_case && field.kind == FieldType::String) {
            if !cleaning.synonyms.contains_key(value) {
                let index = cleaning.add(Scalar::Text(value.to_owned().into()));
                cleaning.synonyms.insert(value.into(), index);
                cleaning.add_in_any_case(value, index);
            }
        }
        Ok(cleaning)
    }

    fn add(&mut self, value: Scalar<'static>) -> usize {
        self.values.push(value);
        self.values.len() - 1
    }

    fn add_in_any_case(&mut self, spelling: &str, index: usize) {
        match self.in_any_case.entry(spelling.trim().to_lowercase()) {
            Entry::Occupied(mut known) => drop(known.get_mut().take_if(|known| *known != index)),
            Entry::Vacant(place) => drop(place.insert(Some(index))),
        }
    }

    /// Whether every cell must be looked up.
    #[inline(always)]
    pub fn has_spellings(&self) -> bool {
        !self.values.is_empty()
    }

    /// The value that a cell stands for, and whether it took another case to find it.
    pub fn look_up(&self, text: &str) -> Option<(&Scalar<'static>, bool)> {
        let exact = self.synonyms.get(text.trim()).map(|index| (*index, false));
        let folded =
            || (!self.in_any_case.is_empty()).then(|| *self.in_any_case.get(&text.trim().to_lowercase())?).flatten();
        exact.or_else(|| Some((folded()?, true))).map(|(index, is_folded)| (&self.values[index], is_folded))
    }

    /// The most bytes that one cell can gain.
    pub fn longest(&self) -> usize {
        let bytes = |value: &Scalar<'_>| if let Scalar::Text(text) = value { text.len() } else { 0 };
        self.values.iter().chain(&self.default).map(bytes).max().unwrap_or(0)
    }
}
