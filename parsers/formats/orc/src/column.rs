//! One stripe's readers for a tree of types. A null has no value in its own streams, nor in its children's.

use rowgate_sdk::Result;

use crate::runs::{Encoding, Runs, Sign};
use crate::scalar::{Context, Scalar};
use crate::stripe::{Part, Stripe};
use crate::types::{Field, Kind, Type};

pub struct Column<'t> {
    pub presence: Presence,
    pub values: Values<'t>,
}

/// A column with no nulls needs no stream for them.
pub struct Presence(Option<Runs>);

pub enum Values<'t> {
    Scalar(Scalar),
    Struct(Vec<(&'t Field, Column<'t>)>),
    List { lengths: Runs, item: Box<Column<'t>> },
    Map { lengths: Runs, entry: Box<[Column<'t>; 2]>, has_text_keys: bool },
    Union { tags: Runs, branches: Vec<Column<'t>> },
}

impl<'t> Column<'t> {
    pub fn open(of: &'t Type, stripe: &Stripe, context: &mut Context<'_>) -> Result<Self> {
        let streams = &stripe.columns[of.id];
        let lengths = || streams.integers(Part::Length, Sign::Unsigned);
        let mut open = |child: &'t Type| Self::open(child, stripe, context);
        let values = match &of.kind {
            Kind::Primitive(primitive) => Values::Scalar(Scalar::open(*primitive, streams, context)?),
            Kind::Struct(fields) => {
                Values::Struct(fields.iter().map(|field| Ok((field, open(&field.kind)?))).collect::<Result<_>>()?)
            }
            Kind::List(item) => Values::List { lengths: lengths(), item: Box::new(open(item)?) },
            Kind::Map(entry) => Values::Map {
                lengths: lengths(),
                entry: Box::new([open(&entry[0])?, open(&entry[1])?]),
                has_text_keys: entry[0].is_text(),
            },
            Kind::Union(branches) => Values::Union {
                tags: streams.runs(Part::Data, Encoding::Bytes),
                branches: branches.iter().map(open).collect::<Result<_>>()?,
            },
        };
        let presence = Presence(streams.has(Part::Present).then(|| streams.runs(Part::Present, Encoding::Bits)));
        Ok(Self { presence, values })
    }

    /// Checks that every stream has been read to its end.
    pub fn finish(&mut self) -> Result {
        self.presence.finish()?;
        match &mut self.values {
            Values::Scalar(scalar) => scalar.finish(),
            Values::Struct(members) => members.iter_mut().try_for_each(|(_, member)| member.finish()),
            Values::List { lengths, item } => lengths.finish().and_then(|()| item.finish()),
            Values::Map { lengths, entry, .. } => {
                lengths.finish().and_then(|()| entry.iter_mut().try_for_each(Self::finish))
            }
            // Apache's C++ writer leaves a spare value in a branch for each null.
            Values::Union { tags, .. } => tags.finish(),
        }
    }
}

impl Presence {
    pub const ALWAYS: Self = Self(None);

    /// Whether the next value is there, rather than null.
    #[inline(always)]
    pub fn next(&mut self) -> Result<bool> {
        match &mut self.0 {
            None => Ok(true),
            Some(bits) => Ok(bits.next()? != 0),
        }
    }

    pub fn finish(&mut self) -> Result {
        self.0.as_mut().map_or(Ok(()), Runs::finish)
    }
}
