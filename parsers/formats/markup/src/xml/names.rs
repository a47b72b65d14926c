//! What an element or an attribute is called, and which attributes are data.

use std::borrow::Cow;

use rowgate_sdk::Result;
use rowgate_xml::{Attribute, Namespace};

pub type Tag<'r> = rowgate_xml::Tag<'r, Space>;

pub struct Name<'r> {
    pub kind: Kind,
    pub space: Space,
    /// No part of its identity: some writers bind a new prefix in every record.
    pub prefix: &'r str,
    pub local: Cow<'r, str>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    #[default]
    Element,
    Attribute,
    /// `<field name="price">`, which stands for `<price>`.
    Field,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    #[default]
    None,
    Xml,
    /// XML Schema, and the older kind in ADO's recordsets.
    Schema,
    SchemaInstance,
    Include,
    /// What .NET adds to the rows of a DataSet.
    DataSet,
    /// By a hash of its URI. If two collide, their elements of one name share a column, and nothing is lost.
    Other(u64),
}

impl Namespace for Space {
    fn from_uri(uri: &str) -> Self {
        match uri {
            "" => Self::None,
            "http://www.w3.org/2001/XMLSchema" | "uuid:BDC6E3F0-6DA3-11d1-A2A3-00AA00C14882" => Self::Schema,
            "http://www.w3.org/2001/XMLSchema-instance" => Self::SchemaInstance,
            "http://www.w3.org/2001/XInclude" | "http://www.w3.org/2003/XInclude" => Self::Include,
            "urn:schemas-microsoft-com:xml-msdata" | "urn:schemas-microsoft-com:xml-diffgram-v1" => Self::DataSet,
            _ => Self::Other(uri.bytes().fold(0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))),
        }
    }
}

impl<'r> Name<'r> {
    #[inline(always)]
    pub fn of_element(tag: &Tag<'r>) -> Self {
        let (space, local) = tag.name();
        Self::new(Kind::Element, space, tag.prefix(), local)
    }

    /// A fragment that was cut from a larger document has prefixes that nothing binds.
    #[inline(always)]
    fn new(kind: Kind, space: Space, prefix: &'r str, local: &'r str) -> Self {
        let space = match prefix {
            _ if prefix.is_empty() || space != Space::None => space,
            "xml" => Space::Xml,
            "xsi" => Space::SchemaInstance,
            unbound => Space::from_uri(unbound),
        };
        Self { kind, space, prefix, local: local.into() }
    }
}

/// Visits the attributes that are data. `kind` is that of their element.
#[inline(always)]
pub fn for_each_attribute(tag: &Tag, kind: Kind, mut visit: impl FnMut(&Name, &str) -> Result) -> Result {
    for attribute in tag.all_attributes() {
        let Attribute { namespace, prefix, name: local, value } = attribute?;
        let name = Name::new(Kind::Attribute, namespace, prefix, local);
        let is_data = match (name.space, local) {
            (Space::None, "name") => kind != Kind::Field,
            // `xsi:type="Refund"` says what a record is, and `xsi:type="xsd:int"` only how it is written.
            (Space::SchemaInstance, "type") => !value.starts_with("xs:") && !value.starts_with("xsd:"),
            // An element with `xsi:nil` is empty, and so null in any case.
            (Space::SchemaInstance, _) | (Space::Xml, "space") | (Space::DataSet, "id" | "rowOrder") => false,
            _ => true,
        };
        if is_data {
            visit(&name, &value)?;
        }
    }
    Ok(())
}

/// Whether text is only the white space that lays a document out.
#[inline]
pub fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| byte <= b' ')
}
