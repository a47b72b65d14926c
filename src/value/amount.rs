//! Amounts as ledgers write them: a number with a currency or a percent sign, and a minus in one of several forms.

use std::collections::HashSet;
use std::sync::LazyLock;

use iso_currency::{Currency, IntoEnumIterator};

const MINUS_SIGNS: [char; 2] = ['-', '−'];
/// Everyday spellings that ISO 4217's table lacks.
const OTHER_SYMBOLS: [&str; 10] = ["Rs", "Fr", "lei", "TL", "руб", "грн", "元", "円", "￥", "＄"];
/// `US$` and `MOP$` say whose dollar it is.
const MOST_LETTERS_BEFORE_A_DOLLAR: usize = 3;

/// The parts of `-$1,200.50`, `1.234,50 €`, `(45.00)`, `45.00-` or `12%`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Amount<'a> {
    /// From its first digit or decimal mark to its last digit. It may yet be no number, as `1.2.3` is not.
    pub digits: &'a str,
    pub is_negative: bool,
    pub unit: Option<&'a str>,
}

impl<'a> Amount<'a> {
    /// `None` unless all that stands around the digits is one sign and one unit.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (before, digits, after) = around_digits(text)?;
        // An apostrophe keeps a spreadsheet from taking a minus for the start of a formula.
        let before = before.strip_prefix('\'').filter(|rest| rest.starts_with(['-', '+'])).unwrap_or(before);
        let is_ornament = |c: char| c.is_whitespace() || MINUS_SIGNS.contains(&c) || "+()".contains(c);
        let signs = || [before, after].map(|side| side.chars().filter(|c| is_ornament(*c) && !c.is_whitespace()));
        let is_negative = match signs().map(|mut side| [side.next(), side.next()]) {
            [[None | Some('+'), None], [None, None]] => false,
            [[Some('('), None], [Some(')'), None]] => true,
            [[Some(sign), None], [None, None]] | [[None, None], [Some(sign), None]] if MINUS_SIGNS.contains(&sign) => {
                true
            }
            _ => return None,
        };
        let unit = match [before, after].map(|side| side.trim_matches(is_ornament)) {
            ["", ""] => None,
            ["", "%"] | ["%", ""] => Some("%"),
            ["", unit] | [unit, ""] if is_currency(unit) => Some(unit),
            _ => return None,
        };
        Some(Self { digits, is_negative, unit })
    }
}

/// What stands before a text's digits, the digits with all that is between them, and what follows.
pub fn around_digits(text: &str) -> Option<(&str, &str, &str)> {
    let start = text.find(|c: char| c.is_ascii_digit())?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    // In `$.50` the mark is the number's; in `Rs.50` it is the unit's.
    let unit = text[..start].strip_suffix(['.', ',']).filter(|unit| !unit.ends_with(char::is_alphabetic));
    let start = unit.map_or(start, str::len);
    Some((&text[..start], &text[start..end], &text[end..]))
}

/// A code such as `EUR`, or a symbol such as `€`, `kr.` or `US$`. One letter, as for the rand, is too often something else.
pub fn is_currency(unit: &str) -> bool {
    static SYMBOLS: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let listed = Currency::iter().map(|currency| currency.symbol().symbol.trim_end_matches('.').to_owned());
        listed.filter(|symbol| symbol.len() > 1).chain(OTHER_SYMBOLS.map(String::from)).collect()
    });
    let is_country = |start: &str| {
        start.len() <= MOST_LETTERS_BEFORE_A_DOLLAR && start.bytes().all(|byte| byte.is_ascii_uppercase())
    };
    unit.strip_suffix('$').is_some_and(is_country)
        || Currency::from_code(unit).is_some()
        || SYMBOLS.contains(unit.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_has_one_sign_and_one_unit() {
        let parts = |text| Amount::parse(text).map(|amount| (amount.is_negative, amount.digits, amount.unit));
        for text in ["-$20", "- $20", "$-20", "($20)", "$(20)", "$20-", "−20 $", "'-$20"] {
            assert_eq!(parts(text), Some((true, "20", Some("$"))), "{text}");
        }
        assert_eq!(parts("1.234,50\u{a0}€"), Some((false, "1.234,50", Some("€"))));
        assert_eq!(parts("Rs.50"), Some((false, "50", Some("Rs."))));
        assert_eq!(parts("US$.50"), Some((false, ".50", Some("US$"))));
        assert_eq!(parts("+12 %"), Some((false, "12", Some("%"))));
        for text in ["$1.5M", "45.00 CR", "Q3", "--5", "-(5)", "(5", "5+", "$5 USD", "$", "'5", "R 5", "<5"] {
            assert_eq!(parts(text), None, "{text}");
        }
    }
}
