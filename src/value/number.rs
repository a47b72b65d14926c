//! Numbers as people write them, read under both decimal marks.

use arrow_buffer::i256;

use super::marks::{DecimalMark, Thousands};

/// The digits of a decimal that fit in 128 bits, and in 256.
pub const NARROW_DECIMAL: u8 = 38;
pub const WIDE_DECIMAL: u8 = 76;

/// Up to here a double holds every integer.
pub const EXACT_IN_A_DOUBLE: u64 = 1 << 53;
/// A double gives back every number of the first many digits, and none needs more than the second to be told apart.
const DIGITS_ALWAYS_KEPT: usize = 15;
const DIGITS_IN_A_DOUBLE: usize = 17;

pub enum Scanned<'a> {
    Numeral(Numeral<'a>),
    /// Made of digits, and no quantity: `007`, `+15555550100`, `32E0134`.
    Code,
    Other,
}

/// What a text means with each decimal mark. At least one is there.
#[derive(Clone, Copy)]
pub struct Numeral<'a> {
    readings: [Option<Digits<'a>>; 2],
    /// The two readings are different numbers, as for `1,250`.
    pub differs: bool,
    /// A number only beside other floats, as `1e5` is.
    pub is_soft: bool,
}

impl<'a> Numeral<'a> {
    pub fn under(&self, mark: DecimalMark) -> Option<&Digits<'a>> {
        self.readings[mark as usize].as_ref()
    }

    /// With the sign that stood apart from its digits, and as a fraction if it was a percentage.
    #[must_use]
    pub fn adjusted(self, is_negative: bool, is_percentage: bool) -> Self {
        let hundredths = is_percentage.then_some(Exponent { value: -2, signed: true, padded: false });
        let adjust = |digits| Digits { negative: is_negative, exponent: hundredths, ..digits };
        Self { readings: self.readings.map(|digits| digits.map(adjust)), ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Digits<'a> {
    negative: bool,
    plus: bool,
    /// With any thousands marks.
    whole: &'a [u8],
    whole_digits: usize,
    fraction: Option<&'a [u8]>,
    exponent: Option<Exponent>,
    pub thousands: Option<Thousands>,
}

#[derive(Clone, Copy)]
struct Exponent {
    value: i32,
    signed: bool,
    padded: bool,
}

/// Reads a cell's text. `thousands` is the only such mark to accept, if the uploader gave one.
pub fn scan(text: &str, thousands: Option<Thousands>) -> Scanned<'_> {
    scan_unless(text, thousands, Digits::is_code)
}

/// Reads a cell that the uploader says is a number, so `007` is 7.
pub fn scan_as_number(text: &str, thousands: Option<Thousands>) -> Scanned<'_> {
    scan_unless(text, thousands, |digits| digits.exponent.is_some() && digits.is_beyond_a_double())
}

#[inline(always)]
fn scan_unless<'a>(text: &'a str, thousands: Option<Thousands>, is_code: fn(&Digits<'a>) -> bool) -> Scanned<'a> {
    let read = |mark| Digits::parse(text.as_bytes(), mark, thousands);
    let dot = read(b'.');
    let has_mark = |digits: &Digits<'_>| digits.fraction.is_some() || digits.thousands == Some(Thousands::Comma);
    let is_unmarked = dot.as_ref().is_some_and(|digits| !has_mark(digits));
    let parsed = [dot, if is_unmarked { dot } else { read(b',') }];
    let readings = parsed.map(|digits| digits.filter(|digits| !is_code(digits)));
    match readings.iter().flatten().next() {
        Some(first) => {
            let differs = !is_unmarked && readings.iter().all(Option::is_some);
            Scanned::Numeral(Numeral { readings, differs, is_soft: first.is_soft() })
        }
        None if parsed.iter().any(Option::is_some) => Scanned::Code,
        None => Scanned::Other,
    }
}

/// Reads the digits of an amount, which have no sign and no exponent. They may start with a decimal comma, as `,94` does.
pub fn scan_amount(text: &str, thousands: Option<Thousands>) -> Option<Numeral<'_>> {
    if let Some((fraction @ [_, ..], [])) = text.as_bytes().strip_prefix(b",").map(digit_run) {
        let digits = Digits { whole: &[], whole_digits: 0, fraction: Some(fraction), ..Digits::plain("0")? };
        return Some(Numeral { readings: [None, Some(digits)], differs: false, is_soft: false });
    }
    match scan(text, thousands) {
        Scanned::Numeral(numeral) if !numeral.is_soft && !text.contains(['e', 'E']) => Some(numeral),
        _ => None,
    }
}

/// Reads a number that the format itself says is one, in JSON's grammar.
pub fn scan_stated(text: &str) -> Scanned<'_> {
    match Digits::plain(text) {
        Some(digits) if digits.is_out_of_range() => Scanned::Code,
        Some(digits) => Scanned::Numeral(Numeral { readings: [Some(digits); 2], differs: false, is_soft: false }),
        None => Scanned::Other,
    }
}

/// Reads a number that the format says is exact. As an integer it may pass 64 bits.
pub fn scan_decimal(text: &str) -> Option<Numeral<'_>> {
    let digits = Digits::plain(text)?;
    digits.exponent.is_none().then_some(Numeral { readings: [Some(digits); 2], differs: false, is_soft: false })
}

impl<'a> Digits<'a> {
    fn parse(text: &'a [u8], decimal: u8, only: Option<Thousands>) -> Option<Self> {
        let (negative, plus, unsigned) = match text {
            [b'-', rest @ ..] | [0xE2, 0x88, 0x92, rest @ ..] => (true, false, rest),
            [b'+', rest @ ..] => (false, true, rest),
            _ => (false, false, text),
        };
        let (lead, mut rest) = digit_run(unsigned);
        let (mut whole_digits, mut thousands, mut last_group) = (lead.len(), None, 3);
        while let Some((mark, after)) = thousands_mark(rest).filter(|_| rest[0] != decimal) {
            let (group, after) = digit_run(after);
            let opens_well = (1..=3).contains(&lead.len()) && lead[0] != b'0';
            // Lakhs and crores go in twos before the last three: 12,34,567.
            let is_lakh = group.len() == 2 && mark == Thousands::Comma && lead.len() < 3;
            let is_allowed = only.or(thousands).is_none_or(|only| only == mark);
            if !(opens_well && is_allowed && (group.len() == 3 || is_lakh)) {
                return None;
            }
            (whole_digits, thousands, last_group, rest) = (whole_digits + group.len(), Some(mark), group.len(), after);
        }
        let whole = &unsigned[..unsigned.len() - rest.len()];
        let mut fraction = None;
        if let Some(after) = rest.strip_prefix(&[decimal]) {
            let (digits, after) = digit_run(after);
            (fraction, rest) = (Some(digits), after);
        }
        let exponent = match rest {
            [] => None,
            [b'e' | b'E', power @ ..] if thousands.is_none() => Some(Exponent::parse(power)?),
            _ => return None,
        };
        // `.5` is a number; `,5` is more likely the end of a list.
        let has_digits = whole_digits > 0 || (decimal == b'.' && fraction.is_some_and(|digits| !digits.is_empty()));
        (has_digits && last_group == 3).then_some(Self {
            negative,
            plus,
            whole,
            whole_digits,
            fraction,
            exponent,
            thousands,
        })
    }

    /// With a decimal point and no thousands mark.
    pub fn plain(text: &'a str) -> Option<Self> {
        Self::parse(text.as_bytes(), b'.', Some(Thousands::None))
    }

    /// Without the zeros that pad it on either side.
    #[must_use]
    pub fn trimmed(self) -> Self {
        let leading = self.whole.iter().take_while(|digit| **digit == b'0').count();
        let fraction = self
            .fraction
            .map(|digits| &digits[..digits.iter().rposition(|digit| *digit != b'0').map_or(0, |last| last + 1)]);
        Self { whole: &self.whole[leading..], whole_digits: self.whole_digits - leading, fraction, ..self }
    }

    /// Whether it would become zero or infinity.
    pub fn is_beyond_a_double(&self) -> bool {
        !self.to_f64().is_finite() || (self.to_f64() == 0.0 && self.significant() > 0)
    }

    pub fn is_integer(&self) -> bool {
        self.fraction.is_none() && self.exponent.is_none()
    }

    fn is_code(&self) -> bool {
        let padded = self.whole.len() > 1 && self.whole[0] == b'0';
        let like_a_part_number = self.has_bare_exponent() && self.exponent.is_some_and(|exponent| exponent.padded);
        padded || (self.plus && self.is_integer()) || like_a_part_number || self.is_out_of_range()
    }

    fn is_out_of_range(&self) -> bool {
        match self.exponent {
            _ if self.is_integer() => self.whole_digits > 18 && self.to_i64().is_none(),
            Some(_) => self.is_beyond_a_double(),
            None => self.whole_digits + self.scale() > usize::from(WIDE_DECIMAL),
        }
    }

    fn has_bare_exponent(&self) -> bool {
        self.fraction.is_none() && self.exponent.is_some_and(|exponent| !exponent.signed)
    }

    /// `1e5` may be a code, `5.` an ordinal, and `192.168.100.200` an address.
    fn is_soft(&self) -> bool {
        let octets = || self.whole.split(|byte| *byte == b'.');
        let is_address = self.thousands == Some(Thousands::Dot)
            && self.is_integer()
            && octets().count() == 4
            && octets().all(|octet| octet.len() < 3 || octet <= &b"255"[..]);
        self.has_bare_exponent()
            || is_address
            || (self.exponent.is_none() && self.fraction.is_some_and(<[u8]>::is_empty))
    }

    /// Whether a double would not hold what is written.
    ///
    /// ```text
    /// 0.30000000000000004      A program printed this double, and it reads back.
    /// 90071992.54740993        The nearest double ends in 94.
    /// ```
    pub fn outgrows_a_double(&self) -> bool {
        if self.whole_digits + self.fraction.unwrap_or_default().len() <= DIGITS_ALWAYS_KEPT {
            return false;
        }
        let significant = self.significant();
        let whole = || self.whole_digits().fold(0_u64, |sum, digit| sum * 10 + u64::from(digit));
        (self.exponent.is_none() && (significant > DIGITS_IN_A_DOUBLE || whole() > EXACT_IN_A_DOUBLE))
            || (significant > DIGITS_ALWAYS_KEPT && !self.reads_back(significant))
    }

    /// Whether its nearest double gives its `significant` digits back, when printed to as many or to the fewest.
    fn reads_back(&self, significant: usize) -> bool {
        let size = self.to_f64().abs();
        let is_same = |printed: String| {
            let digits = printed.bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit);
            digits.map(|digit| digit - b'0').eq(self.all_digits().skip_while(|digit| *digit == 0).take(significant))
        };
        is_same(format!("{size:e}")) || is_same(format!("{size:.*e}", significant - 1))
    }

    /// The digits from the first that is not zero, without the fraction's trailing zeros.
    fn significant(&self) -> usize {
        let trailing = self.fraction.unwrap_or_default().iter().rev().take_while(|digit| **digit == b'0').count();
        self.all_digits().skip_while(|digit| *digit == 0).count().saturating_sub(trailing)
    }

    /// The digits that a decimal needs after its point.
    pub fn scale(&self) -> usize {
        (self.fraction.unwrap_or_default().len() as i64 - self.power()).max(0) as usize
    }

    /// The digits that a decimal needs before its point.
    pub fn magnitude(&self) -> usize {
        (self.whole_digits as i64 - i64::from(self.whole == b"0") + self.power()).max(0) as usize
    }

    fn power(&self) -> i64 {
        self.exponent.map_or(0, |exponent| exponent.value.into())
    }

    fn whole_digits(&self) -> impl Iterator<Item = u8> {
        self.whole.iter().filter(|byte| byte.is_ascii_digit()).map(|digit| digit - b'0')
    }

    fn all_digits(&self) -> impl Iterator<Item = u8> {
        self.whole_digits().chain(self.fraction.unwrap_or_default().iter().map(|digit| digit - b'0'))
    }

    /// As [`Digits::plain`] reads it, without the zeros that pad its fraction.
    pub fn to_plain(self) -> String {
        let digit = |digit: u8| char::from(digit + b'0');
        let whole: String = self.whole_digits().map(digit).collect();
        let fraction = String::from_utf8_lossy(self.trimmed().fraction.unwrap_or_default());
        let (sign, point) = (if self.negative { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
        let power = self.exponent.map(|exponent| format!("e{}", exponent.value)).unwrap_or_default();
        format!("{sign}{whole:0>1}{point}{fraction}{power}")
    }

    pub fn to_i64(self) -> Option<i64> {
        // Counted downwards, since the negative range is one longer.
        let below = self.whole_digits().try_fold(0_i64, |sum, digit| sum.checked_mul(10)?.checked_sub(digit.into()))?;
        if self.negative { Some(below) } else { below.checked_neg() }.filter(|_| self.is_integer())
    }

    pub fn to_f64(self) -> f64 {
        let fraction = self.fraction.unwrap_or_default();
        let mut power = itoa::Buffer::new();
        let power = power.format(self.power() - fraction.len() as i64).as_bytes();
        let length = self.whole_digits + fraction.len() + 1 + power.len();
        let (mut short, mut long) = ([0; 64], Vec::new());
        let plain = short.get_mut(..length).unwrap_or_else(|| {
            long.resize(length, 0);
            &mut long
        });
        let bytes = self.all_digits().map(|digit| digit + b'0').chain([b'e']).chain(power.iter().copied());
        plain.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
        let size: f64 = fast_float2::parse(plain).expect("digits and an exponent are a float");
        if self.negative { -size } else { size }
    }

    /// The value times ten to the `scale`, if that is whole and has at most `precision` digits.
    pub fn unscaled(&self, precision: u8, scale: u8) -> Option<i256> {
        if self.scale() > scale.into() || self.magnitude() > (precision - scale).into() {
            return None;
        }
        let zeros = i64::from(scale) + self.power() - self.fraction.unwrap_or_default().len() as i64;
        let digits = self.all_digits().chain(std::iter::repeat_n(0, zeros as usize));
        let size = if precision <= NARROW_DECIMAL {
            i256::from_i128(digits.fold(0, |sum, digit| sum * 10 + i128::from(digit)))
        } else {
            digits.fold(i256::ZERO, |sum, digit| sum * i256::from_i128(10) + i256::from_i128(digit.into()))
        };
        Some(if self.negative { -size } else { size })
    }
}

impl Exponent {
    fn parse(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").or_else(|| text.strip_prefix(b"+"));
        let (digits @ [first, ..], []) = digit_run(unsigned.unwrap_or(text)) else { return None };
        let size = digits.iter().fold(0_i32, |sum, digit| (sum * 10 + i32::from(digit - b'0')).min(100_000_000));
        let value = if text[0] == b'-' { -size } else { size };
        Some(Self { value, signed: unsigned.is_some(), padded: *first == b'0' && digits.len() > 1 })
    }
}

/// The integer that a float is, if doubles hold every integer up to it.
#[inline(always)]
pub fn whole(float: f64) -> Option<i64> {
    let int = float as i64;
    (int as f64 == float && int.unsigned_abs() <= EXACT_IN_A_DOUBLE).then_some(int)
}

/// Zero has none, as in [`Digits::magnitude`].
pub fn digit_count(number: u64) -> usize {
    number.checked_ilog10().map_or(0, |log| log as usize + 1)
}

/// The digits at the start of `text`, and the rest.
pub fn digit_run(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn thousands_mark(text: &[u8]) -> Option<(Thousands, &[u8])> {
    match text {
        [b'.', rest @ ..] => Some((Thousands::Dot, rest)),
        [b',', rest @ ..] => Some((Thousands::Comma, rest)),
        // Also the no-break, thin and narrow no-break spaces, and the typographic apostrophe.
        [b' ', rest @ ..] | [0xC2, 0xA0, rest @ ..] | [0xE2, 0x80, 0x89 | 0xAF, rest @ ..] => {
            Some((Thousands::Space, rest))
        }
        [b'\'', rest @ ..] | [0xE2, 0x80, 0x99, rest @ ..] => Some((Thousands::Apostrophe, rest)),
        _ => None,
    }
}
