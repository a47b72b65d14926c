//! Whether an element is hidden and what number format it has, by the page's style sheets and its own attributes.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::css;
use super::format::{Format, Formats};
use super::selector::{self, Compound, PartKind};
use super::tokens::{Attribute, Tag};

/// Bounds the work for one element.
const MAX_RULES_PER_KEY: usize = 16;
/// Of the bits of an [`Ancestry`], rules that only show things may take this many. Past that they hold anywhere, which
/// errs towards keeping text.
const MAX_SHOWING_ANCESTORS: usize = 16;
/// Above the specificity of any selector.
const INLINE: u32 = 1 << 30;
const IMPORTANT: u32 = 1 << 31;

/// A bit for each of [`Styles::ancestors`] that some element around the present one matches.
pub type Ancestry = u64;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Visibility {
    #[default]
    Shown,
    /// It is meant for screen readers, or is hidden only if a style sheet that is not here does what is usual.
    Doubtful,
    /// It keeps its place, but is not drawn.
    Invisible,
    Hidden,
}

#[derive(Default)]
pub struct Style {
    pub visibility: Visibility,
    pub format: Option<Rc<Format>>,
}

#[derive(Default)]
pub struct Styles {
    /// By the kind and the name of their subject's key.
    rules: [BTreeMap<Vec<u8>, Vec<Rule>>; 3],
    /// What rules ask of the elements around their subjects.
    ancestors: Vec<Compound>,
    rule_count: usize,
    /// Rules that only show things matter only beside one that hides.
    has_effect: bool,
    pub formats: Formats,
}

struct Rule {
    subject: Compound,
    within: Ancestry,
    properties: Properties,
}

/// Each value comes with its rank in the cascade.
#[derive(Clone, Default)]
struct Properties {
    display: Option<(Rank, Visibility)>,
    visibility: Option<(Rank, Visibility)>,
    is_off_screen: bool,
    format: Option<(Rank, Rc<Format>)>,
}

/// The specificity, and then the place among the rules.
type Rank = (u32, usize);

impl Styles {
    /// Says whether the sheet has any rule that matters here.
    pub fn add_sheet(&mut self, sheet: &str) -> bool {
        let before = self.rule_count;
        css::for_each_rule(sheet, &mut |selectors, block| {
            let properties = Properties::read(block, &mut self.formats);
            for compounds in selectors.split(',').filter_map(selector::parse) {
                self.add_rule(compounds, &properties);
            }
        });
        self.rule_count > before && self.has_effect
    }

    /// A rule that says nothing is kept only for a usual class, to show that the page means something else by it.
    fn add_rule(&mut self, mut compounds: Vec<Compound>, properties: &Properties) -> Option<()> {
        let specificity = compounds.iter().map(Compound::specificity).fold(0, u32::saturating_add).min(INLINE - 1);
        let subject = compounds.pop()?;
        let key = subject.key()?.clone();
        if properties.is_empty() && !is_usually_hidden(&key.name) {
            return None;
        }
        let mut within = 0;
        for compound in compounds.into_iter().filter(|compound| !compound.is_implied()) {
            let bit = self.ancestors.iter().position(|known| *known == compound).unwrap_or(self.ancestors.len());
            if bit == self.ancestors.len() && bit >= MAX_SHOWING_ANCESTORS && !properties.has_effect() {
                continue;
            }
            within |= Ancestry::checked_shl(1, bit as u32)?;
            if bit == self.ancestors.len() {
                self.ancestors.push(compound);
            }
        }
        self.has_effect |= properties.has_effect() || is_usually_hidden(&key.name);
        let rules = self.rules[key.kind as usize].entry(key.name).or_default();
        self.rule_count += 1;
        if rules.len() < MAX_RULES_PER_KEY {
            rules.push(Rule { subject, within, properties: properties.clone().ranked((specificity, self.rule_count)) });
        }
        Some(())
    }

    /// What an element adds to the ancestry of those inside it.
    #[inline]
    pub fn ancestry(&self, tag: &Tag) -> Ancestry {
        if !self.has_effect {
            return 0;
        }
        let matching = self.ancestors.iter().enumerate().filter(|(_, compound)| compound.matches(tag));
        matching.fold(0, |ancestry, (bit, _)| ancestry | 1 << bit)
    }

    #[inline]
    pub fn of(&mut self, tag: &Tag, ancestry: Ancestry) -> Style {
        if !self.has_effect && !tag.has_any(&[Attribute::Class, Attribute::Style, Attribute::Hidden]) {
            return Style::default();
        }
        self.cascade(tag, ancestry)
    }

    fn cascade(&mut self, tag: &Tag, ancestry: Ancestry) -> Style {
        let mut found = Properties::default();
        let mut apply = |kind: PartKind, name: &[u8]| {
            let Some(rules) = self.rules[kind as usize].get(name) else { return false };
            let holding = rules.iter().filter(|rule| rule.within & !ancestry == 0 && rule.subject.matches(tag));
            holding.map(|rule| found.merge(&rule.properties)).count() > 0
        };
        apply(PartKind::Element, &tag.name);
        if let Some(id) = tag.get(Attribute::Id) {
            apply(PartKind::Id, id);
        }
        let mut is_doubtful = false;
        for class in selector::classes(tag) {
            let is_defined = apply(PartKind::Class, class);
            is_doubtful |= is_for_screen_readers(class)
                || (is_usually_hidden(class) && !is_defined && !selector::classes(tag).any(shows_on_wide_screens));
        }
        if let Some(inline) = tag.get(Attribute::Style).filter(|style| may_matter(style)) {
            found.merge(&Properties::read(&String::from_utf8_lossy(inline), &mut self.formats).ranked((INLINE, 0)));
        }
        let stated = |property: Option<(Rank, Visibility)>| property.map(|(_, visibility)| visibility);
        let visibility = match stated(found.display).max(stated(found.visibility)) {
            _ if tag.has_any(&[Attribute::Hidden]) => Visibility::Hidden,
            None | Some(Visibility::Shown) if is_doubtful || found.is_off_screen => Visibility::Doubtful,
            stated => stated.unwrap_or_default(),
        };
        Style { visibility, format: found.format.map(|(_, format)| format) }
    }
}

/// Most inline styles set only borders, fonts and colours, and need not be parsed. The properties that matter are told
/// by how their names end: display, visibility, clip and mso-number-format. An offset off the screen is told by its value.
fn may_matter(style: &[u8]) -> bool {
    let is_clue = |colon: usize| match style[..colon].trim_ascii_end() {
        [.., before, last] => matches!(&[before | 0x20, last | 0x20], b"ay" | b"ty" | b"ip" | b"at"),
        _ => false,
    };
    memchr::memchr_iter(b':', style)
        .any(|colon| is_clue(colon) || style[colon + 1..].trim_ascii_start().starts_with(b"-999"))
}

impl Properties {
    fn read(block: &str, formats: &mut Formats) -> Self {
        let mut properties = Self::default();
        for (name, value) in css::declarations(block) {
            let (value, weight) = match value.rsplit_once('!') {
                Some((value, flag)) if flag.trim().eq_ignore_ascii_case("important") => (value.trim(), IMPORTANT),
                _ => (value, 0),
            };
            let (rank, is) = ((weight, 0), |wanted: &str| name.eq_ignore_ascii_case(wanted));
            let when = |hides: &[&str], visibility| {
                let is_hidden = hides.iter().any(|word| value.eq_ignore_ascii_case(word));
                Some((rank, if is_hidden { visibility } else { Visibility::Shown }))
            };
            if is("display") {
                properties.display = when(&["none"], Visibility::Hidden);
            } else if is("visibility") {
                properties.visibility = when(&["hidden", "collapse"], Visibility::Invisible);
            } else if is("mso-number-format") {
                properties.format = Some((rank, formats.get(&css::unescape(value))));
            } else if is("clip") {
                properties.is_off_screen |= value.starts_with("rect(0") || value.starts_with("rect(1px");
            } else if is("left") || is("text-indent") {
                properties.is_off_screen |= value.starts_with("-999");
            }
        }
        properties
    }

    fn is_empty(&self) -> bool {
        self.display.is_none() && self.visibility.is_none() && self.format.is_none() && !self.is_off_screen
    }

    fn has_effect(&self) -> bool {
        let hides = self.display.iter().chain(&self.visibility).any(|(_, stated)| *stated != Visibility::Shown);
        hides || self.is_off_screen || self.format.as_ref().is_some_and(|(_, format)| !format.is_plain())
    }

    fn ranked(mut self, (specificity, place): Rank) -> Self {
        let of_visibility = self.display.iter_mut().chain(&mut self.visibility).map(|(rank, _)| rank);
        for rank in of_visibility.chain(self.format.iter_mut().map(|(rank, _)| rank)) {
            *rank = (rank.0 | specificity, place);
        }
        self
    }

    fn merge(&mut self, other: &Self) {
        fn keep_higher<T: Clone>(own: &mut Option<(Rank, T)>, other: &Option<(Rank, T)>) {
            if other.as_ref().map(|(rank, _)| rank) > own.as_ref().map(|(rank, _)| rank) {
                own.clone_from(other);
            }
        }
        keep_higher(&mut self.display, &other.display);
        keep_higher(&mut self.visibility, &other.visibility);
        keep_higher(&mut self.format, &other.format);
        self.is_off_screen |= other.is_off_screen;
    }
}

/// The classes by which MediaWiki, Bootstrap, Tailwind, Bulma and AngularJS hide things.
fn is_usually_hidden(class: &[u8]) -> bool {
    matches!(class, b"sortkey" | b"sort-key" | b"d-none" | b"hidden" | b"hide" | b"is-hidden" | b"ng-hide")
}

fn is_for_screen_readers(class: &[u8]) -> bool {
    matches!(class, b"sr-only" | b"visually-hidden" | b"visuallyhidden" | b"screen-reader-text" | b"show-for-sr")
}

/// The second half of `d-none d-md-inline` or `hidden md:table-cell`.
fn shows_on_wide_screens(class: &[u8]) -> bool {
    let prefixes = ["d-sm-", "d-md-", "d-lg-", "d-xl-", "d-xxl-", "sm:", "md:", "lg:", "xl:", "2xl:"];
    let mut displays = prefixes.iter().filter_map(|prefix| class.strip_prefix(prefix.as_bytes()));
    displays
        .any(|rest| ["inline", "block", "table", "flex", "grid"].iter().any(|kind| rest.starts_with(kind.as_bytes())))
}
