//! What a name, a media type, `format` and a key's formats say of the formats that are not reserved.

use serde_json::json;

use crate::support::*;

fn same(extension: &str) -> Vec<u8> {
    fixture(&format!("ordinary/same/table.{extension}"))
}

#[test]
fn a_name_that_once_meant_nothing_still_refuses_no_text() {
    for name in ["a.dta", "a.sav", "a.dbf", "a.avro", "a.orc", "a.xpt", "a.mht", "a.db"] {
        let answer = ingest(name, "a,b\n1,2\n", &["--fail-on=any"]);
        assert_eq!(answer.rows(), json!([[1, 2]]), "{name}");
    }
    for name in ["a.sqlite", "a.h5", "a.docx", "a.tar"] {
        ingest(name, "a,b\n1,2\n", &[]).assert_refused("format_mismatch", "but the file is csv");
    }
    ingest("a.orc", same("avro"), &[]).assert_refused("format_mismatch", "says orc, but the file is avro");
    ingest("a.csv", same("avro"), &[]).assert_refused("format_mismatch", "says csv, but the file is avro");
}

#[test]
fn text_that_starts_like_a_signature_is_text() {
    for start in ["ORCID", "ORC", "BZh9", "Obj", "SQLite format 3", "$FL2", "HEADER RECORD", "0", "q", "From: x"] {
        let answer = ingest("a", format!("{start},n\nx,1\ny,2\n"), &["--header=true"]);
        assert_eq!(answer.names(), [start, "n"]);
    }
}

#[test]
fn a_tar_of_hdf5_is_no_hdf5_with_a_user_block() {
    let answer = ingest("a.tar", fixture("ordinary/typed/orders.h5.tar"), &[]).json;
    assert_eq!((&answer["via"][0]["format"], &answer["file"]["format"]), (&json!("tar"), &json!("hdf5")));
}

#[test]
fn insisting_on_text_names_the_format_and_the_way_out() {
    for (extension, name) in [("avro", "an Avro file"), ("orc", "an ORC file"), ("records.xml", "XML")] {
        let answer = ingest("a", same(extension), &["--format=csv"]);
        answer.assert_refused("unsupported_format", name);
        answer.assert_refused("unsupported_format", "leave `format` out");
    }
}

#[test]
fn xml_means_spreadsheetml_too() {
    let site = Site::new();
    let [both, narrow] = ["xml", "spreadsheetml"].map(|format| site.key("shop", &["--format", format]));
    let server = site.serve(&[]);
    let records = b"<rows><row><n>1</n></row><row><n>2</n></row></rows>".to_vec();
    for (file, format) in [(same("xml"), "spreadsheetml"), (records.clone(), "xml")] {
        let answer = server.with(&both).post("/v1/ingest?format=xml&filename=a.xml", file).json();
        assert_eq!((&answer["file"]["format"], &answer["warnings"]), (&json!(format), &json!([])));
    }
    server.with(&narrow).post("/v1/ingest", &records).assert_refused(403, "forbidden", "is xml");
    ingest("a", &records, &["--format=spreadsheetml"]).assert_refused("format_mismatch", "it is xml");
}

#[test]
fn a_compressed_tar_is_one_level_and_needs_both_formats() {
    assert_eq!(ingest("a.zip", zipped(&[("a.tar.gz", same("tar.gz"))]), &[]).json["row_count"], 3);
    let deeper = zipped(&[("a.zip", zipped(&[("a.tar.gz", same("tar.gz"))]))]);
    ingest("a.zip", deeper, &[]).assert_refused("limit_exceeded", "archives inside one another");

    let site = Site::new();
    let [whole, no_tar] = ["gzip,tar,csv", "gzip,csv"].map(|formats| site.key("shop", &["--format", formats]));
    let server = site.serve(&[]);
    assert_eq!(server.with(&whole).post("/v1/ingest", same("tar.gz")).status, 200);
    server.with(&no_tar).post("/v1/ingest", same("tar.gz")).assert_refused(403, "forbidden", "is tar");
}
