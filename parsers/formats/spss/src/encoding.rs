//! The encoding that a file states.

use rowgate_statistics::Charset;

use crate::records::Records;

/// Where the name and the code page disagree, the name has proved right.
pub fn stated(records: &Records) -> Charset {
    let name = records.encoding.as_deref().unwrap_or_default().to_ascii_lowercase();
    match name.strip_prefix("cp").or_else(|| name.strip_prefix("windows-")).map(str::parse) {
        Some(Ok(number)) => code_page(number),
        _ if name.is_empty() => code_page(records.code_page),
        _ => Charset::named(&name),
    }
}

fn code_page(number: i32) -> Charset {
    Charset::named(&match number {
        // These mean ASCII, which old versions said of any text.
        ..=0 | 2 | 3 | 20_127 => return Charset::Unstated,
        819 => "iso-8859-1".into(),
        874 | 9066 => "windows-874".into(),
        10_000 => "macintosh".into(),
        10_007 => "x-mac-cyrillic".into(),
        20_866 => "koi8-r".into(),
        20_932 | 51_932 => "euc-jp".into(),
        21_866 => "koi8-u".into(),
        28_591..=28_606 => format!("iso-8859-{}", number - 28_590),
        51_936 | 54_936 => "gb18030".into(),
        51_949 => "euc-kr".into(),
        65_001 => "utf-8".into(),
        _ => format!("cp{number}"),
    })
}
