//! Numbers with more places than their field: `round`, and the noise of a workbook's binary arithmetic.

use arrow_buffer::i256;

use crate::value::number::{Digits, WIDE_DECIMAL};

/// Nobody types so many digits, and a sum of doubles easily has them.
const NOISY_DIGITS: usize = 14;
/// Noise is at most this much of the last place that is kept, or about four units in a double's own last place.
const SHARE_OF_A_PLACE: f64 = 1e-7;
const SHARE_OF_THE_VALUE: f64 = 1e-15;

/// Half away from zero, times ten to the `scale`. `None` if the result has more than `precision` digits.
pub fn rounded(digits: Digits<'_>, precision: u8, scale: u8) -> Option<i256> {
    let power = |places: u8| i256::from_i128(10).wrapping_pow(places.into());
    // Such a number may have more places than any decimal.
    if digits.to_f64().abs() < 0.1_f64.powi(i32::from(scale) + 1) {
        return Some(i256::ZERO);
    }
    let places = u8::try_from(digits.scale()).ok().filter(|places| (scale..=WIDE_DECIMAL).contains(places))?;
    let (exact, step) = (digits.unscaled(WIDE_DECIMAL, places)?, power(places - scale));
    let size = (exact.wrapping_abs() + step / i256::from_i128(2)) / step;
    (size < power(precision)).then(|| size * exact.signum())
}

/// The number with so many `places` that a formula meant, where only noise keeps its result from being that.
///
/// ```text
/// 434.9999999999999      0.09999999999999432      0.000000001      0.3333333333333333
/// 435.00                 0.10                     typed so         no noise
/// ```
pub fn without_noise(float: f64, places: u8) -> Option<String> {
    let digits = format!("{float:e}").bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit).count();
    let meant = format!("{float:.*}", usize::from(places));
    let most = (SHARE_OF_A_PLACE * 0.1_f64.powi(places.into())).max(SHARE_OF_THE_VALUE * float.abs());
    (digits >= NOISY_DIGITS && (meant.parse::<f64>().ok()? - float).abs() <= most).then_some(meant)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_goes_away_from_zero() {
        let cents = |text| rounded(Digits::plain(text).unwrap(), 4, 2).and_then(|cents| cents.to_i128());
        let texts = ["1.005", "-1.005", "1.00499999", "0.005", "1e-300", "12345e-4", "99.995"];
        assert_eq!(texts.map(cents), [Some(101), Some(-101), Some(100), Some(1), Some(0), Some(123), None]);
    }

    #[test]
    fn only_noise_is_taken_away() {
        assert_eq!(without_noise(4.35 * 100.0, 0).as_deref(), Some("435"));
        assert_eq!(without_noise(100.1 - 100.0, 2).as_deref(), Some("0.10"));
        for float in [1e-9, 1.0 / 3.0, 1.005, 9_234_567_890_123.41] {
            assert_eq!(without_noise(float, 1), None, "{float}");
        }
    }
}
