//! Web archives as Excel, browsers and hand-made templates write them.

use rowgate_sdk::testing::{Parsed, Value, run};
use rowgate_sdk::{Error, Options, Result, WarningCode};

const TOP: &str = "MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\tboundary=\"a;=b\"\r\n\r\n";

fn read(file: impl AsRef<[u8]>, table: Option<&str>) -> Result<Parsed> {
    let mut options = Options::default();
    options.table = table.map(String::from);
    run(rowgate_markup::parse, file, &options)
}

/// Each part is a location, a type and a quoted-printable body.
fn archive(parts: &[(&str, &str, &str)]) -> String {
    let part = |(location, kind, body): &(&str, &str, &str)| {
        let headers = format!("Content-Location: {location}\r\nContent-Type: text/{kind}");
        format!("--a;=b \r\n{headers}\r\nContent-Transfer-Encoding: Quoted-Printable\r\n\r\n{body}\r\n")
    };
    format!("{TOP}{}--a;=b--\r\n", parts.iter().map(part).collect::<String>())
}

fn workbook() -> String {
    let listed = |name: &str, page: &str| {
        format!(
            "<x:ExcelWorksheet><x:Name>{name}</x:Name><x:WorksheetSource HRef=3D\"B%20f/{page}\"/></x:ExcelWorksheet>"
        )
    };
    let frameset =
        format!("<!--[if mso]>{}{}<x:Date1904/><![endif]-->", listed("Old", "1.htm"), listed("R&amp;D", "2.htm"));
    let sheet =
        "<link rel=3DStylesheet href=3Ds.css><table><td class=3Dt>12<td class=3Dd x:num=3D\"24108\">1/2/70</table>";
    archive(&[
        ("file:///C:/x/B.htm", "html", &frameset),
        ("file:///C:/x/B f/tabstrip.htm", "html", "<table><td>Old<td>R&amp;D</table>"),
        ("file:///C:/x/B f/1.htm", "html", "<!--<x:Visible>SheetHidden</x:Visible>--><table><td>old</table>"),
        ("file:///C:/x/B f/2.htm", "html", sheet),
        ("file:///C:/x/B f/s.css", "css", r#".t{mso-number-format:"\@"} .d{mso-number-format:"m\/d\/yy"}"#),
    ])
}

#[test]
fn a_workbook_has_its_sheets_names_formats_and_epoch() {
    let parsed = read(workbook(), None).unwrap();
    let listed: Vec<_> = parsed.listed_tables.iter().map(|table| (table.name.as_str(), table.hidden)).collect();
    assert_eq!(listed, [("Table 1", false), ("Old", true), ("R&D", false)]);
    assert_eq!(parsed.values(), [[Value::String("12".into()), Value::Date(1)]]);
    assert_eq!(parsed.warnings, []);
    assert_eq!(read(workbook(), Some("Old")).unwrap().text(), [["old"]]);
}

#[test]
fn only_a_style_sheet_that_is_linked_for_the_screen_applies() {
    let links = "<link rel=3Dstylesheet href=3D../a.css><link rel=3Dstylesheet media=3Dprint href=3D/b.css>";
    let file = archive(&[
        ("https://s.invalid/p/q?r=/", "html", &format!("{links}<table><td>1<a>2</a><b>3</b><i>4</i></table>")),
        ("https://s.invalid/a.css", "css", "a{display:none}"),
        ("https://s.invalid/b.css", "css", "b{display:none}"),
        ("https://s.invalid/c.css", "css", "i{display:none}"),
    ]);
    assert_eq!(read(file, None).unwrap().text(), [["134"]]);
}

#[test]
fn escapes_survive_the_edges_of_blocks_and_careless_writers() {
    let rows = "<tr><td>=C3=a5= \r\né a=z =\n=E6=9D=\r\n=B1\r\n--a;=bc".replace("=bc", "=3Dbc").repeat(5000);
    for padding in 0..12 {
        let page = format!("{}<table>{rows}</table>", " ".repeat(padding));
        assert_eq!(read(archive(&[("a", "html", &page)]), None).unwrap().text(), vec![["åé a=z 東 --a;=bc"]; 5000]);
    }
}

#[test]
fn a_page_may_stand_alone_or_in_an_inner_multipart() {
    let page = "Content-Type: text/html; charset=koi8-r\nContent-Transfer-Encoding: quoted-printable\n\n<table><td>=E4=C1</table>\n";
    let inner = format!("--a;=b\nContent-Type: multipart/alternative; boundary=c\n\n--c\n\ntext\n--c\n{page}--c--\n");
    for file in [format!("\u{feff}\nMIME-Version: 1.0\n{page}"), format!("{TOP}{inner}--a;=b--")] {
        assert_eq!(read(file, None).unwrap().text(), [["Да"]]);
    }
    let unclosed = read(format!("{TOP}--a;=b\n{page}</html>\n"), None).unwrap();
    assert_eq!(unclosed.warnings[0].code, WarningCode::SkippedRows);
}

#[test]
fn text_that_only_starts_alike_is_declined() {
    let email = format!("From: a@b.invalid\r\nTo: c@d.invalid\r\n{}", workbook());
    for text in
        ["From: 1 May\nTo: 9 May\n\na,b\n<td>1,2\n", "From:,To:\n1,2\n", "MIME-Version: 1.0\n\n<table><td>1", &email]
    {
        assert_eq!(read(text, None).unwrap_err(), Error::Declined, "{text}");
    }
}

#[test]
fn no_damage_causes_a_panic() {
    let (sound, mut random, mut read_count) = (workbook().into_bytes(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let mut file = sound.clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..file.len() - 8);
            file.splice(at..at + random.usize(..8), random.choice(*b"=\n\r-\"/:\0\xC3 "));
        }
        read_count += usize::from(read(file, None).is_ok());
    }
    assert!(read_count > 100, "{read_count}");
}
