//! Which array of a wrapper is the table, and where arrays get their names.

use rowgate_sdk::Options;
use rowgate_sdk::testing::{self, Parsed};

/// Single quotes stand for double ones. Every block size must give the same.
fn read(file: &str, options: &Options) -> Parsed {
    let file = file.replace('\'', "\"");
    let parsed = testing::run(rowgate_json::parse, &file, options).unwrap();
    for block in [1, 7] {
        let parse = |input, output: &mut _| rowgate_json::parse_in_blocks(input, options, output, block);
        assert_eq!(testing::run_with(parse, &file).unwrap(), parsed, "{file}");
    }
    parsed
}

/// Each warning's code, with the options that it offers.
fn warnings(parsed: &Parsed) -> String {
    let mut text = String::new();
    for warning in &parsed.warnings {
        text += &format!(" {:?}", warning.code);
        for (option, value) in warning.remedies.iter().flat_map(|remedy| &remedy.options) {
            text += &format!(" {option}={value}");
        }
    }
    text
}

#[track_caller]
fn assert_chooses(file: &str, expected: &str) {
    let parsed = read(&file.replace('R', "{'a':1}"), &Options::default());
    let name = parsed.tables[0].index.map_or("$", |index| &parsed.listed_tables[index].name);
    assert_eq!(format!("{name}{}", warnings(&parsed)), expected, "{file}");
}

#[track_caller]
fn assert_names(file: &str, header: Option<bool>, expected: &str) {
    let mut options = Options::default();
    options.header = header;
    let parsed = read(file, &options);
    let names: Vec<_> = parsed.tables[0].columns.iter().map(|column| column.name.as_str()).collect();
    assert_eq!(format!("{} x{}{}", names.join(","), parsed.values().len(), warnings(&parsed)), expected, "{file}");
}

#[test]
fn the_payload_wins_over_what_is_sent_with_it() {
    assert_chooses("{'items':[],'links':[R,R]}", "items");
    assert_chooses("{'_links':[R],'orders':[]}", "orders OtherTables table=_links");
    assert_chooses("{'facets':{'values':[R]},'hits':{'hits':[]}}", "hits.hits");
    assert_chooses("{'schema':{'fields':[R]},'data':[R]}", "data");
    assert_chooses("{'errors':[R],'data':[R]}", "data OtherTables table=errors");
    assert_chooses("{'Warnings':[R],'data':{'users':[]}}", "data.users OtherTables table=Warnings");
    assert_chooses("{'stores':[R],'sales':[R,R],'meta':{'count':2}}", "sales OtherTables table=stores");
    assert_chooses("{'orders':[],'total':0}", "orders");
}

#[test]
fn tables_of_equal_standing_keep_their_order() {
    assert_chooses("{'customers':[R],'items':[R,R]}", "customers OtherTables table=items");
    assert_chooses("{'nodes':[R],'links':[R]}", "nodes OtherTables table=links");
    assert_chooses("{'x':[],'y':[R]}", "y");
    assert_chooses("{'errors':[R]}", "errors");
    assert_chooses("{'errors':[R],'warnings':[]}", "errors");
    assert_chooses("{'links':[R],'errors':[]}", "links");
}

#[test]
fn an_empty_payload_beside_unknown_rows_is_a_guess() {
    assert_chooses("{'results':[],'popular':[R]}", "popular Assumed table=results");
    assert_chooses("{'results':[],'count':0,'popular':[R]}", "results Assumed table=popular OtherTables table=popular");
}

#[test]
fn a_record_is_never_silently_its_child_list() {
    assert_chooses("{'id':7,'name':'Depot','tags':[R]}", "$ Assumed table=tags");
    assert_chooses("{'data':{'name':'Ann'},'links':[R]}", "$ Assumed table=links");
    assert_chooses("{'id':7,'name':'Depot','items':[]}", "$ Assumed table=items");
    assert_chooses("{'id':7,'name':'Depot','pets':[],'links':[R]}", "$ Assumed table=pets");
    assert_chooses("{'pets':[R],'name':'Ann','age':30}", "pets Assumed table=$");
    assert_chooses("{'orderId':7,'customer':'Ann','items':[R,R]}", "items Assumed table=$");
    assert_chooses("{'title':'Emma','description':'x','tags':[R]}", "$ Assumed table=tags");
    assert_chooses("{'store':'North','categories':[R]}", "categories Assumed table=$");
    assert_chooses("{'data':null,'errors':[R]}", "$ Assumed table=errors");
    assert_chooses("{'id':7,'tags':[]}", "$");
}

#[test]
fn an_envelope_is_no_record() {
    assert_chooses("{'company':'Acme','generated_at':'x','staff':[R]}", "staff");
    assert_chooses("{'id':1,'jsonrpc':'2.0','result':[R]}", "result");
    assert_chooses("{'type':'FeatureCollection','name':'roads','features':[R]}", "features");
    assert_chooses("{'account_id':1,'page':1,'payments':[R]}", "payments");
    assert_chooses("{'result':'success','title':'March','orders':[R]}", "orders");
    assert_chooses("{'tags':[R],'count':1}", "tags");
}

#[test]
fn a_list_of_names_is_used_wherever_it_stands() {
    for file in [
        "{'columns':['a','b'],'index':[0,1],'data':[['x',1],['y',2]]}",
        "{'values':[['x','p'],['y','q']],'headers':['a','\\u0062']}",
        "{'cols':[{'id':'A','label':'a'},{'id':'b','label':''}],'rows':[['x',1],['y']]}",
        "{'meta':[{'name':'a','type':'t'},{'name':'b'}],'data':[['x',1],['y',2]],'rows':2}",
        "{'meta':{'view':{'columns':[{'Name':'a'},{'Name':'b'}]}},'data':[['x',1],['y',2]]}",
        "{'fields':['a','b'],'sales':[['a','b'],['x',1],['y',2]]}",
    ] {
        assert_names(file, None, "a,b x2");
    }
    assert_names("{'columns':['a','b'],'data':[]}", None, "a,b x0");
    assert_names("{'columns':[{'name':'a'}],'data':[]}", None, "a x0");
    assert_names("{'columns':['a'],'data':[[1]]}", Some(false), "a x1");
    assert_names("{'columns':['a'],'data':[{'b':1}]}", None, "b x1");
    assert_names("{'columns':[0,1],'data':[[1,2]]}", None, "column_1,column_2 x1");
    assert_names(
        "{'x':{'rows':[[1]]},'y':{'columns':['a'],'rows':[[1]]}}",
        None,
        "column_1 x1 OtherTables table=y.rows",
    );
}

#[test]
fn names_that_do_not_fit_and_lost_row_labels_are_warned_of() {
    assert_names("{'columns':['a'],'data':[[1,2]]}", None, "column_1,column_2 x1 Assumed table=$");
    assert_names("{'columns':['a','b'],'data':[[1]]}", None, "a,b x1 Assumed table=$");
    assert_names("{'columns':['a'],'index':['north'],'data':[[1]]}", None, "a x1 Assumed table=$");
}

#[test]
fn a_first_array_is_a_header_if_it_is_unlike_the_rest() {
    assert_names("[['sku','units'],['K1',5]]", None, "sku,units x1");
    assert_names("['sku','units']\n['K1',5]\n['K2',8]\n", None, "sku,units x2");
    assert_names("{'values':[['who','when'],['Ann','2024-03-01T10:00:00Z']]}", None, "who,when x1");
    assert_names("[['',2023,2024],['x',5,6]]", None, ",2023,2024 x1");
    assert_names("[['a','b'],[1,2,3]]", None, "a,b,column_3 x1");
    for record in ["['K1',5]", "['K1','5']", "['K1','n/a']", "['K1',null]", "['K2','x']"] {
        let below = if record.contains("K2") {
            "'y'"
        } else if record.contains("'5'") {
            "'8'"
        } else {
            "8"
        };
        assert_names(&format!("[{record},['K2',{below}]]"), None, "column_1,column_2 x2");
    }
}

#[test]
fn words_above_words_are_a_guess_that_the_option_settles() {
    assert_names("[['name','team'],['Ann','Red']]", None, "name,team x1 Assumed header=false");
    assert_names("[['Ann','Red'],['Bo','Blue']]", None, "column_1,column_2 x2 Assumed header=true");
    assert_names("[['sku','units'],['K1',5]]", Some(false), "column_1,column_2 x2");
    assert_names("[[1,2],[3,4]]", Some(true), "1,2 x1");
    assert_names("[['a','b']]", Some(true), "a,b x0");
    assert_names("[{'a':1}]", Some(true), "a x1");
}

#[test]
fn the_header_is_reported_and_counts_as_a_row() {
    let parsed = read("[['sku','units'],['K1',5]]", &Options::default());
    assert_eq!((parsed.read_as["header"].as_str(), parsed.tables[0].rows[0].number), ("true", 2));
    assert!(!read("[[1],[2]]", &Options::default()).read_as.contains_key("header"));
}
