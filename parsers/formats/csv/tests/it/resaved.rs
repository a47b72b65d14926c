//! Files that were opened with the wrong delimiter and saved again.

use crate::{assumed, proved, read};

#[test]
fn padding_ends_in_no_value_and_makes_no_column() {
    proved("a,b,c;;;\r\n1,x,2.5;;;\r\n", "a·b·c / 1·x·2.5");
    proved("a,b;\n1,x;\n2,y;z\n", "a·b / 1·x / 2·y;z");
    proved("a,b,c;;\n\"1,\"\"Lee, Ann\"\",x\";;\n;;\n2,y,z;;\n", "a·b·c / 1·Lee, Ann·x / 2·y·z");
    proved("a;b;c,,\nx;1,5;2,5\ny;3;4,5,\n", "a·b·c / x·1,5·2,5 / y·3·4,5");
    proved("a,b;;\n1,x\n", "a·b / 1·x");
    assumed("a,b\n1,x;;\n2,y;;\n", "a·b / 1·x / 2·y", "a·b / 1·x;; / 2·y;;");
    proved("a\tb;;\n1\tx;;\n", "a·b / 1·x");
}

#[test]
fn lines_in_quotes_are_opened() {
    proved("id,name\n1,Bob\n\"2,\"\"Lee, Ann\"\"\"\n", "id·name / 1·Bob / 2·Lee, Ann");
    proved("\"id,\"\"name\"\"\"\n\"1,\"\"Ann\"\"\"\n", "id·name / 1·Ann");
    assumed("\"id,name,n\"\n\"1,Ann,5\"\n", "id·name·n / 1·Ann·5", "id,name,n / 1,Ann,5");
    assumed("\"id;name\"\n\"1;Ann\"\n", "id·name / 1·Ann", "id;name / 1;Ann");
}

#[test]
fn honest_files_are_left_alone() {
    proved("Export,March;;\nAnn;1,5;x\nBob;2,5;y\n", "Export,March·· / Ann·1,5·x / Bob·2,5·y");
    proved("Last, First;;\nLee, Ann;;\n", "Last, First·· / Lee, Ann··");
    proved("\"Last, First\"\n\"Lee, Ann\"\n", "Last, First / Lee, Ann");
    proved("\"tags\"\n\"a,b\"\n\"c,d\"\n", "tags / a,b / c,d");
    proved("\"Sales,March\"\na,b\n1,2\n", "Sales,March / a·b / 1·2");
    proved("\"(1855,52)\"\n\"12,50\"\n\"7,25\"\n", "(1855,52) / 12,50 / 7,25");
    proved("778,54 €;\n1.691,15 €;x\n150,94 €;y\n", "778,54 €· / 1.691,15 €·x / 150,94 €·y");
    proved("a,b,\n1,x;y,\n", "a·b· / 1·x;y·");
}

#[test]
fn decimal_commas_below_a_padded_title_are_no_delimiters() {
    let file = format!("Export;;\nnet;n;gross\n{}", "766,70;1;901,05\n".repeat(50));
    assert_eq!(read(file).read_as["delimiter"], ";");
    proved(
        "Export;;\na,b,c;;\n1,x,2.5;;\n2,y,3.5;;\n3,z,4;;\n4,w,5;;\n",
        "Export / a·b·c / 1·x·2.5 / 2·y·3.5 / 3·z·4 / 4·w·5",
    );
}
