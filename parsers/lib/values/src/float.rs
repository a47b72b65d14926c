//! Narrow floats as the doubles that their authors meant.

use std::sync::OnceLock;

use half::f16;

/// The double nearest to the shortest decimal text, so that 1.1 does not become 1.100000023841858.
pub fn widen_single(value: f32) -> f64 {
    if !value.is_finite() || (value.abs() < 1e7 && value.trunc() == value) {
        return value.into();
    }
    zmij::Buffer::new().format_finite(value).parse().unwrap_or(value.into())
}

/// As [`widen_single`]. The search is slow and there are few halves, so each is kept.
pub fn widen_half(bits: u16) -> f64 {
    static KNOWN: OnceLock<Vec<OnceLock<f64>>> = OnceLock::new();
    *KNOWN.get_or_init(|| vec![OnceLock::new(); 1 << 16])[usize::from(bits)].get_or_init(|| {
        let exact = f16::from_bits(bits).to_f64();
        // Whole numbers stay exact: 65504 is as short as 65500.
        if exact.fract() == 0.0 {
            return exact;
        }
        let mut candidates = (0..5).map(|places| format!("{exact:.places$e}"));
        let reads_back = |value: &f64| f16::from_f64(*value).to_bits() == bits;
        candidates.find_map(|text| text.parse().ok().filter(reads_back)).unwrap_or(exact)
    })
}
