//! The namespaces of OpenDocument that matter here.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Namespace {
    Office,
    Table,
    Text,
    Style,
    Number,
    Drawing,
    Script,
    Form,
    Manifest,
    /// LibreOffice's additions to cells.
    Calc,
    Link,
    Include,
    #[default]
    Other,
}

pub type Name<'a> = (Namespace, &'a str);

impl rowgate_xml::Namespace for Namespace {
    fn from_uri(uri: &str) -> Self {
        match uri.strip_prefix("urn:oasis:names:tc:opendocument:xmlns:").unwrap_or(uri) {
            "office:1.0" => Self::Office,
            "table:1.0" => Self::Table,
            "text:1.0" => Self::Text,
            "style:1.0" => Self::Style,
            "datastyle:1.0" => Self::Number,
            "drawing:1.0" | "dr3d:1.0" => Self::Drawing,
            "script:1.0" | "http://openoffice.org/2000/script" => Self::Script,
            "form:1.0" => Self::Form,
            "manifest:1.0" | "http://openoffice.org/2001/manifest" => Self::Manifest,
            "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0" => Self::Calc,
            "http://www.w3.org/1999/xlink" => Self::Link,
            "http://www.w3.org/2001/XInclude" => Self::Include,
            _ => Self::Other,
        }
    }
}
