//! Objects that are tables, pages in an array, and what is suggested.

use rowgate_sdk::testing::{self, Parsed, Value};
use rowgate_sdk::{Limit, Options, RefusalCode, Result, WarningCode};

/// Every block size must give the same.
fn read_bytes(file: &[u8], table: Option<&str>) -> Result<Parsed> {
    let mut options = Options::default();
    (options.table, options.format) = (table.map(String::from), Some("json".into()));
    let parsed = testing::run(rowgate_json::parse, file, &options);
    for block in [1, 7, 50] {
        let parse = |input, output: &mut _| rowgate_json::parse_in_blocks(input, &options, output, block);
        assert_eq!(testing::run_with(parse, file), parsed, "{}", String::from_utf8_lossy(file));
    }
    parsed
}

/// Single quotes stand for double ones.
fn read(file: &str, table: Option<&str>) -> Result<Parsed> {
    read_bytes(file.replace('\'', "\"").as_bytes(), table)
}

/// The names and then the rows, with `!` for a bad row.
fn shown(parsed: &Parsed) -> String {
    let names: Vec<_> = parsed.tables[0].columns.iter().map(|column| column.name.clone()).collect();
    let rows = parsed.values().into_iter().map(|row| match row.first() {
        Some(Value::BadRow(_)) => "!".into(),
        _ => row.iter().map(Value::to_string).collect::<Vec<_>>().join(","),
    });
    [names.join(",")].into_iter().chain(rows).collect::<Vec<_>>().join(" ").replace('"', "'")
}

#[track_caller]
fn assert_reads(file: &str, table: Option<&str>, expected: &str) {
    assert_eq!(shown(&read(file, table).unwrap()), expected, "{file}");
}

#[track_caller]
fn assert_refuses(file: &str, table: &str, code: RefusalCode, cause: &str) {
    let error = read(file, Some(table)).unwrap_err();
    assert!(error.refusal().unwrap().code == code && error.to_string().contains(cause), "{file}: {error:?}");
}

/// Each suggestion must also work.
#[track_caller]
fn assert_suggests(file: &str, expected: &[&str]) {
    let suggestions = read(file, None).unwrap().suggestions;
    assert_eq!(suggestions.iter().map(|remedy| &remedy.options["table"]).collect::<Vec<_>>(), expected, "{file}");
    for table in expected {
        let parsed = read(file, Some(table)).unwrap();
        assert_eq!(parsed.listed_tables[parsed.tables[0].index.unwrap()].name, *table);
        assert!(parsed.suggestions.is_empty());
    }
}

#[test]
fn each_member_is_a_row_with_its_key_first() {
    assert_reads("{'u1':{'a':1},'u\\u0032':{'b':[2],'a':3},'u3':null}", Some("$.*"), "_key,a,b u1,1 u2,3,[2] u3");
    assert_reads("{'n':1,'x':{'y.z':{'007':{'a':1}}}}", Some("x.y.z"), "_key,a 007,1");
    assert_reads("{'u1':{'a':1},'u2':{'_key':2,'_key_2':3}}", Some("$.*"), "_key_3,a,_key,_key_2 u1,1 u2,,2,3");
    assert_reads("{'users':{}}", Some("users"), "_key");
    assert_reads("{'DE':{'2020':1,'2021':2},'FR':{'2020':3,'2021':4}}", Some("$.*"), "_key,2020,2021 DE,1,2 FR,3,4");
}

#[test]
fn a_member_that_is_no_record_spoils_only_itself() {
    let sound = "'k':{'a':1},".repeat(9);
    for bad in ["'x':[1]", "'x':5", "'\\ud800':{'a':1}", "'x':{'a':'\\ud800'}", "'x':{'a':1,'a':2}"] {
        let rows = " k,1".repeat(9);
        assert_reads(&format!("{{{sound}{bad},{sound}'z':{{}}}}"), Some("$.*"), &format!("_key,a{rows} !{rows} z"));
    }
}

#[test]
fn each_index_is_a_row() {
    assert_reads("{'a':[1.50,null],'b':['x\\n',{'c':true}]}", Some("$.*"), "a,b 1.50,x\n ,{'c':true}");
    assert_reads("{'data':{'hourly':{'a':[],'b':[]}}}", Some("data.hourly"), "a,b");
    assert_reads("{'a':['\\ud800','x'],'b':[1,2]}", Some("$.*"), "a,b ! x,2");
    let parsed = read("{'t':[1,2],'s':'ok','c':[3,4]}", Some("$.*")).unwrap();
    assert_eq!((shown(&parsed).as_str(), parsed.warnings[0].code), ("t,c 1,3 2,4", WarningCode::Assumed));
}

#[test]
fn columns_are_found_in_any_encoding() {
    let file = "\u{FEFF}{\"é\":0,\"x\":{\"ä\":[\"😀\",\"ü\"],\n\"b\":[1,2]},\"z\":0}";
    for bytes in [file.into(), file.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
        assert_eq!(shown(&read_bytes(&bytes, Some("x")).unwrap()), "ä,b 😀,1 ü,2");
    }
}

#[test]
fn pandas_columns_keep_their_labels_unless_those_only_count() {
    assert_reads("{'a':{'0':1,'1':2},'b':{'0':'x','1':'y'}}", Some("$.*"), "a,b 1,x 2,y");
    assert_reads("{'a':{'0':1,'5':2},'_key':{'0':3,'5':4}}", Some("$.*"), "_key_2,a,_key 0,1,3 5,2,4");
    assert_reads("{'a':{'2024-03-01':1}}", Some("$.*"), "_key,a 2024-03-01,1");
    assert_reads("{'a':{},'b':{}}", Some("$.*"), "a,b");
}

#[test]
fn what_is_no_table_is_refused_with_the_cause() {
    assert_refuses("{'a':[1,2],'b':[3]}", "$.*", RefusalCode::Malformed, "\"a\" has 2 and \"b\" has 1");
    assert_refuses("{'a':{'0':1,'1':2},'b':{'0':3}}", "$.*", RefusalCode::Malformed, "differ in length");
    assert_refuses("{'a':{'0':1,'1':2},'b':{'1':3,'0':4}}", "$.*", RefusalCode::Malformed, "label their rows");
    assert_refuses("{'\\ud800':[1],'b':[2]}", "$.*", RefusalCode::Malformed, "surrogate");
    assert_refuses("{'meta':{'a':1}}", "meta", RefusalCode::TableNotFound, "neither records nor columns");
    assert_refuses("{'x':{'rows':[{'a':1}]}}", "x", RefusalCode::TableNotFound, "\"x.rows\"");
    assert_refuses("{'u1':{'a':1}}\n{'u2':{'a':1}}", "$.*", RefusalCode::TableNotFound, "not one object");
}

#[test]
fn an_object_is_listed_only_when_chosen_and_takes_no_arrays_name() {
    let file = "{'x':[{'a':1}],'y':[{'a':2}],'2':{'u1':{'b':1},'u2':{'b':2}},'z':{'u1':{'c':1},'u2':{'c':2}}}";
    let listed =
        |table| read(file, table).unwrap().listed_tables.into_iter().map(|entry| entry.name).collect::<Vec<_>>();
    assert_eq!([None, Some("*"), Some("z")].map(listed), [&["x", "y"][..], &["x", "y"], &["x", "y", "z"]]);
    assert_reads(file, Some("2"), "a 2");
    assert_suggests(file, &["z"]);
    assert_reads("{'$':{'*':[{'a':1}]}}", Some("$.*"), "a 1");
}

#[test]
fn records_may_hold_more_arrays_than_could_be_listed() {
    let (file, mut options) = (r#"{"u1":{"a":[]},"u2":{"a":[]},"u3":{"a":[{}]}}"#, Options::default());
    options.limits.entries = 2;
    let mut read = |table: &str| {
        options.table = Some(table.into());
        testing::run(rowgate_json::parse, file, &options)
    };
    assert_eq!(shown(&read("$.*").unwrap()), "_key,a u1,[] u2,[] u3,[{}]");
    let refusal = read("*").unwrap_err().refusal().unwrap().clone();
    assert_eq!((refusal.limit, refusal.remedies[0].options["table"].as_str()), (Some(Limit::Entries), "$.*"));
}

#[test]
fn records_that_are_too_many_for_one_row_are_offered_with_the_refusal() {
    let mut options = Options::default();
    options.limits.columns = 2;
    let error = testing::run(rowgate_json::parse, r#"{"u1":{"a":1},"u2":{"a":2},"u3":{"a":3}}"#, &options).unwrap_err();
    assert_eq!(error.refusal().unwrap().remedies[0].options["table"], "$.*");
}

#[test]
fn clear_shapes_are_suggested() {
    let label = |file| read(file, None).unwrap().suggestions.remove(0).label;
    assert_eq!(label("{'users':{'u1':{'a':1},'u2':{'a':2}}}"), "\"users\" holds 2 like records, which could be rows");
    for file in ["{'a':[1,2,3],'b':[4,5,6]}", "{'a':{'0':1,'1':2,'2':3},'b':{'0':4,'1':5,'2':6}}"] {
        assert_eq!(label(file), "the object holds 2 columns of equal length, which could be 3 rows");
    }
    assert_suggests("{'ann':{'a':1},'bo':{'a':2},'cy':{'a':3,'b':4}}", &["$.*"]);
    assert_suggests(
        "{'Meta Data':{'1. Symbol':'X'},'Series (5min)':{'10:00':{'1. open':'1'},'10:05':{'1. open':'2'}}}",
        &["Series (5min)"],
    );
    assert_suggests("{'lat':1,'daily':{'t':[1,2],'v':[3,4]},'hourly':{'t':[1,2,3],'v':[4,5,6]}}", &["hourly", "daily"]);
    assert_suggests("{'a':{'b':{'c':{'u1':{'x':1},'u2':{'x':2}}}}}", &["a.b.c"]);
    assert_suggests("{'u1':{'x':[1,2],'y':[3,4]},'u2':{'x':[5,6],'y':[7,8]}}", &["$.*"]);
    assert_suggests(&"{'a':T,'b':T,'c':T,'d':T}".replace('T', "{'1':{'x':1},'2':{'x':2}}"), &["a", "b", "c"]);
    assert_suggests(&"{'s':'ok','t':C,'c':C}".replace('C', "[0,1,2,3,4,5,6,7,8,9]"), &["$.*"]);
    assert_suggests("[{'page':1,'data':[{'a':1},{'a':2}]}]", &["data"]);
    assert_suggests("[120,[{'a':1},{'a':2}]]", &["$.*"]);
}

#[test]
fn ordinary_records_get_no_suggestion() {
    for file in [
        "{'address':{'city':'A'},'billing':{'city':'B'}}",
        "{'id':7,'home':{'city':'A'},'work':{'city':'B'},'billing':{'city':'C'}}",
        "{'id':7,'tags':['a','b'],'scores':[1,2]}",
        "{'tags':['a','b'],'scores':[1,2,3]}",
        "{'server':{'port':1},'log':{'level':2},'cache':{'size':3}}",
        "{'data':[{'a':1}],'_links':{'self':{'href':1},'next':{'href':2},'last':{'href':3}}}",
        "{'columns':['a','b'],'index':[0,1],'data':[[1,2],[3,4]]}",
        "{'users':[{'a':1},{'a':2}],'orders':[{'b':1},{'b':2}]}",
        "{'a':[1,2],'b':[3,4]}\n{'a':[5,6],'b':[7,8]}",
        "[{'id':7,'name':'Ann','items':[{'a':1}]}]",
    ] {
        assert_suggests(file, &[]);
    }
}

#[test]
fn paging_in_an_array_is_no_row() {
    for file in ["[{'page':1,'pages':3,'sourceid':'2'},R]", "[R,{'total':40}]", "[R,40]", "[{'status':'ok'},R]"] {
        for table in [None, Some("1"), Some("*"), Some("$.*")] {
            assert_reads(&file.replace('R', "[{'a':1},{'a':2}]"), table, "a 1 2");
        }
    }
    for file in ["[{'page':0,'total':0,'sourceid':null},null]", "[{'page':9,'total':40},[]]", "[[],0]"] {
        assert_reads(file, None, "");
    }
    assert_reads("[{'page':1},[{'a':1}]]", Some("$"), "page 1 !");
    assert_reads("[{'name':'Ann'},[{'a':1}]]", None, "name Ann !");
    assert_reads("[{'page':1},[{'a':1}],[{'a':2}]]", None, "page 1 ! !");
    assert_reads("[{'type':'x'},[]]", None, "type x !");
    assert_reads("[{'id':7,'page':4},[{'a':1}]]", None, "id,page 7,4 !");
    assert_reads("[{'page':4,'title':'Emma'},null]", None, "page,title 4,Emma ");
}

#[test]
fn no_damage_causes_a_panic_or_depends_on_the_block_size() {
    let files = [
        (r#"{"x":{"u1":{"a":1,"b":"é\n"},"u2":{"a":[2],"b":null},"u3":{"a":3,"b":"some longer text"}}}"#, Some("x")),
        (r#"{"a":[1,2.5e3,true],"b":["é\u00e9",{"c":[]},null],"n":3}"#, Some("$.*")),
        (r#"{"a":{"0":1,"2":"x"},"b":{"0":[3],"2":4}}"#, Some("$.*")),
        (r#"[{"page":1,"total":2},[{"a":1},{"a":2}]]"#, None),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for (file, table) in files {
        let read_whole = (0..3000).filter(|_| {
            let mut file = file.as_bytes().to_vec();
            let at = random.usize(..file.len());
            match random.u8(..3) {
                0 => _ = file.remove(at),
                1 => file.insert(at, random.choice(*b"{}[]\",:\\ 0n").unwrap()),
                _ => file[at] = file[random.usize(..file.len())],
            }
            read_bytes(&file, table).is_ok()
        });
        assert!(read_whole.count() > 100, "{file}");
    }
}
