//! The walk from tag to tag.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Read;

use memchr::{memchr, memchr3};
use quick_xml::errors::SyntaxError;
use quick_xml::events::Event as Markup;
use rowgate_sdk::{Error, Result};

use crate::namespace::Bindings;
use crate::tag::{BROKEN, Spans, bytes_equal};
use crate::window::Window;
use crate::{Fault, Leniency, LocalNames, Namespace, Settings, Tag, escape};

pub struct Reader<'a, N = LocalNames> {
    window: Window<'a>,
    /// How much of the window has been passed.
    at: usize,
    settings: Settings,
    observer: Option<&'a mut dyn Observer<N>>,
    /// How many elements are open.
    depth: u64,
    /// The names of the open elements end to end, and where each starts, to match the end tags against.
    open_names: Vec<u8>,
    open_starts: Vec<usize>,
    bindings: Bindings<N>,
    /// The latest start tag, and its namespace.
    spans: Spans,
    namespace: N,
    /// Whether that tag closed itself, and its end is still to be reported.
    is_end_pending: bool,
    declares_entities: bool,
}

/// An open element, to ask for the contents of. Deeper ones compare as greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Element {
    depth: u64,
}

impl Element {
    pub const ROOT: Self = Self { depth: 1 };

    /// Whichever child of this element is open.
    pub const fn child(self) -> Self {
        Self { depth: self.depth + 1 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Event {
    Start,
    End,
    EndOfDocument,
}

/// Sees every element, also those that the walk passes over, so that one pass can both read and search a document.
pub trait Observer<N> {
    fn start(&mut self, tag: &Tag<N>) -> Result;

    fn entities_declared(&mut self);
}

impl<'a, N: Namespace> Reader<'a, N> {
    /// Reads as far as the root's start tag. `source` must be UTF-8.
    pub fn open(
        source: Box<dyn Read + 'a>,
        settings: Settings,
        observer: Option<&'a mut dyn Observer<N>>,
    ) -> Result<Self> {
        let mut reader = Self {
            window: Window::new(source),
            at: 0,
            settings,
            observer,
            depth: 0,
            open_names: Vec::new(),
            open_starts: Vec::new(),
            bindings: Bindings::default(),
            spans: Spans::default(),
            namespace: N::default(),
            is_end_pending: false,
            declares_entities: false,
        };
        match reader.step(None)? {
            Event::Start => Ok(reader),
            _ => Err(reader.settings.ill_formed("it has no root element")),
        }
    }

    /// Whether entities were declared before the root. They are never expanded, but count as active content.
    pub fn declares_entities(&self) -> bool {
        self.declares_entities
    }

    pub fn set_leniency(&mut self, leniency: Leniency) {
        self.settings.leniency = leniency;
    }

    /// The tag of the element that has just started. Ask before the reader moves on, which may drop the tag's text.
    #[inline(always)]
    pub fn tag(&self) -> Tag<'_, N> {
        let Self { window, spans, bindings, settings, namespace, .. } = self;
        Tag { text: &window.text, spans, namespace: *namespace, bindings, settings }
    }

    /// The innermost open element: after a start tag, the one that has just started.
    pub fn element(&self) -> Element {
        Element { depth: self.depth }
    }

    pub fn is_inside(&self, element: Element) -> bool {
        self.depth >= element.depth
    }

    /// Moves to the parent's next child, past whatever is left of the one before. False at the parent's end.
    pub fn next_child(&mut self, parent: Element) -> Result<bool> {
        while self.is_inside(parent) {
            if self.step(None)? == Event::Start && self.element() == parent.child() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next element at any depth inside the ancestor. False at the ancestor's end.
    pub fn next_descendant(&mut self, ancestor: Element) -> Result<bool> {
        while self.is_inside(ancestor) {
            if self.step(None)? == Event::Start {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// As [`Self::next_descendant`], where no text belongs between the elements. Text there is what is left of
    /// an element that has been overwritten. An element that may hold text must be read to its end first.
    #[inline]
    pub fn next_element(&mut self, ancestor: Element) -> Result<bool> {
        while self.is_inside(ancestor) {
            if !self.is_end_pending && self.window.text.as_bytes().get(self.at).is_some_and(|byte| *byte != b'<') {
                self.check_stray_text()?;
            }
            if self.step(None)? == Event::Start {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A template's stray comma or `undefined` is too short to have been an element with a value.
    fn check_stray_text(&self) -> Result {
        const SHORTEST_ELEMENT: usize = "<c><v>1</v></c>".len();
        let rest = &self.window.text.as_bytes()[self.at..];
        let text = rest[..memchr(b'<', rest).unwrap_or(rest.len())].trim_ascii();
        let is_remnant =
            text.len() >= SHORTEST_ELEMENT || text.iter().any(|byte| matches!(byte, b'>' | 0..=8 | 14..=31));
        if is_remnant { Err(self.syntax_error("text stands where an element should")) } else { Ok(()) }
    }

    /// Appends all the text inside the element that has just started, spaces included, and moves to its end.
    pub fn append_text(&mut self, text: &mut String) -> Result {
        let element = self.element();
        while self.is_inside(element) {
            self.step(Some(text))?;
        }
        Ok(())
    }

    /// Moves to the end of an open element.
    pub fn skip_to_end(&mut self, element: Element) -> Result {
        while self.is_inside(element) {
            self.step(None)?;
        }
        Ok(())
    }

    /// Reads to the end of the source, which is where a zip compares its checksum.
    pub fn finish(&mut self) -> Result {
        self.skip_to_end(Element::ROOT)?;
        match self.step(None)? {
            Event::EndOfDocument => Ok(()),
            _ => Err(self.settings.ill_formed("it has a second root")),
        }
    }

    /// The unread bytes at hand, for a caller that parses some of the parent's children itself. There are none unless
    /// the walk stands between those children, and `levels` more elements may be opened.
    pub fn unread(&self, parent: Element, levels: u64) -> &[u8] {
        let is_between_children = self.element() == parent && !self.is_end_pending;
        if is_between_children && self.depth + levels <= self.settings.max_depth {
            &self.window.text.as_bytes()[self.at..]
        } else {
            &[]
        }
    }

    /// The same as text.
    pub fn unread_text(&self, parent: Element, levels: u64) -> &str {
        &self.window.text[self.at..][..self.unread(parent, levels).len()]
    }

    /// What a prefix stands for in the innermost open element.
    pub fn namespace_of(&self, prefix: &str) -> N {
        self.bindings.resolve(prefix.as_bytes())
    }

    /// Passes over [unread](Self::unread) bytes. They must be well-formed XML that leaves the same names open.
    pub fn consume(&mut self, count: usize) {
        self.at += count;
    }

    /// Reads to the next start or end of an element, adding any text on the way to `text`.
    pub fn step(&mut self, mut text: Option<&mut String>) -> Result<Event> {
        if std::mem::take(&mut self.is_end_pending) {
            return Ok(self.leave());
        }
        loop {
            match self.window.text.as_bytes()[self.at..] {
                [b'<', b'/', ..] => return self.read_end_tag(),
                [b'<', b'!' | b'?', ..] => self.read_other_markup(text.as_deref_mut())?,
                [b'<', ..] => return self.read_start_tag(),
                [_, ..] => self.read_text(text.as_deref_mut())?,
                [] if self.depth > 0 => self.need_more()?,
                [] => {
                    if !self.read_more()? {
                        return Ok(Event::EndOfDocument);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn read_text(&mut self, text: Option<&mut String>) -> Result {
        let rest = &self.window.text[self.at..];
        let stop = memchr3(b'<', b'&', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        if matches!(rest.as_bytes().get(stop), None | Some(b'<')) {
            if let Some(text) = text {
                text.push_str(&rest[..stop]);
            }
            self.at += stop;
            return Ok(());
        }
        let raw = &rest[..memchr(b'<', rest.as_bytes()).unwrap_or(rest.len())];
        self.at += raw.len();
        match text {
            Some(text) => escape::append_text(raw, text, &self.settings),
            None => escape::check_text(raw, &self.settings),
        }
    }

    #[inline(always)]
    fn read_start_tag(&mut self) -> Result<Event> {
        // Sloppy writers leave a `<` in an attribute's value, and the window may end there.
        while !self.spans.split(self.window.text.as_bytes(), self.at) {
            if !self.read_more()? {
                return Err(self.syntax_error(BROKEN));
            }
        }
        if self.spans.is_broken && self.settings.leniency != Leniency::Search {
            return Err(self.syntax_error(BROKEN));
        }
        self.depth += 1;
        if self.depth > self.settings.max_depth {
            return Err(self.settings.refuse(Fault::TooDeep));
        }
        (self.at, self.is_end_pending) = (self.spans.whole.end, self.spans.is_empty);
        if !self.spans.is_empty {
            self.open_starts.push(self.open_names.len());
            self.open_names.extend_from_slice(&self.window.text.as_bytes()[self.spans.name.start..self.spans.name.end]);
        }
        if N::IS_TRACKED {
            self.resolve_namespace()?;
        }
        if let Some(observer) = &mut self.observer {
            let Self { window, spans, bindings, settings, namespace, .. } = self;
            observer.start(&Tag { text: &window.text, spans, namespace: *namespace, bindings, settings })?;
        }
        Ok(Event::Start)
    }

    /// A tag's own declarations count for its name, so they come first.
    #[inline(always)]
    fn resolve_namespace(&mut self) -> Result {
        let text = &self.window.text;
        for (name, value) in &self.spans.attributes {
            if let Some(prefix) = name.declared_prefix(text) {
                let uri = escape::attribute_value(&text[value.clone()], &self.settings)?;
                self.bindings.bind(prefix, &uri, self.depth).map_err(|cause| self.settings.ill_formed(cause))?;
            }
        }
        self.namespace = self.bindings.resolve(self.spans.name.prefix(text));
        Ok(())
    }

    #[inline(always)]
    fn read_end_tag(&mut self) -> Result<Event> {
        let bytes = self.window.text.as_bytes();
        if let Some(start) = self.open_starts.pop()
            && let expected = &self.open_names[start..]
            && let Some((name, rest)) = bytes[self.at + "</".len()..].split_at_checked(expected.len())
            && bytes_equal(name, expected)
            && let [b'>', rest @ ..] = rest.trim_ascii_start()
        {
            self.at = bytes.len() - rest.len();
            self.open_names.truncate(start);
            return Ok(self.leave());
        }
        // A document that is cut off, or damaged, inside the tag is refused for that.
        if memchr(b'>', &bytes[self.at..]).is_none() {
            self.need_more()?;
        }
        Err(self.syntax_error("an end tag does not match its start"))
    }

    /// A comment, declaration, processing instruction or CDATA section. These can hold a `<`, and so pass the window.
    #[cold]
    fn read_other_markup(&mut self, text: Option<&mut String>) -> Result {
        let rest = &self.window.text[self.at..];
        let mut markup = quick_xml::Reader::from_str(rest);
        match (markup.read_event(), text) {
            (Ok(Markup::CData(piece)), Some(text)) => text.push_str(&piece.xml10_content()),
            (Ok(Markup::DocType(declarations)), _) if declarations.contains("<!ENTITY") => {
                if let Some(observer) = &mut self.observer {
                    observer.entities_declared();
                }
                let has_root_started = !self.spans.whole.is_empty();
                if has_root_started && self.settings.leniency != Leniency::Search {
                    return Err(self.settings.refuse(Fault::LateEntities));
                }
                self.declares_entities = true;
            }
            (Ok(_), _) => {}
            (Err(quick_xml::Error::Syntax(error)), _) if error != SyntaxError::InvalidBangMarkup => {
                return self.need_more();
            }
            (Err(error), _) => return Err(self.syntax_error(error)),
        }
        self.at += markup.buffer_position() as usize;
        Ok(())
    }

    fn leave(&mut self) -> Event {
        if N::IS_TRACKED {
            self.bindings.leave(self.depth);
        }
        self.depth -= 1;
        Event::End
    }

    fn need_more(&mut self) -> Result {
        if self.read_more()? { Ok(()) } else { Err(self.settings.ill_formed("it ends too early")) }
    }

    fn read_more(&mut self) -> Result<bool> {
        self.window.advance(std::mem::take(&mut self.at), &self.settings)
    }

    #[cold]
    fn syntax_error(&self, cause: impl Display) -> Error {
        let offset = Some(self.window.offset + self.at as u64);
        self.settings.refuse(Fault::IllFormed { cause: cause.to_string(), offset })
    }
}

impl Reader<'_, LocalNames> {
    /// The name, without its prefix, of the element that has just started.
    #[inline]
    pub fn name(&self) -> &str {
        self.tag().name().1
    }

    /// The values of the named attributes on the element that has just started, whatever their prefix.
    pub fn attributes<const COUNT: usize>(&self, names: [&str; COUNT]) -> Result<[Option<Cow<'_, str>>; COUNT]> {
        self.tag().local_attributes(names)
    }

    /// As [`Self::next_child`], for children of one name.
    pub fn next_child_named(&mut self, parent: Element, name: &str) -> Result<bool> {
        while self.next_child(parent)? {
            if self.name() == name {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// As [`Self::next_descendant`], for elements of one name.
    pub fn next_descendant_named(&mut self, ancestor: Element, name: &str) -> Result<bool> {
        while self.next_descendant(ancestor)? {
            if self.name() == name {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
