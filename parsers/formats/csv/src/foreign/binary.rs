//! Files that are not text.

use memchr::memmem;
use rowgate_sdk::{Error, Input, Options, Result};

/// A text may have this many control characters, or one in this many bytes if that is more.
const MAX_CONTROLS: usize = 2;
const BYTES_PER_CONTROL: usize = 50;

/// Refuses the kinds that have so much text in them that [`is_binary`] would pass them. Other parsers read these, so
/// they come here only if `format` insists on text, or if they are too damaged to be recognised.
pub fn refuse_binary(input: &Input, head: &[u8]) -> Result {
    let has = |text: &[u8]| memmem::find(head, text).is_some();
    let tail = || input.bytes_at(input.size().saturating_sub(4), 3);
    let what = match head {
        [b'O', b'R', b'C', ..] if tail() == b"ORC" && head.iter().any(|byte| *byte < b'\t') => "an ORC file",
        [b'O', b'b', b'j', 1, ..] if has(b"avro.") => "an Avro file",
        [b'$', b'F', b'L', b'2' | b'3', ..] if has(b"@(#)") => "an SPSS file",
        [b'<', b's', ..] if head.starts_with(b"<stata_dta>") && has(b"<release>") => "a Stata file",
        [102..=115, 1 | 2, 1, 0, ..] if head[4..].contains(&0) => "a Stata file",
        [0, ..] if has(b"\xC2\xEA\x81\x60\xB3\x14\x11\xCF") => "a SAS file",
        [b'H', b'E', ..] if head.starts_with(b"HEADER RECORD*******LIB") && has(b"HEADER RECORD!!!!!!!") => {
            "a SAS transport file"
        }
        _ if is_dbase(head) => "a dBase file",
        _ if is_tar(head) => "a tar archive",
        _ => return Ok(()),
    };
    Err(Error::unsupported_format(format_args!(
        "the file is {what}, and not delimited text; leave `format` out, or export the table again"
    )))
}

/// A version and a date, and then a first field whose name ends in a zero and whose type is a capital.
fn is_dbase(head: &[u8]) -> bool {
    const VERSIONS: &[u8] = &[0x02, 0x03, 0x04, 0x05, 0x30, 0x31, 0x32, 0x43, 0x63, 0x83, 0x8B, 0x8E, 0xCB, 0xF5, 0xFB];
    matches!(head, [version, _, 0..=12, 0..=31, ..] if VERSIONS.contains(version) && head.get(12..14) == Some(&[0, 0]))
        && matches!(head.get(32..44), Some([b'!'..=0xFF, .., 0, b'A'..=b'Z']))
}

/// A name that is padded with zeros, and the sum of the first block's bytes where tar keeps it.
fn is_tar(head: &[u8]) -> bool {
    const SUM: std::ops::Range<usize> = 148..156;
    let Some(block) = head.get(..512).filter(|block| block[511] == 0) else { return false };
    let bytes = block.iter().enumerate().map(|(at, byte)| if SUM.contains(&at) { b' ' } else { *byte });
    let stated = String::from_utf8_lossy(&block[SUM]);
    u32::from_str_radix(stated.trim_matches([' ', '\0']), 8) == Ok(bytes.map(u32::from).sum())
}

/// Whether the file is not text at all. Exports do have the odd control character, as in `Ann\0,31`, but many of them
/// mean another kind of file. Those that serve as delimiters, escapes or end marks are not counted.
pub fn is_binary(head: &[u8], options: &Options) -> bool {
    let delimiter = options.delimiter.as_deref().unwrap_or_default().as_bytes();
    let is_control = |byte: &&u8| matches!(byte, 0 | 2..=8 | 0x0E..=0x19);
    let controls = head.iter().filter(is_control).filter(|byte| !delimiter.contains(byte)).count();
    controls > MAX_CONTROLS && controls * BYTES_PER_CONTROL > head.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_many_control_characters_make_a_file_binary() {
        let with =
            |controls, letters| is_binary(&[vec![2; controls], vec![b'a'; letters]].concat(), &Options::default());
        assert_eq!([with(2, 10), with(3, 10), with(3, 200)], [false, true, false]);
    }
}
