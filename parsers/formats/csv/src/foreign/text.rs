//! Text that is no table.

use rowgate_sdk::{Error, Remedy, Result};

use crate::sniff::lines;

/// The signs must show within so many lines.
const LINES: usize = 40;
/// They must still hold for so many, since a table may follow a long list of settings.
const CONFIRMING_LINES: usize = 1000;

const A_TABLE: &str = "send the table as CSV, xlsx, JSON or Parquet";
const STATEMENT: &str = "download the statement as CSV or xlsx";
const SAVE_AS: &str = "open it in a spreadsheet, and save it as xlsx or CSV";
const EXPORT: &str = "export it as CSV";
const ANOTHER_PARSERS: &str = "leave `format` out";

struct Kind {
    what: &'static str,
    instead: &'static str,
    /// Takes the first lines that are not blank, of which there is at least one.
    has_signs: fn(&[&str]) -> bool,
}

/// The more particular go first, since many of them are also lines of `key: value`.
const KINDS: &[Kind] = &[
    Kind { what: "a Quicken file (QIF)", instead: STATEMENT, has_signs: is_qif },
    Kind { what: "an OFX statement", instead: STATEMENT, has_signs: is_ofx },
    Kind { what: "a SWIFT statement (MT940 or the like)", instead: STATEMENT, has_signs: is_mt940 },
    Kind { what: "a SYLK sheet", instead: SAVE_AS, has_signs: is_sylk },
    Kind { what: "a DIF sheet", instead: SAVE_AS, has_signs: is_dif },
    Kind { what: "a vCard address book", instead: EXPORT, has_signs: |top| is_versit(top, "BEGIN:VCARD") },
    Kind { what: "an iCalendar file", instead: EXPORT, has_signs: |top| is_versit(top, "BEGIN:VCALENDAR") },
    Kind { what: "a web archive (MHTML)", instead: ANOTHER_PARSERS, has_signs: is_mhtml },
    Kind { what: "an email", instead: "send the attachment that holds the table", has_signs: is_email },
    Kind { what: "a directory export (LDIF)", instead: EXPORT, has_signs: is_ldif },
    Kind { what: "an EDIFACT message", instead: A_TABLE, has_signs: is_edifact },
    Kind { what: "an X12 message", instead: A_TABLE, has_signs: is_x12 },
    Kind { what: "a key or certificate (PEM)", instead: A_TABLE, has_signs: is_pem },
    Kind { what: "an SPSS portable file", instead: EXPORT, has_signs: is_spss_portable },
    Kind { what: "XML", instead: ANOTHER_PARSERS, has_signs: is_xml },
    Kind { what: "an SQL script", instead: "load it into a database, and export the table as CSV", has_signs: is_sql },
    Kind { what: "a settings file (INI or TOML)", instead: A_TABLE, has_signs: is_ini },
    Kind { what: "YAML", instead: "convert it to JSON, or send the table as CSV", has_signs: is_yaml },
];

pub fn refuse_text(head: &[u8]) -> Result {
    if starts_like_a_table(head) {
        return Ok(());
    }
    let text = || {
        let lines = lines(head).map_while(|line| str::from_utf8(line.trim_ascii_end()).ok());
        lines.filter(|line| !line.is_empty())
    };
    let top: Vec<_> = text().take(LINES).collect();
    let is_confirmed = |kind: &&Kind| (kind.has_signs)(&text().take(CONFIRMING_LINES).collect::<Vec<_>>());
    let mut kinds = KINDS.iter().filter(|kind| !top.is_empty() && (kind.has_signs)(&top));
    let Some(Kind { what, instead, .. }) = kinds.find(is_confirmed) else { return Ok(()) };
    let message = format!(
        "the file is {what}, which is not read as delimited text; {instead}, or set `delimiter` to read its lines as rows"
    );
    Err(Error::unsupported_format(message).remedy(Remedy::new("Read each line as one cell", "delimiter", "none")))
}

/// Spares most files the search: few kinds start with a plain or quoted name and then a usual delimiter.
fn starts_like_a_table(head: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'"' | b' ' | b'.' | 0x80..);
    let after_name = &head[head.iter().take_while(|byte| is_in_name(byte)).count()..];
    match after_name {
        [b',' | b'\t', ..] => true,
        [b'|', ..] => !head.starts_with(b"ISA|"),
        // A semicolon also ends a statement of SQL, and starts a comment in an INI file.
        [b';', next, ..] => after_name.len() < head.len() && !next.is_ascii_control() && !head.starts_with(b"ID;P"),
        _ => false,
    }
}

/// In any case.
fn starts(line: &str, prefix: &str) -> bool {
    line.as_bytes().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

fn starts_with_any(line: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| starts(line, prefix))
}

/// The lines from the first that is no comment.
fn below_comments<'t>(top: &'t [&'t str], marks: &[&str]) -> &'t [&'t str] {
    &top[top.iter().take_while(|line| starts_with_any(line, marks)).count()..]
}

/// `!Type:Bank`, and a `^` that ends a record.
fn is_qif(top: &[&str]) -> bool {
    starts_with_any(top[0], &["!Type:", "!Account", "!Option:", "!Clear:"])
        && top.iter().any(|line| line.starts_with('^'))
}

/// `OFXHEADER:100` or the root, and another of its tags.
fn is_ofx(top: &[&str]) -> bool {
    starts_with_any(top[0].trim_start(), &["OFXHEADER:", "<OFX>", "<?OFX", "<OFC>"])
        && top.iter().any(|line| {
            ["DATA:OFXSGML", "<SIGNON", "<BANKMSGS", "<STMT", "<ACCTSTMT"].iter().any(|tag| line.contains(tag))
        })
}

/// The reference `:20:` near the start, and the account `:25:` or a balance.
fn is_mt940(top: &[&str]) -> bool {
    top.iter().take(5).any(|line| line.starts_with(":20:") || (line.starts_with("{1:") && line.contains("{2:")))
        && top.iter().any(|line| starts_with_any(line, &[":25:", ":28C:", ":60F:", ":61:", ":32A:"]))
}

/// `ID;PWXL`, and records that are all of SYLK's kinds, with a cell or a format among them.
fn is_sylk(top: &[&str]) -> bool {
    let is_record =
        |line: &&str| *line == "E" || starts_with_any(line, &["P;", "F;", "B;", "C;", "O;", "W;", "NN;", "NE;", "NU;"]);
    top[0].starts_with("ID;P")
        && top[1..].iter().take(5).all(is_record)
        && top.iter().any(|line| ["C;X", "C;Y", "C;K", "P;PGeneral"].iter().any(|start| line.starts_with(start)))
}

fn is_dif(top: &[&str]) -> bool {
    top.starts_with(&["TABLE", "0,1"]) && top.iter().any(|line| matches!(*line, "VECTORS" | "TUPLES"))
}

/// vCard and iCalendar: the opening line, and a version or a closing one.
fn is_versit(top: &[&str], opening: &str) -> bool {
    top[0].eq_ignore_ascii_case(opening)
        && top.iter().any(|line| starts_with_any(line, &["VERSION:", "END:V", "PRODID:"]))
}

/// The lines at the top that are `Name: value`, or that continue one.
fn mail_headers<'t>(top: &'t [&'t str]) -> &'t [&'t str] {
    let top = if top[0].starts_with("From ") { &top[1..] } else { top };
    let is_header = |line: &&&str| line.starts_with([' ', '\t']) || key_of(line).is_some_and(|key| !key.contains(' '));
    &top[..top.iter().take_while(is_header).count()]
}

fn is_mhtml(top: &[&str]) -> bool {
    let headers = mail_headers(top);
    let is_saved_page = |line: &&str| {
        starts_with_any(
            line,
            &["X-Document-Type:", "Snapshot-Content-Location:", "From: <Saved by", "From: \"Saved by"],
        )
    };
    let is_multipart = |line: &&str| starts(line, "Content-Type: multipart/related");
    headers.iter().any(|line| starts(line, "MIME-Version:"))
        && (headers.iter().any(is_saved_page)
            || (headers.iter().any(is_multipart) && !headers.iter().any(|line| starts(line, "To:"))))
}

/// Two headers that only a mail program writes, or one beside a sender. `From:` and `To:` alone may head a report.
fn is_email(top: &[&str]) -> bool {
    const BY_PROGRAMS: &[&str] = &[
        "MIME-Version: 1",
        "Message-ID: <",
        "Return-Path: <",
        "Received: from",
        "Received: by",
        "Delivered-To:",
        "DKIM-Signature:",
        "Content-Type: text/",
        "Content-Type: multipart/",
        "Content-Transfer-Encoding:",
    ];
    let headers = mail_headers(top);
    let has = |name: &str| headers.iter().any(|line| starts(line, name));
    let has_address = |name: &str| headers.iter().any(|line| starts(line, name) && line.contains('@'));
    let has_envelope = has_address("From:") && has_address("To:") && has("Subject:") && has("Date:");
    BY_PROGRAMS.iter().filter(|name| has(name)).count() + usize::from(has_address("From:")) + usize::from(has_envelope)
        >= 2
}

/// A first entry `dn: cn=Ann,dc=example`, and its attributes.
fn is_ldif(top: &[&str]) -> bool {
    let entries = below_comments(top, &["#", "version: 1"]);
    entries.first().is_some_and(|first| starts(first, "dn::") || (starts(first, "dn:") && first.contains('=')))
        && entries.iter().any(|line| starts_with_any(line, &["objectClass:", "changetype:", "cn:", "uid:", "mail:"]))
}

fn is_edifact(top: &[&str]) -> bool {
    starts_with_any(top[0], &["UNA:", "UNB+", "UNH+"])
        && top.iter().any(|line| ["UNH+", "BGM+"].iter().any(|tag| line.contains(tag) && !top[0].starts_with(tag)))
}

/// The envelope `ISA*00*`, and the group `GS*` with the same separator.
fn is_x12(top: &[&str]) -> bool {
    let [b'I', b'S', b'A', separator, b'0', _, again, ..] = *top[0].as_bytes() else { return false };
    separator == again
        && separator != b','
        && top.iter().any(|line| line.contains(&format!("GS{}", char::from(separator))))
}

/// The opening line, and Base64 or the closing line.
fn is_pem(top: &[&str]) -> bool {
    let is_base64 = |line: &str| {
        line.len() >= 60 && line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
    };
    let opening = top.iter().position(|line| line.starts_with("-----BEGIN ") && line.ends_with("-----"));
    // A quote above it would make it a value in a table.
    opening.is_some_and(|at| {
        !top[..at].iter().any(|line| line.contains('"'))
            && top[at..].iter().any(|line| line.starts_with("-----END ") || is_base64(line))
    })
}

fn is_spss_portable(top: &[&str]) -> bool {
    top[0].contains("SPSS PORT FILE") && top.concat().contains("SPSSPORT")
}

/// A declaration and an element, or an element that is alone on its line and others below it.
fn is_xml(top: &[&str]) -> bool {
    let is_tag = |line: &&str| line.trim_start().starts_with('<') && line.ends_with('>');
    let first = top[0].trim_start();
    if first.starts_with("<?xml ") || starts(first, "<!DOCTYPE ") {
        return first[1..].contains('<') || top[1..].iter().any(|line| line.trim_start().starts_with('<'));
    }
    // A column of HTML has each element closed on its own line.
    is_tag(&first)
        && !first.contains("</")
        && !first.ends_with("/>")
        && top.iter().all(is_tag)
        && top[1..].iter().any(|line| line.contains("</") || line.ends_with("/>"))
}

/// A first statement or a dump's banner, and a statement that makes or fills a table.
fn is_sql(top: &[&str]) -> bool {
    const OPENINGS: &[&str] = &[
        "CREATE ",
        "INSERT INTO ",
        "DROP ",
        "SET ",
        "USE ",
        "BEGIN;",
        "BEGIN TRANSACTION",
        "START TRANSACTION",
        "PRAGMA ",
        "LOCK TABLES ",
        "ALTER ",
        "DELETE FROM ",
        "TRUNCATE ",
        "INSERT [",
        "\\restrict ",
        "\\connect ",
    ];
    let statements = below_comments(top, &["--", "/*", "# ", " *"]);
    let has_banner = top[..top.len() - statements.len()].iter().any(|line| {
        line.ends_with(" dump")
            || line.contains("SQL dump")
            || line.contains("SQL Dump")
            || line.contains("MariaDB dump")
    });
    let is_statement = |line: &&str| starts_with_any(line, OPENINGS) && line.ends_with(';');
    let fills_table = |line: &&str| {
        (starts_with_any(line, &["CREATE TABLE ", "INSERT INTO ", "INSERT ["]) && line.contains('('))
            || (starts(line, "COPY ") && line.ends_with("FROM stdin;"))
    };
    let is_ended = top.iter().any(|line| line.ends_with([';', '(']) || *line == "GO" || line.contains("VALUES"));
    (has_banner && (top.iter().any(is_statement) || top.iter().any(|line| line.starts_with("/*!"))))
        || (statements.first().is_some_and(|first| starts_with_any(first, OPENINGS))
            && statements.iter().any(fills_table)
            && is_ended)
}

/// A `[section]`, and lines that are nearly all `key = value`. Some instruments write such lines above a table.
fn is_ini(top: &[&str]) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || " ._-\"':/[]".contains(c));
    let is_section = |line: &&&str| line.strip_prefix('[').and_then(|line| line.strip_suffix(']')).is_some_and(is_name);
    let is_setting = |line: &&&str| line.split_once('=').is_some_and(|(key, _)| is_name(key.trim()));
    let is_aside = |line: &&&str| line.starts_with(['#', ';', ' ', '\t', ']', '}']) && !is_setting(line);
    let lines = || top.iter().filter(|line| !is_aside(line));
    let others = || lines().filter(|line| !is_section(line) && !is_setting(line)).count();
    top.iter().any(|line| is_section(&line)) && lines().any(|line| is_setting(&line)) && others() * 20 < top.len()
}

/// Lines that are all keys or items, with the start of a document or with nesting. Keys alone may be one column.
fn is_yaml(top: &[&str]) -> bool {
    let is_comment = |line: &str| line.trim_start().starts_with('#');
    let is_mark = |line: &str| matches!(line, "---" | "...") || starts_with_any(line, &["%YAML", "--- !"]);
    let is_item = |line: &str| line.trim_start().starts_with("- ") || line.trim_start() == "-";
    let has_key = |line: &str| key_of(line.trim_start().trim_start_matches("- ").trim_start_matches('{')).is_some();
    let fits =
        |line: &&str| has_key(line) || is_item(line) || is_mark(line) || is_comment(line) || line.starts_with("  ");
    if !top.iter().all(fits) || !top.iter().any(|line| has_key(line)) {
        return false;
    }
    let lines: Vec<_> = top.iter().copied().filter(|line| !is_comment(line)).collect();
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let is_nested = lines.windows(2).any(|pair| {
        let opens = pair[0].ends_with(':') || is_item(pair[0]);
        (opens && has_key(pair[1]) && indent(pair[1]) > indent(pair[0])) || (pair[0].ends_with(':') && is_item(pair[1]))
    });
    let is_list_of_records = lines.len() > 1 && lines.iter().all(|line| is_item(line) && has_key(line));
    lines.first().is_some_and(|first| indent(first) == 0 && (is_mark(first) || is_nested || is_list_of_records))
}

/// Of `key: value` or `key:`.
fn key_of(line: &str) -> Option<&str> {
    let (key, value) = line.split_once(':')?;
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || " ._-/$\"'".contains(c));
    (is_key && (value.is_empty() || value.starts_with([' ', '\t']))).then_some(key)
}
