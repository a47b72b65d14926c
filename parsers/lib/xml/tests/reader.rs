//! The reader on small documents, whole and across the edges of its window.

use std::io::Read;

use rowgate_sdk::{Error, Result};
use rowgate_xml::{Element, Event, Fault, Leniency, Namespace, Reader, Settings};

fn open<N: Namespace>(document: &[u8], leniency: Leniency) -> Result<Reader<'_, N>> {
    let settings = Settings::new(4, |fault| match fault {
        Fault::IllFormed { cause, .. } => Error::malformed(cause),
        other => Error::malformed(format_args!("{other:?}")),
    });
    Reader::open(Box::new(document), settings.with_leniency(leniency), None)
}

/// The names that the walk meets, and the text inside `t` elements or the attribute `v` of `a` elements; then the
/// fault.
fn walk(document: impl AsRef<[u8]>, leniency: Leniency) -> String {
    let mut seen = String::new();
    let outcome = open(document.as_ref(), leniency).and_then(|mut xml: Reader| {
        while xml.next_descendant(Element::ROOT)? {
            seen += &format!("<{}>", xml.name());
            match xml.name() {
                "t" => xml.append_text(&mut seen)?,
                "a" => seen.extend(xml.attributes(["v"])?.into_iter().flatten()),
                _ => {}
            }
        }
        xml.finish()
    });
    outcome.map_or_else(|error| format!("{seen}!{error}"), |()| seen.clone())
}

fn strict(document: impl AsRef<[u8]>) -> String {
    walk(document, Leniency::None)
}

#[test]
fn text_and_attributes_are_unescaped_and_normalised() {
    assert_eq!(strict("<r><t>a&amp;&#x42;\r\nb\rc<!-- <x> --><![CDATA[<&]]>&#13;</t></r>"), "<t>a&B\nb\nc<&\r");
    assert_eq!(strict("<r><p:a p:v = 'a\r\nb\tc\rd&#10;&lt;'/></r>"), "<a>a b c d\n<");
    assert_eq!(strict("<r><a v='a rather long value\rindeed'/></r>"), "<a>a rather long value indeed");
    assert_eq!(strict("<r><a v='café &amp; a rather long value'/></r>"), "<a>café & a rather long value");
    assert_eq!(strict("<r><a xmlns:v='urn:x'/></r>"), "<a>");
}

#[test]
fn what_is_ill_formed_is_refused_where_the_walk_reaches_it() {
    for (document, expected) in [
        (&b""[..], "!it has no root element"),
        (b"<r><b/>", "<b>!it ends too early"),
        (b"<r><b/></r", "<b>!it ends too early"),
        (b"<r><b></c></r>", "<b>!an end tag does not match its start"),
        (b"<r><b/><c x='", "<b>!a tag is broken"),
        (b"<r/><r/>", "!it has a second root"),
        (b"<r><b/>\xFF</r>", "<b>!it is not UTF-8"),
        (b"<r><a v='1' p:v='2'/></r>", "<a>!the attribute v is repeated"),
        (b"<r><b><b><b><b/></b></b></b></r>", "<b><b><b>!TooDeep"),
        (b"<!DOCTYPE r [<!ENTITY e 'x'>]><r><t>&e;</t></r>", "<t>!&e; is unknown"),
    ] {
        assert_eq!(strict(document), expected);
    }
}

#[test]
fn faults_count_in_what_is_passed_over_too_except_in_a_search() {
    for (inside, fault) in [
        ("<b x=1/>", "!a tag is broken"),
        ("<b>R&D</b>", "<b>!an & starts no reference"),
        ("<b/><!DOCTYPE r [<!ENTITY e 'x'>]>", "<b>!LateEntities"),
    ] {
        let document = format!("<r>{inside}<c/></r>");
        assert_eq!(strict(&document), fault);
        assert_eq!(walk(&document, Leniency::Search), "<b><c>");
    }
    assert_eq!(walk("<r><a v=1/></r>", Leniency::Search), "<a>!a tag is broken");
}

#[test]
fn a_bare_ampersand_can_be_forgiven() {
    assert_eq!(walk("<r><t>R&D &amp; Q&A</t></r>", Leniency::BareAmpersands), "<t>R&D & Q&A");
}

#[test]
fn nothing_depends_on_where_the_window_ends() {
    for padding in 950..1030 {
        let document = format!("<r>{}<a v='1<2'/><!-- < --><t>é&lt;\r\n<![CDATA[<]]></t ></r>", " ".repeat(padding));
        assert_eq!(strict(document), "<a>1<2<t>é<\n<", "{padding}");
    }
    let long = "é".repeat(200_000);
    assert!(strict(format!("<r><t>{long}</t></r>")) == format!("<t>{long}"));
}

#[test]
fn a_failing_source_is_refused_in_its_own_words_after_what_it_gave() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(Error::malformed("bad checksum").into())
        }
    }
    let settings = Settings::new(4, |_| Error::malformed("bad XML"));
    let mut xml: Reader = Reader::open(Box::new(b"<r/>".chain(Failing)), settings, None).unwrap();
    assert_eq!(xml.finish(), Err(Error::malformed("bad checksum")));
}

#[test]
fn a_prefix_means_what_it_is_bound_to_in_scope() {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct IsOurs(bool);
    impl Namespace for IsOurs {
        fn from_uri(uri: &str) -> Self {
            Self(uri == "urn:ours")
        }
    }
    let document = b"<r xmlns:p='urn:ours'><p:a/><p:a xmlns:p='urn:other'/><p:a/><a/><a xmlns='urn:ours'/></r>";
    let (mut xml, mut seen) = (open::<IsOurs>(document, Leniency::None).unwrap(), Vec::new());
    while xml.next_child(Element::ROOT).unwrap() {
        seen.push(xml.tag().name().0.0);
    }
    assert_eq!(seen, [true, false, true, false, true]);
    assert_eq!(xml.step(None), Ok(Event::EndOfDocument));
}

#[test]
fn nuls_are_refused_wherever_they_could_have_been_markup() {
    for document in ["<r><b/>\0\0\0\0<b/></r>", "<r><b/>\0b/></r>", "<r><a\0\0\0\0\0\0/></r>", "<r><a v='\0'/></r>"] {
        assert!(strict(document).ends_with("overwritten with NULs"), "{document:?}");
    }
    assert_eq!(strict("<r><t>a\0b</t></r>\n\0\0\0\0\0\0"), "<t>a\0b");
}
