//! Escaping text for a JSON string, sixteen bytes at a time.

use wide::u8x16;

use crate::value::format::ByteSink;

const LANE: usize = 16;

pub fn has_escapes(text: &[u8]) -> bool {
    let (lanes, rest) = text.as_chunks();
    lanes.iter().any(|lane| marks(lane) != 0) || marks(&padded(rest)) != 0
}

/// The room that [`escape`] may need.
pub fn most_bytes(text: &[u8]) -> usize {
    text.len() * 6 + LANE
}

#[inline(always)]
pub fn escape(out: &mut impl ByteSink, mut text: &[u8]) {
    while !text.is_empty() {
        let lane = text.first_chunk().copied().unwrap_or_else(|| padded(text));
        let marks = marks(&lane);
        if marks == 0 {
            let length = text.len().min(LANE);
            out.put_prefix(&lane, length);
            text = &text[length..];
            continue;
        }
        let plain = marks.trailing_zeros() as usize;
        out.put_prefix(&lane, plain);
        match text[plain] {
            byte @ (b'"' | b'\\') => out.put(&[b'\\', byte]),
            b'\n' => out.put(b"\\n"),
            b'\r' => out.put(b"\\r"),
            b'\t' => out.put(b"\\t"),
            byte => out.put(&[b'\\', b'u', b'0', b'0', b'0' + byte / 16, b"0123456789abcdef"[usize::from(byte % 16)]]),
        }
        text = &text[plain + 1..];
    }
}

/// A bit for each byte that must be escaped.
#[inline(always)]
fn marks(lane: &[u8; LANE]) -> u32 {
    let lane = u8x16::from_array(*lane);
    let is_control = lane.min(u8x16::splat(0x1F)).simd_eq(lane);
    (is_control | lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
}

#[inline(always)]
fn padded(rest: &[u8]) -> [u8; LANE] {
    let mut lane = [b' '; LANE];
    lane[..rest.len()].copy_from_slice(rest);
    lane
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn serde_json_reads_any_string_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String =
                (0..rng.usize(..60)).map(|_| if rng.u8(..9) == 0 { rng.char('\0'..'\u{100}') } else { 'a' }).collect();
            let mut json = vec![b'"'];
            escape(&mut json, text.as_bytes());
            json.push(b'"');
            assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
            assert_eq!(has_escapes(text.as_bytes()), json.len() > text.len() + 2);
        }
    }
}
