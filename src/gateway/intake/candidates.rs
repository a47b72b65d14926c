//! Which parsers are offered a file, and in what order.

use super::{Claims, is_foreign};
use crate::model::catalog::{Catalog, Family, Parser};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Signature,
    Text,
    FallbackWithSignature,
    Fallback,
}

struct Candidate<'c> {
    parser: &'c Parser,
    rank: Rank,
    is_claimed: bool,
    /// It is built in, and the signatures that match are not reserved.
    yields: bool,
}

/// The bytes set the rank; a name only breaks ties within it, and after that an added parser goes first.
pub fn candidates<'c>(catalog: &'c Catalog, head: &[u8], claims: &Claims<'_>) -> Vec<&'c Parser> {
    let start = text_start(head);
    let is_foreign = is_foreign(head);
    let mut ranked: Vec<_> = catalog
        .first_readers()
        .filter_map(|parser| {
            let manifest = &parser.manifest;
            let matching = || manifest.signatures.iter().filter(|signature| signature.matches(head));
            let signed = matching().next().is_some();
            let unsigned = manifest.signatures.is_empty();
            let claimed = manifest.formats.iter().any(|format| !format.yields && claims.names(format));
            let insisted = manifest.formats.iter().any(|format| claims.insists_on(format));
            let unwraps = signed && manifest.formats.iter().any(|format| format.family == Some(Family::Compressed));
            let prefixed = manifest.prefixes.iter().any(|prefix| start.starts_with(prefix.as_bytes()));
            let is_added = parser.origin.is_some() && parser.replaces.is_none();
            // A built-in text parser knows its files by their prefix; an added one may have nothing but a name.
            let by_name = unsigned && (insisted || (claimed && is_added));
            let rank = match () {
                _ if claims.insisted().is_some() && !insisted && !unwraps => return None,
                _ if signed && manifest.fallback => Rank::FallbackWithSignature,
                _ if signed => Rank::Signature,
                _ if is_foreign => return None,
                _ if unsigned && manifest.fallback && !is_added => Rank::Fallback,
                _ if prefixed || by_name => Rank::Text,
                _ => return None,
            };
            let yields = signed && parser.origin.is_none() && !matching().any(|signature| signature.is_reserved());
            Some(Candidate { parser, rank, is_claimed: claimed, yields })
        })
        .collect();
    // An added parser that knows a file only by its name still goes before a signature that yields.
    let added = ranked.iter().filter(|candidate| candidate.parser.origin.is_some()).map(|candidate| candidate.rank);
    let last_added = added.filter(|rank| *rank != Rank::Fallback).max().unwrap_or(Rank::Signature);
    ranked.sort_by_key(|&Candidate { parser, rank, is_claimed, yields }| {
        (if yields { rank.max(last_added) } else { rank }, yields || !is_claimed, parser.origin.is_none())
    });
    ranked.into_iter().map(|candidate| candidate.parser).collect()
}

/// The first ASCII characters of a text, whether it is UTF-8, UTF-16 or UTF-32.
fn text_start(head: &[u8]) -> Vec<u8> {
    let is_mark = |byte: &u8| matches!(byte, 0xEF | 0xBB | 0xBF | 0xFE | 0xFF);
    let bytes = head.iter().copied().filter(|byte| *byte != 0);
    bytes.skip_while(is_mark).skip_while(u8::is_ascii_whitespace).take(64).collect()
}
