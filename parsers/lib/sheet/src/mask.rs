//! Formats that lay out a whole number as a code: a postcode, a tax number, a phone number.
//!
//! A mask's pattern has `0` for a digit that is always shown and `#` for one that may be. Any other character stands for
//! itself, as does one after a backslash.

use std::rc::Rc;

use crate::section::Piece;

const SEPARATORS: &str = " -./():|";
const CURRENCIES: &str = "$¢£¤¥€₹₩₽₺₪฿₫₱￥";

/// Lays digits into a [`Padded`](crate::NumberFormat::Padded) pattern from the right. Those that do not fit go into
/// its first place.
pub fn pad(pattern: &str, digits: &str) -> String {
    let pieces = || {
        let mut symbols = pattern.chars();
        std::iter::from_fn(move || match symbols.next()? {
            '\\' => symbols.next().map(Piece::Literal),
            symbol => Some(Piece::Bare(symbol)),
        })
    };
    let mut places_left = pieces().filter(is_place).count();
    let (mut code, mut digits) = (String::with_capacity(pattern.len()), digits);
    for piece in pieces() {
        if !is_place(&piece) {
            code.push(symbol(&piece));
            continue;
        }
        places_left -= 1;
        let (here, rest) = digits.split_at(digits.floor_char_boundary(digits.len().saturating_sub(places_left)));
        code.push_str(if here.is_empty() && piece == Piece::Bare('0') { "0" } else { here });
        digits = rest;
    }
    code
}

/// The pattern for [`pad`], if these pieces show a code and not a quantity.
pub fn pattern(pieces: &[Piece]) -> Option<Rc<str>> {
    let (first, last) = (pieces.iter().position(is_place)?, pieces.iter().rposition(is_place)?);
    let text = |pieces: &[Piece]| pieces.iter().map(symbol).collect::<String>();
    let (prefix, places, suffix) = (text(&pieces[..first]), &pieces[first..=last], text(&pieces[last + 1..]));
    let shape = Shape {
        prefix: prefix.trim_start(),
        groups: places.split(|piece| !is_place(piece)).map(<[Piece]>::len).filter(|length| *length > 0).collect(),
        separators: places.iter().filter(|piece| !is_place(piece)).map(symbol).collect(),
        suffix: suffix.trim_end(),
        starts_with_zero: places[0] == Piece::Bare('0'),
    };
    if has_arithmetic(pieces) || !shape.is_code() {
        return None;
    }
    let literal = |symbol| "0#\\".contains(symbol).then_some('\\').into_iter().chain([symbol]);
    let mut pattern: String = shape.prefix.chars().flat_map(literal).collect();
    for piece in places {
        if is_place(piece) { pattern.push(symbol(piece)) } else { pattern.extend(literal(symbol(piece))) }
    }
    pattern.extend(shape.suffix.chars().flat_map(literal));
    Some(pattern.into())
}

/// Whether a symbol scales or splits the number. A lone slash makes a fraction, except in a code like `0000/00-0`.
fn has_arithmetic(pieces: &[Piece]) -> bool {
    let count = |wanted| pieces.iter().filter(|piece| symbol(piece) == wanted).count();
    let is_fraction = pieces.contains(&Piece::Bare('/')) && count('/') == 1 && count('-') == 0;
    is_fraction || pieces.iter().any(|piece| matches!(piece, Piece::Bare('.' | ',' | '%' | '?')))
}

/// What stands before, between and after the places for digits.
struct Shape<'s> {
    prefix: &'s str,
    /// How many places stand together.
    groups: Vec<usize>,
    separators: String,
    suffix: &'s str,
    starts_with_zero: bool,
}

impl Shape<'_> {
    fn is_code(&self) -> bool {
        let are_separators =
            self.separators.chars().all(|symbol| SEPARATORS.contains(symbol) || symbol.is_ascii_digit());
        let is_amount = self.prefix.contains(|symbol| CURRENCIES.contains(symbol));
        are_separators
            && !is_amount
            && !self.has_unit()
            && (self.has_leading_digits() || self.pads_with_zeros() || self.has_groups_of_a_code())
    }

    /// `000 "kg"` is a weight, but `0000"/2024"` a number within a year.
    fn has_unit(&self) -> bool {
        const SERIAL_PLACES: usize = 4;
        let is_part = self.suffix.starts_with(['-', '/']) && self.suffix.len() > 1 && self.places() >= SERIAL_PLACES;
        let closes_group = self.suffix == ")" && self.separators.contains('(');
        !(self.suffix.is_empty() || is_part || closes_group)
    }

    /// The trunk zero of `\0#########`, or the country of `"+33 "#########`. `"0."0` makes a fraction instead.
    fn has_leading_digits(&self) -> bool {
        let prefix = self.prefix.trim_start_matches('(');
        let is_country =
            prefix.strip_prefix('+').is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
        is_country || (prefix.starts_with('0') && !prefix.contains(['.', ',']))
    }

    /// `00000` and `"CH-"0000`, but neither the sign of `+00` nor the label of `"Week "00`.
    fn pads_with_zeros(&self) -> bool {
        let is_sign = matches!(self.prefix.trim_end(), "+" | "-") && self.groups.len() == 1;
        let least_places = if self.prefix.ends_with(' ') { 3 } else { 2 };
        self.starts_with_zero && self.places() >= least_places && !is_sign
    }

    /// `(###) ###-####` and `##\ ##\ ##\ ##`, but neither the thousands of `#\ ###\ ##0` nor the cents of `#\.00`.
    fn has_groups_of_a_code(&self) -> bool {
        let are_thousands = || self.groups[1..self.groups.len() - 1].iter().all(|places| *places == 3);
        self.separators.contains(['-', '/', ')', ':']) || (self.groups.len() > 2 && !are_thousands())
    }

    fn places(&self) -> usize {
        self.groups.iter().sum()
    }
}

fn is_place(piece: &Piece) -> bool {
    matches!(piece, Piece::Bare('0' | '#'))
}

fn symbol(piece: &Piece) -> char {
    let (Piece::Bare(symbol) | Piece::Literal(symbol)) = piece;
    *symbol
}
