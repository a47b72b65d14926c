//! How the format has changed from release to release.

use rowgate_sdk::Result;
use rowgate_statistics::{Source, damaged};

#[derive(Clone, Copy)]
pub struct Release(pub u8);

/// The largest values that are not missing.
pub struct Largest {
    pub byte: i8,
    pub int: i16,
    pub long: i32,
}

impl Release {
    /// Whether each section stands between tags such as `<data>` and `</data>`.
    pub fn has_tags(self) -> bool {
        self.0 >= 117
    }

    /// Passes over tags that must come next, in a release that has them.
    pub fn tag(self, source: &mut Source, tags: &str) -> Result {
        if self.has_tags() && source.take(tags.len() as u64)? != tags.as_bytes() {
            return Err(damaged(format_args!("{tags} is not where it should be")));
        }
        Ok(())
    }

    /// Whether there is room for more than 32,767 variables.
    pub fn is_wide(self) -> bool {
        matches!(self.0, 119 | 121)
    }

    /// Of a variable's number, or a count of variables.
    pub fn variable_number_bytes(self) -> u64 {
        if self.is_wide() { 4 } else { 2 }
    }

    /// Of an observation's number, or a count of observations.
    pub fn observation_number_bytes(self) -> u64 {
        match self.0 {
            ..=102 => 2,
            103..=117 => 4,
            118.. => 8,
        }
    }

    /// Of the name of a variable or of a set of value labels.
    pub fn name_bytes(self) -> u64 {
        match self.0 {
            ..=109 => 9,
            110..=117 => 33,
            118.. => 129,
        }
    }

    pub fn format_bytes(self) -> u64 {
        match self.0 {
            ..=104 => 7,
            105..=113 => 12,
            114..=117 => 49,
            118.. => 57,
        }
    }

    /// Of a variable's label, and before release 117 of the file's.
    pub fn label_bytes(self) -> u64 {
        match self.0 {
            ..=107 => 32,
            108..=117 => 81,
            118.. => 321,
        }
    }

    /// Release 113 took 26 more values from each type, for `.a` to `.z`.
    pub fn largest(self) -> Largest {
        let reserved: i8 = if self.0 >= 113 { 27 } else { 1 };
        Largest { byte: i8::MAX - reserved, int: i16::MAX - i16::from(reserved), long: i32::MAX - i32::from(reserved) }
    }

    /// Up to release 105, 2^333 stands for a missing double.
    pub fn old_missing_double(self) -> Option<f64> {
        (self.0 <= 105).then_some(f64::from_bits((1023 + 333) << 52))
    }
}
