//! Word's tables, as Word shows them.

use rowgate_sdk::testing::{Parsed, Value};
use rowgate_sdk::{Area, AreaKind, WarningCode};

use crate::book::{Book, link};

const STYLES: &str = r#"<styles>
    <style styleId="Beschriftung"><name val="caption"/></style>
    <style styleId="Secret"><basedOn val="Loop"/></style>
    <style styleId="Loop"><basedOn val="Secret"/><rPr><vanish/></rPr></style>
</styles>"#;

/// `[`, `¦` and `]` stand for the marks of a field, and `«text»` for a plain run.
fn document(body: &str) -> Book {
    let mut body = body.replace('«', "<r><t>").replace('»', "</t></r>");
    for (sign, kind) in [('[', "begin"), ('¦', "separate"), (']', "end")] {
        body = body.replace(sign, &format!(r#"<r><fldChar fldCharType="{kind}"/></r>"#));
    }
    Book::default()
        .part("word/document.xml", format!("<document><body>{body}</body></document>"))
        .main_part("word/document.xml")
        .part("word/styles.xml", STYLES)
        .part(
            "word/_rels/document.xml.rels",
            format!("<Relationships>{}</Relationships>", link("s", "styles", "styles.xml")),
        )
}

fn cell(properties: &str, text: &str) -> String {
    format!("<tc><tcPr>{properties}</tcPr><p>«{text}»</p></tc>")
}

fn row(properties: &str, cells: &[(&str, &str)]) -> String {
    let cells: String = cells.iter().map(|(properties, text)| cell(properties, text)).collect();
    format!("<tr><trPr>{properties}</trPr>{cells}</tr>")
}

fn table(text: &str) -> String {
    format!("<tbl>{}</tbl>", row("", &[("", text), ("", text)]))
}

fn read_paragraph(content: &str) -> Parsed {
    document(&format!("<tbl><tr><tc><p>{content}</p></tc>{}</tr></tbl>", cell("", "next"))).read().unwrap()
}

fn text_box(content: &str) -> String {
    let text = format!("<txbxContent>{content}</txbxContent>");
    format!(
        "<r><AlternateContent><Choice><drawing><t>no</t>{text}</drawing></Choice><Fallback><pict>{text}</pict></Fallback></AlternateContent></r>"
    )
}

/// What a paragraph may hold, and the text of its cell.
const SHOWN: [(&str, &str); 17] = [
    ("« a»</p><p/><p>«b »</p><p>", "a\n\nb"),
    (
        "<pPr><tabs><tab/></tabs></pPr><r><t>a</t><tab/><t>b</t><br/><noBreakHyphen/><softHyphen/><t>c</t></r>",
        "a\tb\n-c",
    ),
    (
        "<hyperlink><smartTag>«a»</smartTag></hyperlink><ins>«b»</ins><del><r><tab/></r></del><moveFrom>«x»</moveFrom>«c»",
        "abc",
    ),
    ("<pPr><rPr><del/></rPr></pPr>«1»</p><p>«2»", "12"),
    (r#"<r><rPr><vanish/></rPr><t>7</t></r><r><rPr><rStyle val="Secret"/></rPr><t>7</t></r>«3»"#, "3"),
    (r#"<pPr><pStyle val="Secret"/></pPr>«7»<r><rPr><vanish val="0"/></rPr><t>3</t></r>"#, "3"),
    ("<r><rPr><rPrChange><rPr><vanish/></rPr></rPrChange></rPr><t>3</t></r>", "3"),
    (r#"[<r><instrText>IF </instrText></r>[«REF a»¦«7»]«= 7»¦«3»]<fldSimple instr="PAGE">«4»</fldSimple>"#, "34"),
    ("«3»[«never closed»", "3"),
    (r#"«3»<r><footnoteReference customMarkFollows="1"/><t>7</t></r>"#, "3"),
    (r#"«10»<r><rPr><vertAlign val="superscript"/></rPr><t>-</t><t>1</t><t>2</t></r>«5»"#, "10^-12 5"),
    (r#"<r><sym font="Symbol" char="F0B1"/></r>«5 »<r><rPr><rFonts ascii="Symbol"/></rPr><t>m</t></r>«g»"#, "±5 μg"),
    ("<r><ruby><rt>«とう»</rt><rubyBase>«東»</rubyBase></ruby></r>", "東"),
    (
        r#"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent><r><rPr><rStyle val="PlaceholderText"/></rPr><t>Click</t></r></sdtContent></sdt>"#,
        "",
    ),
    (r#"<sdt><sdtPr><checkbox><checked val="1"/></checkbox></sdtPr><sdtContent>«x»</sdtContent></sdt>« Yes»"#, "☒ Yes"),
    (
        r#"<r><fldChar fldCharType="begin"><ffData><ddList><result val="1"/><listEntry val="a"/><listEntry val="b"/></ddList></ffData></fldChar></r>]"#,
        "b",
    ),
    ("<r><AlternateContent><Choice><symEx/></Choice><Fallback><t>🙂</t></Fallback></AlternateContent></r>", "🙂"),
];

#[test]
fn a_cell_is_the_text_that_shows() {
    let boxed = format!("«1»{}", text_box("<p>«2»</p>"));
    for (content, shown) in SHOWN.into_iter().chain([(&boxed[..], "1\n2")]) {
        let parsed = read_paragraph(content);
        assert_eq!(parsed.text(), [[shown, "next"]], "{content}");
        assert!(parsed.warnings.is_empty() && parsed.active.is_empty(), "{content}");
    }
}

#[test]
fn what_cannot_be_read_as_it_shows_is_warned_of() {
    for (content, read) in [
        ("<oMath><f><num>«1»</num><den>«2»</den></f></oMath>", "1/2"),
        (r#"<r><sym font="Webdings" char="F061"/></r>"#, "\u{fffd}"),
        (r#"<pPr><numPr><numId val="3"/></numPr></pPr>"#, ""),
        ("<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>«Ann»</sdtContent></sdt>", ""),
    ] {
        let parsed = read_paragraph(content);
        assert_eq!((&parsed.text()[0][0][..], parsed.warnings[0].code), (read, WarningCode::BadCell));
    }
}

#[test]
fn a_checkbox_alone_is_a_bool() {
    let old = r#"<r><fldChar fldCharType="begin"><ffData><checkBox><default val="0"/><checked/></checkBox></ffData></fldChar></r>]"#;
    let around_cell = format!("<sdt><sdtPr><checkbox/></sdtPr><sdtContent>{}</sdtContent></sdt>", cell("", "☐"));
    let body = format!("<tbl><sdt><sdtContent><tr><tc><p>{old}</p></tc>{around_cell}</tr></sdtContent></sdt></tbl>");
    assert_eq!(document(&body).read().unwrap().values(), [[Value::Bool(true), Value::Bool(false)]]);
}

fn merged_table() -> String {
    let (starts, continues) =
        (r#"<hMerge val="restart"/><vMerge val="restart"/>"#, r#"<hMerge val="restart"/><vMerge/>"#);
    let rows = [
        row("<tblHeader/>", &[(r#"<gridSpan val="3"/>"#, "title")]),
        row("<tblHeader/>", &[("", "a"), ("", "b"), ("", "c")]),
        row("", &[(starts, "d"), ("<hMerge/>", "d"), ("<vMerge/>", "e")]),
        row("<del/>", &[("", "deleted")]),
        row("", &[(continues, "covered"), ("<hMerge/>", ""), ("", "f")]),
        row(r#"<gridBefore val="1"/><tblHeader/>"#, &[("<cellDel/>", "deleted"), ("", "g")]),
    ];
    format!("<tbl>{}</tbl>", rows.concat())
}

#[test]
fn merged_and_missing_cells_shift_no_value() {
    let parsed = document(&merged_table()).read().unwrap();
    assert_eq!(
        parsed.text().iter().map(|row| row.join(",")).collect::<Vec<_>>(),
        ["title", "a,b,c", "d,,e", ",,f", ",,g"]
    );
    let merged = |rows, columns| Area::new(AreaKind::Merged, rows, columns);
    assert_eq!(
        parsed.tables[0].areas,
        [Area::rows(AreaKind::Header, 2..=2), merged(1..=1, 1..=3), merged(3..=4, 1..=2)]
    );
    assert_eq!(parsed.warnings.iter().map(|warning| warning.row).collect::<Vec<_>>(), [Some(4)]);
}

#[test]
fn borders_that_nearly_line_up_make_no_column() {
    let wide = r#"<gridSpan val="2"/>"#;
    let rows = [row("", &[(wide, "a"), ("", "b")]), row("", &[("", "1"), (wide, "2")])].concat();
    let grid = r#"<tblGrid><gridCol w="2000"/><gridCol w="14"/><gridCol w="2000"/></tblGrid>"#;
    let parsed = document(&format!("<tbl>{grid}{rows}</tbl>")).read().unwrap();
    assert_eq!(parsed.text(), [["a", "b"], ["1", "2"]]);
    assert_eq!(parsed.tables[0].areas, []);
    let tokens = table("a").replace("<tbl>", r#"<tbl><tblGrid><gridCol w="100"/><gridCol w="100"/></tblGrid>"#);
    assert_eq!(document(&tokens).read().unwrap().text(), [["a", "a"]]);
}

#[test]
fn inner_tables_are_listed_once_and_last() {
    let frame = format!("<tbl><tr><tc>{}<p/></tc></tr></tbl>", table("nested"));
    let book = document(&format!("{frame}<p>{}</p>{}", text_box(&table("boxed")), table("last")));
    let all = book.read_with(|options| options.table = Some("*".into())).unwrap();
    let firsts: Vec<_> =
        all.tables.iter().map(|table| (table.index.unwrap(), table.rows[0].cells[0].to_string())).collect();
    assert_eq!(firsts, [(1, "last".into()), (2, "nested".into()), (3, "boxed".into())]);
    assert_eq!(book.read_with(|options| options.table = Some("1".into())).unwrap().text(), [["nested\nnested"]]);
}

#[test]
fn a_table_is_named_by_its_title_or_by_the_caption_on_the_usual_side() {
    let caption = |text| format!(r#"<p><pPr><pStyle val="Beschriftung"/></pPr>«{text}»</p><p/>"#);
    let titled = table("x").replace("<tbl>", r#"<p>«prose»</p><tbl><tblPr><tblCaption val="Title"/></tblPr>"#);
    for body in
        [[caption("A"), table("x"), caption("B"), table("x")], [table("x"), caption("A"), table("x"), caption("B")]]
    {
        let parsed =
            document(&format!("{}{titled}{}{}", body.concat(), caption("Figure 1"), table("x"))).read().unwrap();
        assert_eq!(
            parsed.listed_tables.iter().map(|table| &table.name).collect::<Vec<_>>(),
            ["A", "B", "Title", "Table 4"]
        );
    }
}

#[test]
fn only_a_fields_name_makes_it_active() {
    for (field, is_active) in [
        ("[<instrText> d</instrText><delInstrText>x</delInstrText><instrText>De a b</instrText>]", true),
        ("<del>[<delInstrText>DDEAUTO a b</delInstrText>]</del>", true),
        ("[«DDEAUTO»", true),
        ("[<instrText>IF </instrText>[<instrText>DDE a b</instrText>]]", true),
        ("[<instrText>REF DDE</instrText>¦«DDE»]", false),
        ("[<instrText>DDE_LINK1</instrText>]", false),
        ("[<instrText>=</instrText>[<instrText>PAGE</instrText>]<instrText>DDE</instrText>]", false),
    ] {
        assert_eq!(!read_paragraph(field).active.is_empty(), is_active, "{field}");
    }
}

#[test]
fn elements_in_any_order_never_panic() {
    let cells: String = SHOWN.iter().map(|(content, _)| format!("<tc><p>{content}</p></tc>")).collect();
    let body =
        format!(r#"{}<tbl><tblGrid><gridCol w="9"/><gridCol w="9"/></tblGrid><tr>{cells}</tr></tbl>"#, merged_table());
    let tags: Vec<_> = body.match_indices('<').map(|(at, _)| at).collect();
    let (mut rng, mut read) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1000 {
        let (mut changed, at) = (body.clone(), tags[rng.usize(..tags.len())]);
        let stray = [
            "[",
            "]",
            &cell("<vMerge/>", "x"),
            &row("<gridBefore val='9'/>", &[]),
            &table("x"),
            "<tcPr><gridSpan val='4294967295'/></tcPr>",
        ];
        changed.insert_str(at, stray[rng.usize(..stray.len())]);
        read += usize::from(document(&changed).read_with(|options| options.table = Some("*".into())).is_ok());
    }
    assert!(read > 500, "only {read} were read");
}
