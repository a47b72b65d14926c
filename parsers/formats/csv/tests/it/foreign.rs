//! What is no table, and tables that resemble it.

use rowgate_sdk::RefusalCode;

use crate::encodings::encode;
use crate::{apply, try_read};

const TEXTS: &[(&str, &str)] = &[
    ("QIF", "!Type:Bank\nD03/14/2024\nT-12.40\n^\n"),
    ("OFX", "OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\n\n<OFX>\n<SIGNONMSGSRSV1>\n"),
    ("OFX", "<OFX>\n<SIGNONMSGSRSV1>\n<SONRS>\n"),
    ("MT940", ":20:START\n:25:123/456\n:28C:1\n:60F:C240301EUR1,00\n"),
    ("MT940", "{1:F01BANK}{2:O940}{4:\n:20:1\n:25:2\n"),
    ("SYLK", "ID;PWXL;N;E\nP;PGeneral\nC;Y1;X1;K\"a\"\nE\n"),
    ("SYLK", "ID;P\nC;Y1;X1;K1\nE\n"),
    ("DIF", "TABLE\r\n0,1\r\n\"EXCEL\"\r\nVECTORS\r\n0,2\r\n"),
    ("vCard", "BEGIN:VCARD\nVERSION:3.0\nN:Lee;Ann;;;\nEND:VCARD\n"),
    ("iCalendar", "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\n"),
    ("MHTML", "MIME-Version: 1.0\nX-Document-Type: Workbook\nContent-Type: multipart/related; boundary=x\n\n--x\n"),
    ("email", "From: ann@a.invalid\nTo: bob@b.invalid\nSubject: Stock\nMIME-Version: 1.0\n\na,b\n1,2\n"),
    ("email", "From ann Mon Mar 4\nReceived: from a.invalid\n\tby b.invalid\nMessage-ID: <1@a.invalid>\n\nHello\n"),
    ("LDIF", "version: 1\n\ndn: cn=Ann,dc=invalid\nobjectClass: person\n"),
    ("EDIFACT", "UNA:+.? 'UNB+UNOC:3+A+B'UNH+1+ORDERS:D:96A:UN'"),
    ("X12", "ISA*00*          *00*~GS*PO*A*B~ST*850*1~"),
    ("X12", "ISA|00|          |00|~\nGS|PO|A|B~\n"),
    ("PEM", "-----BEGIN CERTIFICATE-----\nbm90IGEga2V5\n-----END CERTIFICATE-----\n"),
    ("XML", "<?xml version=\"1.0\"?>\n<cars>\n<car/>\n"),
    ("XML", "<cars>\n  <car>1</car>\n</cars>\n"),
    ("SQL", "-- MySQL dump 10.13\n--\n/*!40101 SET NAMES utf8 */;\n"),
    ("SQL", "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\nCREATE TABLE t(a,b);\n"),
    ("SQL", "INSERT INTO t VALUES (1,'a');\nINSERT INTO t VALUES (2,'b');\n"),
    ("SQL", "create table t (\n  a int,\n  b text\n);\n"),
    ("INI", "; settings\n[server]\nhost=a.invalid\nports=1,2\n"),
    ("TOML", "title = \"x\"\n\n[[items]]\nsizes = [\n  1,\n]\n"),
    ("YAML", "---\nname: Ann\nage: 31\n"),
    ("YAML", "- name: Ann\n  age: 31\n- name: Bob\n  age: 45\n"),
    ("YAML", "# stock\nitems:\n- a, b\n- c\n"),
];

#[test]
fn text_that_is_no_table_is_refused_by_name_and_read_on_request() {
    for (name, text) in TEXTS {
        for file in [text.as_bytes().to_vec(), encode(&format!("\u{feff}{text}"), "utf-16le")] {
            let error = try_read(&file).expect_err(text);
            let refusal = error.refusal().unwrap();
            assert!(
                refusal.code == RefusalCode::UnsupportedFormat && refusal.message.contains(name),
                "{text}: {error}"
            );
            assert!(!apply(&refusal.remedies[0], &file).text().is_empty());
        }
    }
}

#[test]
fn one_sign_is_not_enough() {
    for file in [
        "ID;name\n1;Ann\n",
        "ID;Price\nC;5\nF;6\n",
        "BEGIN,END\n1,2\n",
        "From,To\na@a.invalid,b@b.invalid\n",
        "From: 2024-03-01\nTo: 2024-03-31\nSubject: stock\n\na,b\n1,2\n",
        "name: Ann\nage: 31\ntown: Oslo\n",
        "Notes:\ncall Ann\n- soon\n",
        "TABLE\n0,1\n2,3\n",
        "[Header]\nrun=7\n[Data]\nid,n\n1,2\n",
        "[id]\n1\n2\n",
        "---\ntitle: stock\n---\nsku,n\nK1,5\n",
        "query\nINSERT INTO t VALUES (1);\n",
        "Create date,Use\n1,2\n",
        "<b>a</b>\n<b>c</b>\n",
        "<TICKER>,<DATE>\nA,20240301\n",
        "ISA,00,x\nGS,1,2\n",
        "ORC,name\n1,ORC\n",
        "key name,pem\na,\"\n-----BEGIN X-----\n-----END X-----\"\n",
    ] {
        assert!(try_read(file).is_ok(), "{file}");
    }
}

#[test]
fn a_table_may_follow_many_settings() {
    assert!(try_read(format!("[run]\n{}{}", "gain=7\n".repeat(60), "1,2\n".repeat(60))).is_ok());
}

#[test]
fn binary_files_are_named_however_much_text_they_hold() {
    let padded = |start: &[u8], length: usize| [start, &vec![0; length - start.len()]].concat();
    let dbase =
        [padded(b"\x03\x7c\x03\x01\x01\0\0\0\x41\0\x10", 32), padded(b"NAME\0\0\0\0\0\0\0C", 32), vec![b' '; 4000]];
    let mut tar = padded(b"a.csv", 512);
    let sum = format!("{:06o}\0 ", tar.iter().map(|byte| u32::from(*byte)).sum::<u32>() + 8 * 32);
    tar[148..156].copy_from_slice(sum.as_bytes());
    let files = [
        ("dBase", dbase.concat()),
        ("tar", tar),
        ("ORC", b"ORCnames\x08\x03ORC\x17".into()),
        ("Avro", b"Obj\x01\x04\x16avro.schema".into()),
        ("SPSS", b"$FL2@(#) SPSS DATA FILE".into()),
        ("Stata", b"<stata_dta><header><release>118</release>".into()),
        ("Stata", b"\x72\x02\x01\0\x02\0".into()),
        ("SAS", [&[0; 12][..], b"\xC2\xEA\x81\x60\xB3\x14\x11\xCF"].concat()),
        ("SAS", b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!000".into()),
    ];
    for (name, file) in files {
        let error = try_read(file).unwrap_err();
        assert!(error.refusal().is_some_and(|refusal| refusal.message.contains(name)), "{name}: {error}");
    }
}
