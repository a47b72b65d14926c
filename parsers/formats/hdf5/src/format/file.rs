//! The superblock, and bounded reads of what it leads to.

use std::cell::Cell;

use rowgate_sdk::{Error, Input, Limit, Limits, Result};

use super::checksum::lookup3;
use super::fields::{Fields, Widths};
use super::object::{Object, message};
use crate::{damaged, unsupported};

const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// An honest file's structures do not overlap, so walking them reads few bytes twice. A walk that reads the file's
/// size so many times over has met a cycle, or one structure that many others claim.
const WALK_PER_BYTE: u64 = 8;

pub struct File {
    input: Input,
    /// Where the superblock is, after any user block. Addresses count from here.
    base: u64,
    pub widths: Widths,
    pub root: u64,
    /// False if the writer crashed, or was still at work when the file was copied.
    pub was_closed: bool,
    pub limits: Limits,
    walk_left: Cell<u64>,
    unpacked_left: Cell<u64>,
}

impl File {
    pub fn open(input: Input, limits: Limits) -> Result<Self> {
        let places = std::iter::once(0).chain((9..63).map(|power| 1 << power));
        let base = places.take_while(|at| *at < input.size()).find(|at| input.bytes_at(*at, 8) == SIGNATURE);
        let base = base.ok_or(Error::Declined)?;
        // A tar's first file starts at 512, where a superblock may stand too, and a zip's may by chance.
        if base > 0 && (input.bytes_at(257, 5) == b"ustar" || input.bytes_at(0, 4) == b"PK\x03\x04") {
            return Err(Error::Declined);
        }
        let head = input.bytes_at(base, 128);
        let (version, widths) = match head[8..] {
            [version @ (0 | 1), _, _, _, _, address, length, ..] | [version @ (2 | 3), address, length, ..] => {
                (version, Widths::new(address, length)?)
            }
            [4..=u8::MAX, ..] => return Err(unsupported("a superblock of an unknown version")),
            _ => return Err(cut_short()),
        };
        let mut fields = Fields::new(&head, widths);
        fields.skip([24, 28, 12, 12][usize::from(version)])?;
        let (stated_base, extension, end) = (fields.address()?, fields.optional_address()?, fields.address()?);
        if version < 2 {
            if fields.optional_address()?.is_some() {
                return Err(one_of_several());
            }
            fields.length()?;
        }
        let root = fields.address()?;
        // A tool that puts a user block before a finished file leaves both numbers as they were.
        if end.saturating_sub(stated_base) > input.size() - base {
            return Err(cut_short());
        }
        let was_closed = version < 3 || head[11] & 0b101 == 0;
        let (walk_left, unpacked_left) = (Cell::new(0), Cell::new(limits.unpacked));
        let file = Self { input, base, widths, root, was_closed, limits, walk_left, unpacked_left };
        file.begin_walk();
        if version >= 2 {
            file.checked(0, 12 + 4 * widths.address, SIGNATURE)?;
            extension.map_or(Ok(()), |address| file.check_extension(address))?;
        }
        Ok(file)
    }

    fn check_extension(&self, address: u64) -> Result {
        let extension = Object::read(self, address)?;
        if extension.has(message::DRIVER) {
            Err(one_of_several())
        } else if extension.has(message::CACHE_IMAGE) {
            Err(unsupported("a metadata cache image"))
        } else {
            Ok(())
        }
    }

    pub fn fields<'a>(&self, bytes: &'a [u8]) -> Fields<'a> {
        Fields::new(bytes, self.widths)
    }

    /// Refuses a range that the file does not hold.
    pub fn check_range(&self, address: u64, length: u64) -> Result {
        if address.saturating_add(length) <= self.input.size() - self.base { Ok(()) } else { Err(cut_short()) }
    }

    /// Replaces the content of `out` with a range of the file.
    pub fn read_into(&self, address: u64, length: u64, out: &mut Vec<u8>) -> Result {
        self.check_range(address, length)?;
        out.resize(in_memory(length)?, 0);
        self.input.read_at(self.base + address, out);
        Ok(())
    }

    /// A structure that starts with `signature`, which may be empty.
    pub fn structure(&self, address: u64, length: u64, signature: &[u8]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_into(address, length, &mut bytes)?;
        self.count_walked(length)?;
        if !bytes.starts_with(signature) {
            return Err(damaged(format_args!("there is no {} block at address {address}", signature.escape_ascii())));
        }
        Ok(bytes)
    }

    /// A structure of `length` bytes that is followed by its checksum.
    pub fn checked(&self, address: u64, length: u64, signature: &[u8]) -> Result<Vec<u8>> {
        let mut bytes = self.structure(address, length.saturating_add(4), signature)?;
        let stated = bytes.split_off(bytes.len() - 4);
        if stated != lookup3(&bytes).to_le_bytes() {
            return Err(damaged(format_args!("the metadata at address {address} does not match its checksum")));
        }
        Ok(bytes)
    }

    /// Starts the count for one walk: of the groups, or of a dataset's chunk index.
    pub fn begin_walk(&self) {
        self.walk_left.set(self.input.size().saturating_mul(WALK_PER_BYTE));
    }

    pub fn count_walked(&self, bytes: u64) -> Result {
        let left = self.walk_left.get().checked_sub(bytes);
        self.walk_left.set(left.ok_or_else(|| damaged("its structures overlap or form a cycle"))?);
        self.count_unpacked(bytes)
    }

    /// Fill values and values that many cells share count too, since they cost the file nothing.
    #[inline(always)]
    pub fn count_unpacked(&self, bytes: u64) -> Result {
        self.check_unpacked(bytes)?;
        self.unpacked_left.set(self.unpacked_left.get() - bytes);
        Ok(())
    }

    #[inline(always)]
    pub fn check_unpacked(&self, bytes: u64) -> Result {
        if bytes <= self.unpacked_left.get() { Ok(()) } else { Err(too_much()) }
    }
}

/// A size as an index into memory, which has 32 bits.
pub fn in_memory(bytes: u64) -> Result<usize> {
    i32::try_from(bytes).map(|bytes| bytes as usize).map_err(|_| unsupported("a row or a chunk of over 2 GiB"))
}

#[cold]
fn too_much() -> Error {
    Error::limit_exceeded(Limit::Unpacked, "the file's datasets unpack to too many bytes")
}

fn cut_short() -> Error {
    damaged("it ends too early, or points past its own end")
}

fn one_of_several() -> Error {
    unsupported("a driver that spreads it over several files")
}
