//! The sections of a format code, as in `[<=99999]00000;00000-0000`, and what each of them shows.

use crate::{NumberFormat, mask};

/// Excel's own limit on a format's length.
const MAX_CODE_LENGTH: usize = 255;

/// What stands between two semicolons.
#[derive(Default)]
pub struct Section {
    pub condition: Option<Condition>,
    pieces: Vec<Piece>,
    is_elapsed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Piece {
    /// Neither quoted, escaped nor in brackets, so it may have a meaning.
    Bare(char),
    Literal(char),
}

/// Which numbers a section is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Condition {
    below: bool,
    equal: bool,
    above: bool,
    bound: f64,
}

impl Condition {
    pub const NOT_NEGATIVE: Self = Self { below: false, equal: true, above: true, bound: 0.0 };
    pub const NEGATIVE: Self = Self { below: true, equal: false, above: false, bound: 0.0 };
    pub const ZERO: Self = Self { below: false, equal: true, above: false, bound: 0.0 };
    pub const ALWAYS: Self = Self { below: true, equal: true, above: true, bound: 0.0 };

    pub fn holds(self, number: f64) -> bool {
        (self.below && number < self.bound)
            || (self.equal && number == self.bound)
            || (self.above && number > self.bound)
    }

    /// From what stands in the brackets, such as `<=99999`.
    fn read(text: &str) -> Option<Self> {
        let bound = text.trim_start_matches(['<', '=', '>']);
        let signs = &text[..text.len() - bound.len()];
        let bound = bound.trim().parse().ok().filter(|_| !signs.is_empty())?;
        Some(Self { below: signs.contains('<'), equal: signs.contains('='), above: signs.contains('>'), bound })
    }
}

impl Section {
    /// The sections for numbers, of which there are at most three. One for text, with `@`, is left out.
    pub fn all_in(code: &str) -> Vec<Self> {
        let (mut sections, mut section) = (Vec::new(), Self::default());
        let mut rest = code.chars().take(MAX_CODE_LENGTH);
        while let Some(symbol) = rest.next() {
            match symbol {
                ';' => sections.push(std::mem::take(&mut section)),
                '"' => section.pieces.extend(rest.by_ref().take_while(|next| *next != '"').map(Piece::Literal)),
                '\\' => section.pieces.extend(rest.next().map(Piece::Literal)),
                // A space as wide as the next character, or a fill made of it.
                '_' | '*' => _ = rest.next(),
                '[' => section.add_brackets(&rest.by_ref().take_while(|next| *next != ']').collect::<String>()),
                _ => section.pieces.push(Piece::Bare(symbol)),
            }
        }
        sections.push(section);
        sections.truncate(3);
        sections.retain(|section| !section.pieces.contains(&Piece::Bare('@')) || section.moment().is_some());
        sections.iter_mut().for_each(Self::replace_general);
        sections
    }

    /// `None` if it shows nothing of the number, as `"-"` and an empty section do.
    pub fn format(&self) -> Option<NumberFormat> {
        let is_symbol = |piece: &Piece| matches!(piece, Piece::Bare('0' | '#' | '?' | 'A'..='Z' | 'a'..='z'));
        let number = || mask::pattern(&self.pieces).map_or(NumberFormat::Plain, NumberFormat::Padded);
        self.moment().or_else(|| self.pieces.iter().any(is_symbol).then(number))
    }

    fn add_brackets(&mut self, inside: &str) {
        let is_unit = |unit| !inside.is_empty() && inside.chars().all(|letter| in_latin(letter) == unit);
        self.is_elapsed |= ['h', 'm', 's'].into_iter().any(is_unit);
        self.condition = self.condition.or_else(|| Condition::read(inside));
        // `[$€-407]` is a currency and a locale, and `[$-407]` only a locale.
        if inside.strip_prefix('$').is_some_and(|rest| !rest.starts_with('-')) {
            self.pieces.push(Piece::Literal('¤'));
        }
    }

    /// `General` shows a whole number as `0` does.
    fn replace_general(&mut self) {
        const WORD: &str = "general";
        let is_letter =
            |(piece, letter): (&Piece, char)| matches!(piece, Piece::Bare(bare) if in_latin(*bare) == letter);
        if let Some(at) = self.pieces.windows(WORD.len()).position(|word| word.iter().zip(WORD.chars()).all(is_letter))
        {
            self.pieces.splice(at..at + WORD.len(), [Piece::Bare('0')]);
        }
    }

    /// The kind of date or time that it shows, if any.
    fn moment(&self) -> Option<NumberFormat> {
        if self.is_elapsed {
            return Some(NumberFormat::Duration);
        }
        let bare = |piece: &Piece| if let Piece::Bare(symbol) = piece { in_latin(*symbol) } else { ' ' };
        let symbols: String = self.pieces.iter().map(bare).collect();
        let symbols = symbols.replace("am/pm", " h ").replace("a/p", " h ");
        if self.has_digits_of_a_number(&symbols) {
            return None;
        }
        let is_latin = |letter: char| letter.is_alphabetic() && letter < 'ɐ';
        let letters: String = symbols.split(|letter| !is_latin(letter)).filter(|word| is_date_word(word)).collect();
        let has_time = letters.contains(['h', 's']);
        // `m` is minutes after hours or before seconds, and otherwise the month.
        let is_month = |(at, _)| {
            !letters[..at].trim_end_matches('m').ends_with('h')
                && !letters[at..].trim_start_matches('m').starts_with('s')
        };
        let has_month = letters.contains("mmm") || letters.match_indices('m').any(is_month);
        // `e` and `g` are the year and name of a Japanese or Taiwanese era, `b` a Buddhist year, and `aaa` a weekday.
        let has_calendar = has_month
            || letters.contains(['y', 'e'])
            || ["ddd", "gg", "bb", "aaa"].iter().any(|unit| letters.contains(unit));
        match (has_calendar, has_time) {
            (true, true) => Some(NumberFormat::DateTime),
            // A count of days before the clock, as in `d "days" h:mm`, is how many write a long time.
            (false, true) => Some(NumberFormat::Time),
            _ => (has_calendar || letters.contains('d')).then_some(NumberFormat::Date),
        }
    }

    /// Digits mean a number, whatever unquoted unit stands by them, as in `0.0 m` and `DM 0.00`. The exceptions are the
    /// fractions of `ss.000`, and the fixed clock of `yyyy-mm-dd 00:00`.
    fn has_digits_of_a_number(&self, symbols: &str) -> bool {
        let Some((before, _)) = symbols.split_once(['0', '#', '?']) else { return false };
        let has_colon = self.pieces.iter().any(|piece| matches!(piece, Piece::Bare(':') | Piece::Literal(':')));
        let follows_clock = (has_colon && before.contains(['h', 'm', 's', 'd']))
            || before.contains("yy")
            || before.contains("ss")
            || before == "s.";
        !follows_clock
    }
}

/// In lower case, with Thai Excel's letters for day, month, year, hour, minute and second as the usual ones.
fn in_latin(symbol: char) -> char {
    match symbol {
        'ว' => 'd',
        'ด' | 'น' => 'm',
        'ป' => 'y',
        'ช' => 'h',
        'ท' => 's',
        _ => symbol.to_ascii_lowercase(),
    }
}

/// Tells `ddThh` from the names that `General` has in other languages, such as `Standard` and `Yleinen`.
fn is_date_word(word: &str) -> bool {
    word.chars().all(|letter| "ymdhsegbatz".contains(letter))
        || ["yy", "mm", "dd", "hh", "ss"].iter().any(|unit| word.contains(unit))
}
