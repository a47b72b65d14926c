//! A field's `pattern`.
//!
//! A few bytes of one can take gigabytes to compile, or an hour to match. So the gateway only measures a caller's
//! patterns, and the checker, which is jailed and can be killed, compiles and matches them.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::{Field, Schema};
use crate::model::problem::Problem;
use crate::value::text::{grouped, quoted};

const MOST_PATTERNS: usize = 200;
/// The longest pattern in common use, for the addresses of RFC 822, has about 6,500 bytes.
const MOST_BYTES: usize = 64 << 10;
const MOST_BYTES_TOGETHER: usize = 256 << 10;
/// A schema's patterns share this evenly once they are compiled, and none gets over a quarter of it.
const COMPILED_BYTES: usize = 32 << 20;
const CACHE_BYTES: usize = 512 * 1024;

/// Why a pattern cannot be used.
#[derive(Debug, Serialize, Deserialize)]
pub enum Flaw {
    TooLarge,
    /// With the last line of the compiler's complaint.
    Invalid(String),
}

impl Flaw {
    pub fn in_field(&self, field: &Field) -> Problem {
        let flaw = match self {
            Self::TooLarge => r"is too large; write [A-Za-z0-9_] for \w, or use `maxLength` for a count".into(),
            Self::Invalid(why) => format!("cannot be matched in linear time, or is not valid ({why})"),
        };
        super::unusable(&format!("in field {}, the `pattern` {flaw}", quoted(&field.name)))
    }
}

impl Schema {
    /// Each field that has one, in order. A pattern is known to the checker by its place here.
    pub fn patterns(&self) -> impl Iterator<Item = (&Field, &str)> {
        self.fields.iter().filter_map(|field| Some((field, field.constraints.pattern.as_deref()?)))
    }

    pub(super) fn measure_patterns(&self) -> Result<(), String> {
        const REMEDY: &str = "write a list of values as an `enum`";
        if let Some((field, _)) = self.patterns().find(|(_, pattern)| pattern.len() > MOST_BYTES) {
            let (name, most) = (quoted(&field.name), grouped(MOST_BYTES as u64));
            return Err(format!("in field {name}, the `pattern` has over {most} bytes; {REMEDY}"));
        }
        if self.patterns().count() > MOST_PATTERNS {
            return Err(format!("it has over {MOST_PATTERNS} patterns; remove some"));
        }
        if self.patterns().map(|(_, pattern)| pattern.len()).sum::<usize>() > MOST_BYTES_TOGETHER {
            return Err(format!(
                "its patterns have over {} bytes together; {REMEDY}",
                grouped(MOST_BYTES_TOGETHER as u64)
            ));
        }
        Ok(())
    }
}

/// Each then matches only a whole value. Fails with the index of the first that cannot be used.
pub fn compile_patterns(patterns: &[impl AsRef<str>]) -> Result<Vec<Regex>, (usize, Flaw)> {
    let share = COMPILED_BYTES / patterns.len().max(4);
    let build = |pattern: &str| RegexBuilder::new(pattern).size_limit(share).dfa_size_limit(CACHE_BYTES).build();
    let compile = |(index, pattern): (usize, &str)| {
        // Alone first, so that it cannot close the group that anchors it.
        let anchored = build(pattern).and_then(|_| build(&format!(r"\A(?:{pattern})\z")));
        anchored.map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => (index, Flaw::TooLarge),
            _ => (index, Flaw::Invalid(error.to_string().lines().last().unwrap_or_default().into())),
        })
    };
    patterns.iter().map(AsRef::as_ref).enumerate().map(compile).collect()
}
