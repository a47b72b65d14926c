//! Fonts that draw other signs in the place of letters: `mg` with its `m` in Symbol is a microgram.

/// Symbol's signs for the letters A to Z, and then a to z.
const GREEK: &str = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ";

#[derive(Clone, Copy, PartialEq)]
pub enum Font {
    Ordinary,
    Symbol,
    Wingdings,
    Wingdings2,
    OtherPictures,
}

impl Font {
    pub fn named(name: &str) -> Self {
        match name {
            "Symbol" => Self::Symbol,
            "Wingdings" => Self::Wingdings,
            "Wingdings 2" => Self::Wingdings2,
            "Wingdings 3" | "Webdings" => Self::OtherPictures,
            _ => Self::Ordinary,
        }
    }

    /// What the font draws for a character, if it is among the signs that are usual in tables.
    pub fn sign(self, stored: char) -> Option<char> {
        let code = match u32::from(stored) {
            // Word moves these fonts' codes to the private use area.
            code @ (0x20..=0xFF | 0xF020..=0xF0FF) => code as u8,
            _ => return Some(stored),
        };
        Some(match (self, code) {
            (Self::Ordinary, _) => return (stored <= '\u{ff}').then_some(stored),
            (_, b' ') => ' ',
            (Self::Symbol, b'A'..=b'Z') => GREEK.chars().nth(usize::from(code - b'A'))?,
            (Self::Symbol, b'a'..=b'z') => GREEK.chars().nth(usize::from(code - b'a') + 26)?,
            (Self::Symbol, b'!' | b'#' | b'%' | b'&' | b'('..=b'?' | b'[' | b']' | b'_' | b'{'..=b'}') => code.into(),
            (Self::Symbol, 0xA2) => '′',
            (Self::Symbol, 0xA3) => '≤',
            (Self::Symbol, 0xA5) => '∞',
            (Self::Symbol, 0xAE) => '→',
            (Self::Symbol, 0xB0) => '°',
            (Self::Symbol, 0xB1) => '±',
            (Self::Symbol, 0xB3) => '≥',
            (Self::Symbol, 0xB4) => '×',
            (Self::Symbol, 0xB7) => '•',
            (Self::Symbol, 0xB9) => '≠',
            (Self::Symbol, 0xBB) => '≈',
            (Self::Symbol, 0xD6) => '√',
            (Self::Wingdings, 0x6F | 0xA8) | (Self::Wingdings2, 0xA3) => '☐',
            (Self::Wingdings, 0xFB) | (Self::Wingdings2, 0x4F) => '✗',
            (Self::Wingdings, 0xFC) | (Self::Wingdings2, 0x50) => '✓',
            (Self::Wingdings, 0x78 | 0xFD) | (Self::Wingdings2, 0x53 | 0x54) => '☒',
            (Self::Wingdings, 0xFE) | (Self::Wingdings2, 0x52) => '☑',
            _ => return None,
        })
    }
}
