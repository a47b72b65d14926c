//! What `bareNumber: false` may take away from around a number: a unit, and nothing that changes the amount.

use crate::value::amount::{around_digits, is_currency};

/// Brackets and dashes are a ledger's minus, and the others say that the number is only a bound or a guess.
const QUALIFIERS: &str = "()-−–—‐‑‒－<>≤≥~≈±+";
/// Words after a number that multiply it or give its sign, in lower case.
const SCALES_AND_SIGNS: &str = "k b bn mn mil mill mio mln mld mrd md tn tsd thousand thousands million millions \
    billion billions trillion lakh lakhs crore crores 千 万 萬 億 亿 万元 万円 cr dr db credit debit";

/// Whether the number is negative, and its digits with their marks.
///
/// ```text
/// -$20.00    EUR 5    5 kg    12%    $5/month       are numbers with a unit.
/// $1.5M      45 CR    (5)     <5     TBD Q3         are not.
/// ```
pub fn without_unit(text: &str) -> Option<(bool, &str)> {
    let (before, digits, after) = around_digits(text)?;
    // A minus stands next to the digits or before a currency. In `A-5` it is a hyphen.
    let (is_negative, unit) = match (before.strip_prefix('-'), before.strip_suffix('-')) {
        (Some(unit), _) if unit.is_empty() || is_currency(unit.trim()) => (true, unit),
        (_, Some(unit)) => (true, unit),
        _ => (false, before.strip_prefix('+').unwrap_or(before)),
    };
    if [unit, after].iter().any(|side| side.contains(|c| QUALIFIERS.contains(c))) {
        return None;
    }
    let is_money = is_currency(unit.trim());
    let is_one_word = unit.ends_with([' ', ':', '\u{a0}', '#']) && !unit.trim().contains(' ');
    let is_prefix = unit.is_empty() || is_money || is_one_word;
    let word = after.trim_start().split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let is_listed = SCALES_AND_SIGNS.split(' ').any(|listed| listed == word.to_lowercase());
    // Without a currency, a small m is as likely metres.
    let is_million =
        matches!(word, "M" | "MM") || (matches!(word, "m" | "mm") && (is_money || after.contains(['€', '$'])));
    (is_prefix && !is_listed && !is_million).then_some((is_negative, digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_unit_is_taken_away() {
        for text in ["5", "+5", "$5", "EUR 5", "Rs.5", "5 kg", "5m", "5%", "$5/month", "$5 USD", "Price: 5", "5 €"] {
            assert_eq!(without_unit(text), Some((false, "5")), "{text}");
        }
        for text in ["-5", "-$5", "- $5", "$-5", "EUR -5", "-5 kg"] {
            assert_eq!(without_unit(text), Some((true, "5")), "{text}");
        }
        for text in
            ["$5M", "$5m", "5k", "5 Mio. €", "5 CR", "5Dr", "TBD Q5", "Q5", "A-5", "(5)", "5-", "<5", "5+", "-$-5"]
        {
            assert_eq!(without_unit(text), None, "{text}");
        }
    }
}
