//! Delimiters of several characters, and beyond ASCII.

use rowgate_sdk::RefusalCode;

use crate::{assumed, outline, proved, read, try_read_with};

#[test]
fn they_are_found() {
    for delimiter in ["||", "::", "~|~", "|~|", ";;", "^^", "<|>", "|^", "@@@", "¦", "§", "，", "þ", "\x1f", "\x01"]
    {
        let file = "sku/bay/units\nK1/north, high/1,5\nK2//8\n\"K3\"/a|b/13\n".replace('/', delimiter);
        proved(&file, "sku·bay·units / K1·north, high·1,5 / K2··8 / K3·a|b·13");
    }
    proved("a||b\n1||2\n", "a·b / 1·2");
    proved(
        "1::Toy Story (1995)::Comedy|Family\n2::Heat, The::Crime\n",
        "1·Toy Story (1995)·Comedy|Family / 2·Heat, The·Crime",
    );
    proved("Stock\nsku||n\nK1||5\nK2||6\n", "Stock / sku·n / K1·5 / K2·6");
}

#[test]
fn empty_columns_are_not_a_longer_delimiter() {
    proved("a|b||c\n1|2||3\n", "a·b··c / 1·2··3");
    proved("a|b|c\n1||3\n4||6\n", "a·b·c / 1··3 / 4··6");
    proved("a\t\tb\n1\t\t2\n", "a··b / 1··2");
    proved("a,,b\n1,,2\n", "a··b / 1··2");
    proved("a;;\n1;;\n", "a·· / 1··");
    proved("Title;;;\na;b;c;d\n1;;;4\n", "Title··· / a·b·c·d / 1···4");
    proved("Price · net,name\n1 · 2,Ann\n", "Price · net·name / 1 · 2·Ann");
    assumed("1970||\n", "1970··", "1970·");
    assumed("a;;b\n1;;2\n", "a·b / 1·2", "a··b / 1··2");
    assert_eq!(read(format!("{}1|x|2|y|3\n", "1||2||3\n".repeat(1000))).read_as["delimiter"], "|");
}

#[test]
fn any_may_be_given() {
    for delimiter in ["\t\t", ", ", " | ", "--", "<SEP>", "→", "🙂🙂"] {
        let file = "a/b\n\"x/y\"/\n-z/\"q\"\"\"\n".replace('/', delimiter);
        let expected = format!("a·b / x{delimiter}y· / -z·q\"");
        assert_eq!(outline(&try_read_with(&file, [("delimiter", delimiter)]).unwrap()), expected);
    }
}

#[test]
fn one_that_cannot_work_is_a_bad_request() {
    for options in [
        &[("delimiter", "123456789")][..],
        &[("delimiter", "\",\""), ("quote", "\"")],
        &[("delimiter", ";"), ("widths", "1")],
    ] {
        let error = try_read_with("a\n", options.iter().copied()).unwrap_err();
        assert_eq!(error.refusal().unwrap().code, RefusalCode::BadRequest, "{options:?}");
    }
}

#[test]
fn doubled_bars_are_found_below_titles_and_sparse_rows() {
    proved("Stock||||\nsku||bay||n\nK1||north||5\nK2||||6\n", "Stock·· / sku·bay·n / K1·north·5 / K2··6");
    proved(
        "Stock\nBay||north\nBy||Ann\nsku||bay||n\nK1||x||5\nK2||y||6\n",
        "Stock / Bay·north / By·Ann / sku·bay·n / K1·x·5 / K2·y·6",
    );
    proved("Bay:||north\nsku||n\nK1||5\nK2||6\n", "Bay:·north / sku·n / K1·5 / K2·6");
    proved("Stock\n\nday||note\nMonday||fine\n", "Stock / day·note / Monday·fine");
    proved("K1||||5\nK2||north||6\nK3||south||7\n", "K1··5 / K2·north·6 / K3·south·7");
}
