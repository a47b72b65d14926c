//! Records in XML: which element is the rows, and what becomes of its parts.

use rowgate_sdk::testing::{Parsed, run};
use rowgate_sdk::{Options, Result};

fn read(file: impl AsRef<[u8]>, table: Option<&str>) -> Result<Parsed> {
    let mut options = Options::default();
    options.table = table.map(String::from);
    run(rowgate_markup::parse, file, &options)
}

/// The rows' path and count, and each warning with the paths that it offers.
fn choice(file: &str, table: Option<&str>) -> String {
    let parsed = read(file, table).unwrap();
    let tables =
        parsed.tables.iter().map(|it| format!("{} {}", parsed.listed_tables[it.index.unwrap()].name, it.rows.len()));
    let warnings = parsed.warnings.iter().map(|warning| {
        let offered: Vec<_> = warning.remedies.iter().map(|remedy| remedy.options["table"].as_str()).collect();
        format!("{:?} {}", warning.code, offered.join(" "))
    });
    tables.chain(warnings).collect::<Vec<_>>().join(", ")
}

/// The names and then the rows, with bars between the cells.
fn lines(rows: &str) -> Vec<String> {
    let parsed = read(format!("<?xml version='1.0'?><rows>{rows}</rows>"), None).unwrap();
    let names = parsed.tables[0].columns.iter().map(|column| column.name.clone()).collect();
    [names].into_iter().chain(parsed.text()).map(|cells| cells.join("|")).collect()
}

#[test]
fn the_rows_are_the_most_repeated_records() {
    const P: &str = "<p a='1' b='2' c='3'/>";
    let twice = |element: &str| format!("<r>{element}{element}</r>");
    for (file, expected) in [
        (twice("<v>1</v>"), "r/v 2"),
        (twice(&format!("<page>{P}{P}</page>")), "r/page/p 4"),
        (twice(&format!("<team name='x'>{P}{P}</team>")), "r/team/p 4, Assumed r/team"),
        (twice(&format!("<order id='1' day='2'>{P}{P}</order>")), "r/order 2, Assumed r/order/p"),
        (twice(&format!("<order><id>1</id><day/><buyer/><lines>{P}{P}</lines></order>")), "r/order 2"),
        (twice(&format!("<site a='1' b='2' c='3'>{}</site>", P.repeat(60))), "r/site/p 120, Assumed r/site"),
        (twice("<post id='1'><tag>a</tag><tag>b</tag></post>"), "r/post 2"),
        (twice(&format!("<hit>{P}</hit>")), "r/hit/p 2"),
        (format!("<r version='1'><count>2</count>{P}{P}</r>"), "r/p 2"),
        (format!("<r><buyer>Ann</buyer>{P}{P}</r>"), "r/p 2, OtherTables r"),
        (format!("<r><q a='1'/><q a='2'/>{P}{P}{P}</r>"), "r/p 3, OtherTables r/q"),
        ("<r><item><a>1</a></item><count>1</count></r>".into(), "r/item 1"),
        ("<r><head/><body><who><a>1</a><b>2</b></who></body></r>".into(), "r/body/who 1"),
        ("<who><name>Ann</name><tag>a</tag><tag>b</tag></who>".into(), "who 1, Assumed who/tag"),
        (format!("<r><book id='1'><item>{P}</item></book></r>"), "r/book 1, Assumed r/book/item"),
        (format!("<r><columns>{P}{P}{P}</columns><row a='1'/></r>"), "r/row 1, OtherTables r/columns/p"),
        ("<r><count>0</count><items/></r>".into(), "r 1, Assumed r"),
        ("<feed><id>1</id><link href='a'/><link href='b'/><entry><id>2</id></entry></feed>".into(), "feed/entry 1"),
        (format!("<r xmlns:s='http://www.w3.org/2001/XMLSchema'><s:schema>{P}{P}{P}</s:schema>{P}{P}</r>"), "r/p 2"),
        ("<?xml version='1.0'?><Склад><Товар>1</Товар><Товар>2</Товар></Склад>".into(), "Склад/Товар 2"),
    ] {
        assert_eq!(choice(&file, None), expected, "{file}");
    }
}

#[test]
fn a_table_is_chosen_by_its_path_its_end_or_its_position() {
    let file = "<r><by>Ann</by><x><v>1</v><v>2</v></x><y><v>3</v><v>4</v><v>5</v><w a='1'/><w a='2'/></y></r>";
    for table in ["r/x/v", "/r/x/v", ".//x/v", "2"] {
        assert_eq!(choice(file, Some(table)), "r/x/v 2");
    }
    assert_eq!(choice(file, Some("by")), "r/by 1");
    assert_eq!(choice(file, Some("*")), "r/x/v 2, r/y/v 3, r/y/w 2, OtherTables r");
    assert!(read(file, Some("v")).unwrap_err().to_string().contains("\"r/x/v\", \"r/y/v\""));
}

#[test]
fn attributes_text_and_children_are_columns() {
    let first = "<row id='1'>a<id>2</id><price unit='€'>3</price><link href='h'/></row>";
    let second = "<row late='4'><price xsi:nil='true'/><id xsi:type='xs:int'><![CDATA[<5>]]> </id></row><row/>";
    assert_eq!(
        lines(&[first, second].concat()),
        ["@id|row|id|price|price@unit|link@href|late", "1|a|2|3|€|h", "||<5> ||||4", ""]
    );
}

#[test]
fn a_name_is_known_by_its_namespace_and_has_a_prefix_only_in_a_clash() {
    let row = |p: &str| {
        format!("<row xmlns:{p}='urn:a'><{p}:by>1</{p}:by><to>2</to><{p}:to>3</{p}:to><to xmlns='urn:b'>4</to></row>")
    };
    assert_eq!(lines(&(row("n1") + &row("n2"))), ["by|to|n1:to|to#2", "1|2|3|4", "1|2|3|4"]);
}

#[test]
fn nested_values_have_one_shape_in_every_row() {
    let first = "<row><t>a</t><n k='\"'><x>1</x><y u='m'>2</y><x/></n><t/><p>a &amp; <b c='d'>b</b><br/></p></row>";
    let second = "<row><t>b</t><n>c</n><p>R&amp;D</p></row><row><n> </n></row>";
    assert_eq!(
        lines(&[first, second].concat()),
        [
            "t|n|p",
            r##"["a",null]|{"k":"\"","x":["1",null],"y":{"#text":"2","u":"m"}}|a &amp; <b c='d'>b</b><br/>"##,
            r##"["b"]|{"#text":"c"}|R&D"##,
            "|"
        ]
    );
}

#[test]
fn named_fields_are_columns_unless_they_are_asked_for() {
    let rows = "<row><field name='id'>1</field><field name='town' key='x'>Åre</field></row>".repeat(2);
    assert_eq!(lines(&rows), ["id|town|town@key", "1|Åre|x", "1|Åre|x"]);
    assert_eq!(choice(&format!("<r>{rows}</r>"), Some("field")), "r/row/field 4");
}

#[test]
fn no_damage_causes_a_panic() {
    let sound = "<?xml version='1.0'?><r xmlns:n='u'><row a='é'>t<n:b c='1'>x<i/></n:b><d><e>1</e><e/></d></row>\
                 <row><field name='f'>1</field><field name='g'>&amp;</field><![CDATA[x]]></row></r>";
    let pieces: Vec<_> = sound.split_inclusive(['>', ' ', '\'']).collect();
    let (mut random, mut read_count) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let mut file = pieces.clone();
        for _ in 0..random.usize(1..3) {
            let (at, from) = (random.usize(..file.len()), random.usize(..pieces.len() - 4));
            file.splice(at..at + random.usize(..2), pieces[from..from + random.usize(..4)].iter().copied());
        }
        read_count += usize::from(read(file.concat(), random.bool().then_some("*")).is_ok());
    }
    assert!(read_count > 100, "{read_count}");
}
