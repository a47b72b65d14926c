//! SAS's two ways to compress a row.

#[derive(Clone, Copy)]
pub enum Compression {
    /// `COMPRESS=CHAR`, known as RLE.
    RunLength,
    /// `COMPRESS=BINARY`: Ross Data Compression, or RDC.
    Ross,
}

impl Compression {
    /// `None` unless `packed` fills `row` exactly.
    pub fn unpack(self, packed: &[u8], row: &mut [u8]) -> Option<()> {
        let mut unpacker = Unpacker { packed, row, filled: 0 };
        match self {
            Self::RunLength => unpacker.run_length()?,
            Self::Ross => unpacker.ross()?,
        }
        (unpacker.filled == unpacker.row.len()).then_some(())
    }
}

struct Unpacker<'a> {
    packed: &'a [u8],
    row: &'a mut [u8],
    filled: usize,
}

impl Unpacker<'_> {
    /// A command is the high half of a byte. The low half is its length, or with the next byte a longer one.
    #[inline(always)]
    fn run_length(&mut self) -> Option<()> {
        const USUAL_BYTES: &[u8; 3] = b"@ \0";
        while let Some(first) = self.byte() {
            let (command, short) = (first >> 4, first & 0x0F);
            let long = if matches!(command, 0 | 1 | 4..=7) { short << 8 | self.byte()? } else { 0 };
            match command {
                0 | 1 => self.copy(64 + 4096 * command + long)?,
                2 => self.copy(96 + short)?,
                8..=11 => self.copy(1 + 16 * (command - 8) + short)?,
                4 => self.repeat_next(18 + long)?,
                12 => self.repeat_next(3 + short)?,
                5..=7 => self.repeat(USUAL_BYTES[command - 5], 17 + long)?,
                13..=15 => self.repeat(USUAL_BYTES[command - 13], 2 + short)?,
                _ => return None,
            }
        }
        Some(())
    }

    /// Sixteen bits say which of the next sixteen items are commands. The others are bytes that stand for themselves.
    #[inline(always)]
    fn ross(&mut self) -> Option<()> {
        while self.packed.len() >= 2 {
            // The bit after the sixteenth ends the last run of plain bytes.
            let mut bits = (self.byte()? << 24 | self.byte()? << 16 | 1 << 15) as u32;
            loop {
                let plain = bits.leading_zeros();
                if plain > 0 {
                    self.copy(self.packed.len().min(plain as usize))?;
                }
                bits <<= plain + 1;
                if bits == 0 || self.packed.is_empty() {
                    break;
                }
                self.ross_command()?;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn ross_command(&mut self) -> Option<()> {
        let first = self.byte()?;
        let (command, short) = (first >> 4, first & 0x0F);
        if command == 0 {
            return self.repeat_next(3 + short);
        }
        let long = self.byte()? << 4 | short;
        let length = match command {
            1 => return self.repeat_next(19 + long),
            2 => 16 + self.byte()?,
            _ => command,
        };
        self.copy_earlier(3 + long, length)
    }

    #[inline(always)]
    fn byte(&mut self) -> Option<usize> {
        self.packed.split_off_first().map(|byte| usize::from(*byte))
    }

    /// The row's next bytes.
    #[inline(always)]
    fn claim(&mut self, length: usize) -> Option<&mut [u8]> {
        self.filled += length;
        self.row.get_mut(self.filled - length..self.filled)
    }

    #[inline(always)]
    fn copy(&mut self, length: usize) -> Option<()> {
        let bytes = self.packed.split_off(..length)?;
        self.claim(length).map(|target| target.copy_from_slice(bytes))
    }

    #[inline(always)]
    fn repeat(&mut self, byte: u8, length: usize) -> Option<()> {
        self.claim(length).map(|target| target.fill(byte))
    }

    #[inline(always)]
    fn repeat_next(&mut self, length: usize) -> Option<()> {
        let byte = self.byte()?;
        self.repeat(byte as u8, length)
    }

    /// The two may overlap, and the bytes between them then repeat.
    #[inline(always)]
    fn copy_earlier(&mut self, distance: usize, length: usize) -> Option<()> {
        let (source, mut target) = (self.filled.checked_sub(distance)?, self.filled);
        self.claim(length)?;
        while target < self.filled {
            let count = (target - source).min(self.filled - target);
            self.row.copy_within(source..source + count, target);
            target += count;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::Compression::{self, Ross, RunLength};

    fn unpacked(compression: Compression, packed: &[u8], length: usize) -> Option<Vec<u8>> {
        let mut row = vec![b'?'; length];
        compression.unpack(packed, &mut row).map(|()| row)
    }

    #[test]
    fn a_ross_copy_may_overlap_itself() {
        assert_eq!(unpacked(Ross, b"\x10\x00abc\xA0\x00d", 14).unwrap(), b"abcabcabcabcad");
    }

    #[test]
    fn a_row_must_be_filled_exactly_from_its_own_bytes() {
        assert_eq!(unpacked(RunLength, b"\x81ab\xE0", 4).unwrap(), b"ab  ");
        let bad = [
            (RunLength, &b"\x81ab"[..]),
            (RunLength, b"\x81ab\xE1"),
            (RunLength, b"\x83abc"),
            (RunLength, b"\x30\x83abcd"),
            (Ross, b"\x40\x00a\x30\x00"),
            (Ross, b"\x80\x00\x01"),
        ];
        for (compression, packed) in bad {
            assert_eq!(unpacked(compression, packed, 4), None, "{packed:?}");
        }
    }
}
