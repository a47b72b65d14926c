//! The conventions that differ between locales: the marks in a number, and the order of a date.

use serde::{Deserialize, Serialize};

/// How numbers and dates are written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub decimal: Option<DecimalMark>,
    pub thousands: Option<Thousands>,
    pub date_order: Option<DateOrder>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    #[serde(rename = ".", alias = "dot")]
    Dot,
    #[serde(rename = ",", alias = "comma")]
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Thousands {
    #[serde(rename = "none")]
    None,
    #[serde(rename = ".", alias = "dot")]
    Dot,
    #[serde(rename = ",", alias = "comma")]
    Comma,
    #[serde(rename = " ", alias = "space", alias = "\u{a0}", alias = "\u{202f}")]
    Space,
    #[serde(rename = "'", alias = "apostrophe", alias = "’")]
    Apostrophe,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

impl DecimalMark {
    pub const ALL: [Self; 2] = [Self::Dot, Self::Comma];

    pub fn other(self) -> Self {
        if self == Self::Dot { Self::Comma } else { Self::Dot }
    }

    pub fn byte(self) -> u8 {
        if self == Self::Dot { b'.' } else { b',' }
    }

    /// The same character in its other role.
    pub fn as_thousands(self) -> Thousands {
        if self == Self::Dot { Thousands::Dot } else { Thousands::Comma }
    }
}

impl DateOrder {
    pub const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];
}
