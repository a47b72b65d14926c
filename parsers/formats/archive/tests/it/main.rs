//! Each format's member must come out whole, or not at all.

mod streams;
mod tar;

use std::io::{Cursor, Write};

use rowgate_sdk::testing::{self, Parsed};
use rowgate_sdk::{Entry, Error, Limit, Options, RefusalCode, Result, WarningCode};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

const TABLE: &[u8] = b"id,name\n1,Ada\n2,Bo\n";

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn zstd(content: &[u8]) -> Vec<u8> {
    compress_to_vec(content, CompressionLevel::Fastest)
}

fn bzip2(content: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn xz(content: &[u8]) -> Vec<u8> {
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn in_each_format(content: &[u8]) -> [Vec<u8>; 5] {
    [gzip(content), zstd(content), bzip2(content), xz(content), zip(&[("table.csv", content)])]
}

fn unpack(file: &[u8]) -> Result<Parsed> {
    testing::run(rowgate_archive::parse, file, &Options::default())
}

fn unpack_with(file: &[u8], zip_entries: &str, member: Option<&str>) -> Result<Parsed> {
    let mut options = Options::default();
    options.parser.insert("zip_entries".into(), zip_entries.into());
    options.member = member.map(String::from);
    testing::run(rowgate_archive::parse, file, &options)
}

fn code(result: Result<Parsed>) -> RefusalCode {
    result.unwrap_err().refusal().unwrap().code
}

#[test]
fn content_comes_back_up_to_the_limit() {
    let content = TABLE.repeat(30_000);
    let mut options = Options::default();
    for file in in_each_format(&content) {
        options.limits.unpacked = content.len() as u64;
        assert!(testing::run(rowgate_archive::parse, &file, &options).unwrap().member == content);
        options.limits.unpacked -= 1;
        let error = testing::run(rowgate_archive::parse, &file, &options).unwrap_err();
        assert_eq!(error.refusal().unwrap().limit, Some(Limit::Unpacked));
    }
}

#[test]
fn joined_streams_are_one_file() {
    let skippable = b"\x50\x2A\x4D\x18\x02\0\0\0ab".to_vec();
    for parts in [
        [gzip(TABLE), gzip(TABLE), vec![0; 512]],
        [skippable, zstd(TABLE), zstd(TABLE)],
        [bzip2(TABLE), [bzip2(b""), bzip2(TABLE)].concat(), vec![0; 511]],
        [xz(TABLE), [vec![0; 8], xz(b""), xz(TABLE)].concat(), vec![0; 512]],
    ] {
        assert_eq!(unpack(&parts.concat()).unwrap().member, TABLE.repeat(2));
    }
}

#[test]
fn every_truncation_is_refused() {
    for file in in_each_format(TABLE) {
        // bzip2's magic is printable, so it is not enough.
        for length in if file.starts_with(b"BZh") { 15 } else { 4 }..file.len() {
            assert_eq!(code(unpack(&file[..length])), RefusalCode::Malformed, "{length} of {file:?}");
        }
    }
}

#[test]
fn damage_never_changes_the_content() {
    let mut rng = fastrand::Rng::with_seed(1);
    let content: Vec<_> = (0..300).flat_map(|_| format!("{},Ada\n", rng.u8(..)).into_bytes()).collect();
    for file in in_each_format(&content) {
        for _ in 0..1500 {
            let (mut damaged, at) = (file.clone(), rng.usize(..file.len()));
            damaged[at] ^= 1 << rng.u32(..8);
            assert!(unpack(&damaged).ok().is_none_or(|parsed| parsed.member == content), "byte {at}");
        }
    }
}

#[test]
fn other_files_are_declined() {
    for text in ["PK,name\n1,Ada\n", "BZh91AY&SY,name,town\n1,Ada,Bern\n"] {
        assert_eq!(unpack(text.as_bytes()), Err(Error::Declined));
    }
}

#[test]
fn the_likeliest_member_is_read_with_a_warning() {
    let file = zip(&[("README.txt", b"x"), ("metadata.csv", b"x"), ("empty.csv", b""), ("a/table.csv", TABLE)]);
    let parsed = unpack(&file).unwrap();
    assert_eq!((parsed.member_index, parsed.warnings[0].code), (Some(3), WarningCode::OtherTables));
    assert_eq!(unpack_with(&file, "visible", Some("2")).unwrap().member, b"x");
}

#[test]
fn hidden_files_are_listed_only_on_request() {
    let file = zip(&[("__MACOSX/._a.csv", b"x"), (".env", b"y"), ("folder/", b""), ("a.csv", TABLE)]);
    assert_eq!(unpack(&file).unwrap().listed_members, [Entry::new("a.csv")]);
    assert_eq!(code(unpack_with(&file, "visible", Some(".env"))), RefusalCode::TableNotFound);
    let all = unpack_with(&file, "all", None).unwrap();
    assert_eq!((all.listed_members.len(), &all.member[..]), (3, TABLE));
    assert_eq!(unpack_with(&file, "all", Some(".env")).unwrap().member, b"y");
    assert_eq!(code(unpack_with(&file, "some", None)), RefusalCode::BadRequest);
}

#[test]
fn documents_and_empty_files_are_opened_only_on_request() {
    let document = zip(&[("[Content_Types].xml", b"<a/>"), ("word/document.xml", b"<b/>")]);
    assert_eq!(code(unpack(&document)), RefusalCode::UnsupportedFormat);
    assert_eq!(unpack_with(&document, "all", Some("word/document.xml")).unwrap().member, b"<b/>");
    let empty = zip(&[("a.csv", b"")]);
    assert_eq!(code(unpack(&empty)), RefusalCode::Empty);
    assert_eq!(unpack_with(&empty, "all", None).unwrap().member_index, Some(0));
}

#[test]
fn a_local_header_must_agree_with_the_directory() {
    const METHOD: usize = 8;
    const PACKED_SIZE: usize = 18;
    const NAME: usize = 30;
    for (field, byte) in [(METHOD, 0), (PACKED_SIZE, 1), (NAME, b'x')] {
        let mut file = zip(&[("table.csv", TABLE)]);
        file[field] = byte;
        assert!(unpack(&file).unwrap_err().to_string().contains("in two different ways"), "{field}");
    }
}

#[test]
fn an_ascii_stand_in_for_a_unicode_name_is_no_disagreement() {
    let mut crc = flate2::Crc::new();
    crc.update(b"caf_.csv");
    let field = [&[1], &crc.sum().to_le_bytes()[..], "café.csv".as_bytes()].concat();
    // The writer keeps the Unicode Path field's id to itself, so another stands in until the zip is finished.
    let mut options = zip::write::FullFileOptions::default();
    options.add_extra_field(0xBEEF, field, false).unwrap();
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file("caf_.csv", options).unwrap();
    writer.write_all(TABLE).unwrap();
    let mut file = writer.finish().unwrap().into_inner();
    while let Some(at) = file.windows(2).position(|id| id == b"\xEF\xBE") {
        file[at..at + 2].copy_from_slice(b"\x75\x70");
    }
    assert_eq!(unpack(&file).unwrap().listed_members, [Entry::new("café.csv")]);
}

#[test]
fn names_collide_by_their_slashes_but_not_by_their_case() {
    assert_eq!(code(unpack(&zip(&[("a/b.csv", TABLE), ("a\\b.csv", TABLE)]))), RefusalCode::Malformed);
    assert_eq!(unpack(&zip(&[("a.csv", TABLE), ("A.csv", TABLE)])).unwrap().listed_members.len(), 2);
}

#[test]
fn a_pattern_unpacks_all_that_match_unless_it_is_the_name_of_one() {
    let file =
        zip(&[("a.csv", b"1"), ("b.txt", b"2"), ("May/C.CSV", b"3"), ("__MACOSX/._a.csv", b"4"), ("?.txt", b"5")]);
    let read = |member| unpack_with(&file, "visible", Some(member));
    assert_eq!(read("*.csv").unwrap().matched_members, [(0, b"1".into()), (2, b"3".into())]);
    let exact = read("?.txt").unwrap();
    assert_eq!((exact.member, exact.matched_members), (b"5".into(), Vec::new()));
    assert_eq!(code(read("*.json")), RefusalCode::TableNotFound);
}
