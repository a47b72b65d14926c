//! Files that are recognised and never read.

use infer::MatcherType;

use crate::model::catalog::Catalog;
use crate::model::problem::{Code, Problem};

struct Foreign {
    what: String,
    instead: &'static str,
}

const A_TABLE: &str = "send the table as CSV, xlsx, JSON or Parquet";
const PICKLE: &str = "a Python pickle";
const REPACK: &str = "unpack it, or pack the file with zip, tar, gzip or zstd";

/// Extensions and media types that refuse a file in another format, whether or not their own is read.
const CLAIMS: &[(&str, &[&str])] = &[
    ("a PDF", &["pdf", "application/pdf"]),
    ("an executable", &["exe", "dll", "msi", "application/x-msdownload"]),
    ("an image", &["png", "jpg", "jpeg", "gif", "bmp", "webp", "tif", "tiff", "image/png", "image/jpeg", "image/gif"]),
    ("an old Word document", &["doc", "application/msword"]),
    ("a Word document", &["docx"]),
    ("a presentation", &["ppt", "pptx"]),
    ("an HDF5 file", &["h5", "hdf5"]),
    ("a Python pickle", &["pkl", "pickle"]),
    ("an SQLite database", &["sqlite", "sqlite3"]),
    ("an archive that is not read", &["7z", "rar"]),
    ("an archive", &["tar", "bz2", "xz"]),
];

/// What an extension or a media type says that a file is.
pub fn claim(word: &str) -> Option<&'static str> {
    CLAIMS.iter().find(|(_, words)| words.contains(&word)).map(|(what, _)| *what)
}

/// The refusal for content that no parser takes.
pub fn unsupported(head: &[u8], catalog: &Catalog) -> Problem {
    let detail = match identify(head) {
        Some(Foreign { what, instead }) => format!("the file is {what}, which is not read; {instead}"),
        None => format!("the file is in none of the formats that are read; send one of {}", catalog.format_names()),
    };
    Problem::new(Code::UnsupportedFormat, detail)
}

pub fn is_foreign(head: &[u8]) -> bool {
    identify(head).is_some()
}

fn identify(head: &[u8]) -> Option<Foreign> {
    let foreign = |what: &str, instead| Some(Foreign { what: what.into(), instead });
    let contains = |needle: &[u8]| memchr::memmem::find(head, needle).is_some();
    match head {
        // These can be printable throughout, so each needs a second sign.
        [b'%', b'P', b'D', b'F', b'-', ..] if contains(b" obj") => return foreign("a PDF", A_TABLE),
        [b'{', b'\\', b'r', b't', b'f', b'1', b'\\', ..] => return foreign("an RTF document", A_TABLE),
        [b'(', b'l' | b'd', b'p', b'0' | b'1', b'\n', ..] => return foreign(PICKLE, A_TABLE),
        [b'c', ..] if head.starts_with(b"ccopy_reg\n") || is_pickled_call(head) => {
            return foreign(PICKLE, A_TABLE);
        }
        _ if could_be_text(head) => return None,
        [0x80, 2..=5, ..] => return foreign(PICKLE, A_TABLE),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => return foreign("a NumPy array", A_TABLE),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => return foreign("an Office or OLE file that holds no workbook", A_TABLE),
        _ => {}
    }
    let kind = infer::get(head)?;
    let named = |what: &str| format!("{what} ({})", kind.extension());
    match (kind.matcher_type(), kind.extension()) {
        (_, "pdf") => foreign("a PDF", A_TABLE),
        (_, "sqlite" | "docx" | "tar" | "bz2" | "xz") => None,
        (_, name @ ("7z" | "rar" | "lz4" | "lz")) => foreign(&format!("a {name} archive"), REPACK),
        (MatcherType::App, "der" | "pem") | (MatcherType::Text, _) => None,
        (MatcherType::App, _) => foreign(&named("an executable"), A_TABLE),
        (MatcherType::Image, _) => foreign(&named("an image"), A_TABLE),
        (MatcherType::Audio | MatcherType::Video, _) => foreign(&named("a recording"), A_TABLE),
        _ => foreign(&format!("of type {}", kind.mime_type()), A_TABLE),
    }
}

/// A pickle in text that calls a function: `c` and a module, a name, the arguments, and `tR` to call it.
///
/// ```text
/// cmath          class,note
/// sqrt           tRNA,transfer RNA.      This one only has the same letters.
/// (I4
/// tR.
/// ```
fn is_pickled_call(head: &[u8]) -> bool {
    let is_name = |line: &[u8]| line.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte));
    match head.splitn(3, |byte| *byte == b'\n').collect::<Vec<_>>()[..] {
        [module, name, rest @ [b'(' | b'p', .., b'.']] => {
            is_name(module) && is_name(name) && rest.contains(&b'(') && memchr::memmem::find(rest, b"tR").is_some()
        }
        _ => false,
    }
}

/// A printable signature alone must never condemn text: `BMI,age` starts like a bitmap.
fn could_be_text(head: &[u8]) -> bool {
    let is_control = |byte: &u8| matches!(byte, 0..=8 | 0x0E..=0x19);
    let narrow = head.iter().filter(|byte| is_control(byte)).count() <= head.len() / 200 && !head.starts_with(&[0x80]);
    // UTF-16 and UTF-32 keep their zero bytes at regular places, and never have a character that is all zero.
    let wide = |width: usize| {
        let units = || head.chunks_exact(width).map(|unit| unit.iter().filter(|byte| **byte == 0).count());
        units().all(|zeros| zeros < width)
            && units().filter(|zeros| *zeros == width - 1).count() * 2 > head.len() / width
    };
    narrow || head.starts_with(b"\xFF\xFE") || head.starts_with(b"\xFE\xFF") || wide(2) || wide(4)
}
