//! Damage that a disk or a transfer does, and whether a parser noticed it. This needs no second reader.

use std::ops::Range;

use fastrand::Rng;

use super::bench::{Bench, Observed, Reading};
use super::verdict::{Fault, FaultKind};
use crate::value::text::{count, grouped};

/// A seed that was read, in a format whose structure can show damage.
pub struct Intact {
    pub name: String,
    file: Vec<u8>,
    reading: Reading,
    is_open_ended: bool,
    is_checksummed: bool,
}

pub enum Damage {
    /// Only this many bytes are left.
    Cut(usize),
    Zeroed(Range<usize>),
}

impl Intact {
    /// Text has no signature, and mostly cannot tell that it was cut.
    pub fn of(name: &str, file: &[u8], observed: &Observed, bench: &Bench<'_>) -> Option<Self> {
        let (manifest, reading) = (&bench.parser.manifest, observed.reading.clone()?);
        let is_binary = file.len() > 1 && manifest.signatures.iter().any(|signature| signature.matches(file));
        let format = manifest.format(&reading.format).filter(|_| is_binary)?;
        let (is_open_ended, is_checksummed) = (format.open_ended, format.checksummed);
        Some(Self { name: name.into(), file: file.into(), reading, is_open_ended, is_checksummed })
    }

    /// A block has 64 to 4,096 bytes and is aligned like a sector.
    pub fn damaged(&self, rng: &mut Rng) -> (Damage, Vec<u8>) {
        let mut file = self.file.clone();
        if !self.is_open_ended && rng.u8(..3) == 0 {
            file.truncate(rng.usize(1..file.len()));
            return (Damage::Cut(file.len()), file);
        }
        let size = 64 << rng.u8(..7);
        let start = rng.usize(..file.len()) / size * size;
        let block = start..file.len().min(start + size);
        file[block.clone()].fill(0);
        (Damage::Zeroed(block), file)
    }

    /// A refusal, a reject or a new warning counts as noticing.
    pub fn unnoticed(&self, damage: &Damage, observed: &Observed) -> Option<Fault> {
        let (before, after) = (&self.reading, observed.reading.as_ref()?);
        if after.values == before.values
            || !after.warnings.is_subset(&before.warnings)
            || after.rejects > before.rejects
        {
            return None;
        }
        let (cause, how) = match damage {
            // That is a cut, with padding after it.
            Damage::Zeroed(block) if self.is_open_ended && block.end == self.file.len() => return None,
            Damage::Cut(length) => ("cut", format!("cut to {}", count(*length as u64, "byte"))),
            Damage::Zeroed(block) => (
                "zeroed",
                format!("with {} zeroed from byte {}", count(block.len() as u64, "byte"), grouped(block.start as u64)),
            ),
        };
        let unit = if before.is_member { "byte" } else { "row" };
        let (effect, what) = match () {
            _ if after.size < before.size => {
                ("fewer", format!("{} in place of {}", count(after.size, unit), grouped(before.size)))
            }
            _ if self.is_checksummed || matches!(damage, Damage::Cut(_)) => ("other", format!("other {unit}s")),
            // Without a checksum, zeros may be values like any others.
            _ => return None,
        };
        let detail = format!("the {} file, {how}, gave {what} and no warning", before.format);
        Some(Fault { kind: FaultKind::SilentDamage, detail, bug: format!("{} {cause} {effect}", before.format) })
    }
}
