//! Which markup a file is, if any: delimited text may start with `<` too.

use rowgate_sdk::{Error, Options, Output, Result};

use crate::source::HeadAndTail;

pub enum Kind {
    /// If it is not certain and has no table in it, it is declined, and may then be read as delimited text.
    Html {
        is_certain: bool,
    },
    SpreadsheetMl,
    Xml,
    /// If its headers bear that out.
    Mhtml,
}

const PAGE_TAGS: [&str; 12] =
    ["html", "head", "body", "meta", "link", "style", "script", "table", "thead", "tbody", "tr", "frameset"];
const CONTENT_TAGS: [&str; 28] = [
    "a", "b", "br", "caption", "center", "div", "font", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr",
    "i", "img", "input", "label", "main", "p", "pre", "section", "span", "strong", "title", "u",
];

pub fn kind(ends: &HeadAndTail, options: &Options, output: &mut Output) -> Result<Kind> {
    let head = ends.head.trim_start();
    let format = options.format.as_deref().unwrap_or("");
    if !head.starts_with('<') && !["html", "htm", "xhtml", "spreadsheetml", "xml"].contains(&format) {
        // With a delimiter, the uploader is asking for its lines.
        return if options.delimiter.is_some() && format.is_empty() { Err(Error::Declined) } else { Ok(Kind::Mhtml) };
    }
    let body = after_prolog(head);
    let prolog = &head[..head.len() - body.len()];
    let root = tag_name(body);
    let local_name = root.rsplit(':').next().unwrap_or(root);
    let (root_tag, after_root) = body.split_once('>').unwrap_or((body, ""));
    let is_xml = prolog.contains("<?xml") || prolog.contains("<!doctype") || root_tag.contains("xmlns");
    let is_format_given = options.format.is_some();

    if !is_xml && !is_format_given && after_root.starts_with([',', ';', '|']) {
        return Err(Error::Declined);
    }
    let is_workbook = local_name == "workbook" && (body.contains(":office:spreadsheet") || body.contains("worksheet"));
    if is_workbook || (root.is_empty() && prolog.contains("<!doctype workbook")) {
        return Ok(Kind::SpreadsheetMl);
    }
    report_entities(ends, output)?;
    let has_cells = body.contains("<td") || body.contains("<th>") || body.contains("<th ");
    if prolog.contains("<!doctype html") || root == "html" || (PAGE_TAGS.contains(&root) && has_cells) {
        return Ok(Kind::Html { is_certain: true });
    }
    let is_closed = !root.is_empty() && ends.tail.trim_end().ends_with(&format!("</{root}>"));
    let is_html = PAGE_TAGS.contains(&root) || CONTENT_TAGS.contains(&root);
    if !is_xml && !is_format_given && starts_with_a_record(body) && !is_closed {
        return Err(Error::Declined);
    }
    // Records may have HTML's names, as in `<table><row>`, and no declaration to show that they are XML.
    if format == "xml" && is_closed && !body.contains("</td>") && !body.contains("<td>") {
        return other_xml(local_name, root_tag);
    }
    if (is_html && !is_xml) || (has_cells && (is_html || !is_xml)) || (root.is_empty() && prolog.contains("<!--")) {
        let is_text_by_name = options.has_extension(&["csv", "tsv", "txt"]);
        let ends_in_tag = ends.tail.trim_end().ends_with('>') && ends.tail.contains("</");
        return Ok(Kind::Html { is_certain: is_format_given || (ends_in_tag && !is_text_by_name) });
    }
    if is_xml || is_closed { other_xml(local_name, root_tag) } else { Err(Error::Declined) }
}

pub fn report_entities(ends: &HeadAndTail, output: &mut Output) -> Result {
    let head = ends.head.trim_start();
    let prolog = &head[..head.len() - after_prolog(head).len()];
    if prolog.contains("<!entity") { output.active("XML entity declarations") } else { Ok(()) }
}

/// Skips declarations and comments. One that does not end in sight takes all that is left.
fn after_prolog(mut text: &str) -> &str {
    loop {
        let has_subset = || text.split('>').next().is_some_and(|start| start.contains('['));
        let end = match text.as_bytes() {
            [b'<', b'!', b'-', b'-', ..] => "-->",
            _ if text.starts_with("<!doctype") && has_subset() => "]",
            [b'<', b'!' | b'?', ..] => ">",
            _ => return text,
        };
        text = text.split_once(end).map_or("", |(_, rest)| rest).trim_start_matches([' ', '\t', '\r', '\n', '>']);
    }
}

/// Empty unless the text starts with a tag.
fn tag_name(text: &str) -> &str {
    let name = text.strip_prefix('<').and_then(|tag| tag.split([' ', '\t', '\r', '\n', '/', '>']).next());
    name.filter(|name| name.starts_with(|first: char| first.is_ascii_alphabetic() || "_?".contains(first)))
        .unwrap_or("")
}

/// Whether a delimiter follows an element on the first line, as in `<b>name</b>,price`.
fn starts_with_a_record(text: &str) -> bool {
    let line = text.lines().next().unwrap_or("");
    let before_table = line.split("<table").next().unwrap_or(line);
    [">,", ">;", ">|"].iter().any(|mark| before_table.contains(mark))
}

/// An empty `root` is out of sight, or has a name beyond ASCII, and is left to the XML reader to find.
fn other_xml(root: &str, root_tag: &str) -> Result<Kind> {
    let is_word = root_tag.contains("/wordprocessingml/") || root_tag.contains("/office/2006/xmlpackage");
    let (what, remedy) = match root {
        "svg" => ("an SVG image", "send the data behind it as CSV or xlsx"),
        _ if root == "worddocument" || (is_word && ["document", "package"].contains(&root)) => {
            ("a Word XML document", "copy its table into a spreadsheet, and send that")
        }
        "document" | "document-content" if root_tag.contains("opendocument") => {
            ("a flat OpenDocument file", "save it as ods or xlsx")
        }
        _ => return Ok(Kind::Xml),
    };
    Err(Error::unsupported_format(format_args!("the file is {what}; {remedy}")))
}

pub fn no_elements() -> Error {
    Error::unsupported_format("the file is markup with no elements; export the data again, as CSV or xlsx")
}
