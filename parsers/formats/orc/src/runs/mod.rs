//! Run-length encoded streams of bits, bytes and integers, decoded a run at a time.

mod v2;

use rowgate_sdk::Result;

use crate::stream::{Stream, left_over};

/// No repeat is shorter, so its stored count starts here.
const SHORTEST_REPEAT: usize = 3;

pub struct Runs {
    stream: Stream,
    encoding: Encoding,
    run: Vec<i64>,
    at: usize,
}

#[derive(Clone, Copy)]
pub enum Encoding {
    /// Bytes, each of which holds eight values from its highest bit down.
    Bits,
    Bytes,
    V1(Sign),
    V2(Sign),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    /// With the sign in the lowest bit.
    Signed,
    Unsigned,
}

impl Sign {
    #[inline(always)]
    fn decode(self, stored: u64) -> i64 {
        match self {
            Self::Signed => (stored >> 1).cast_signed() ^ -(stored & 1).cast_signed(),
            Self::Unsigned => stored.cast_signed(),
        }
    }
}

impl Runs {
    pub fn new(stream: Stream, encoding: Encoding) -> Self {
        Self { stream, encoding, run: Vec::new(), at: 0 }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<i64> {
        loop {
            if let Some(value) = self.run.get(self.at) {
                self.at += 1;
                return Ok(*value);
            }
            self.read_run()?;
        }
    }

    /// A length or an index. One that is out of range is simply too large.
    #[inline(always)]
    pub fn count(&mut self) -> Result<u64> {
        self.next().map(i64::cast_unsigned)
    }

    pub fn finish(&mut self) -> Result {
        let padding = if matches!(self.encoding, Encoding::Bits) { 7 } else { 0 };
        if self.run.len() - self.at > padding { Err(left_over()) } else { self.stream.finish() }
    }

    #[inline(never)]
    fn read_run(&mut self) -> Result {
        let (stream, run) = (&mut self.stream, &mut self.run);
        run.clear();
        self.at = 0;
        match self.encoding {
            Encoding::Bits => {
                bytes(stream, |byte| run.extend([7, 6, 5, 4, 3, 2, 1, 0].map(|bit| i64::from(byte >> bit & 1))))
            }
            Encoding::Bytes => bytes(stream, |byte| run.push(byte.cast_signed().into())),
            Encoding::V1(sign) => v1(stream, sign, run),
            Encoding::V2(sign) => v2::read(stream, sign, run),
        }
    }
}

/// A negative count is of literals, and any other of one byte's repeats.
fn bytes(stream: &mut Stream, mut push: impl FnMut(u8)) -> Result {
    match i8::from_le_bytes(stream.array()?) {
        count @ ..0 => stream.take(count.unsigned_abs().into())?.iter().for_each(|byte| push(*byte)),
        count => {
            let [byte] = stream.array()?;
            (0..count as usize + SHORTEST_REPEAT).for_each(|_| push(byte));
        }
    }
    Ok(())
}

/// As for bytes, but a repeat goes up or down by a step.
fn v1(stream: &mut Stream, sign: Sign, run: &mut Vec<i64>) -> Result {
    match i8::from_le_bytes(stream.array()?) {
        count @ ..0 => {
            for _ in count..0 {
                run.push(sign.decode(stream.varint()?));
            }
        }
        count => {
            let step = i8::from_le_bytes(stream.array()?);
            steps(sign.decode(stream.varint()?), step.into(), count as usize + SHORTEST_REPEAT, run);
        }
    }
    Ok(())
}

fn steps(first: i64, step: i64, count: usize, run: &mut Vec<i64>) {
    run.extend((0..count).map(|index| first.wrapping_add(step.wrapping_mul(index as i64))));
}
