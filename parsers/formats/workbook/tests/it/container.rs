use rowgate_sdk::RefusalCode::{Encrypted, LimitExceeded, Malformed, UnsupportedFormat};
use rowgate_sdk::{Error, Limit};

use crate::book::{Book, ONE_ROW, assert_refused, read, read_with};

const CENTRAL_HEADER: &[u8] = b"PK\x01\x02";

fn positions(file: &[u8], needle: &[u8]) -> Vec<usize> {
    (0..file.len()).filter(|at| file[*at..].starts_with(needle)).collect()
}

#[test]
fn a_sound_zip_that_is_no_workbook_is_declined() {
    let archive = Book::default().part("data.csv", "a,b");
    let package = Book::default().part("model.xml", "<model/>").main_part("model.xml");
    for book in [archive, package] {
        assert_eq!(book.read_with(|options| options.filename = Some("a.xlsx".into())), Err(Error::Declined));
    }
}

#[test]
fn other_office_documents_are_refused_by_name() {
    for (root, name) in [("<document/>", "Word"), ("<presentation/>", "PowerPoint")] {
        assert_refused(Book::default().part("main.xml", root).main_part("main.xml").read(), UnsupportedFormat, name);
    }
}

#[test]
fn a_cut_off_zip_is_ours_only_if_it_looks_like_or_is_named_as_a_workbook() {
    assert_refused(read(&Book::of(ONE_ROW).stored()[..200]), Malformed, "cut off");
    let archive = &Book::default().part("data.csv", "a,b").stored()[..40];
    assert_eq!(read(archive), Err(Error::Declined));
    assert_refused(read_with(archive, |options| options.filename = Some("a.XLSX".into())), Malformed, "cut off");
}

#[test]
fn each_limit_refuses_by_name() {
    let book = Book::of(ONE_ROW);
    for (result, limit, cause) in [
        (book.read_with(|options| options.limits.entries = 3), Limit::Entries, "4 parts"),
        (book.read_with(|options| options.limits.unpacked = 100), Limit::Unpacked, "unpacks to"),
        (book.read_with(|options| options.limits.nesting = 4), Limit::Nesting, "too deeply"),
    ] {
        assert_eq!(assert_refused(result, LimitExceeded, cause).limit, Some(limit));
    }
}

#[test]
fn a_changed_byte_fails_the_checksum_in_any_part() {
    for (needle, part) in [(b"12345", "sheet0.xml"), (b"image", "logo.png")] {
        let mut file = Book::of(ONE_ROW).part("xl/logo.png", "image").stored();
        let at = positions(&file, needle)[0];
        file[at] = b'9';
        assert_refused(read(&file), Malformed, &format!("{part} cannot be unpacked"));
    }
}

#[test]
fn colliding_names_are_refused() {
    assert_refused(Book::of(ONE_ROW).part("XL\\Workbook.xml", "").read(), Malformed, "same name");
    let mut file = Book::of(ONE_ROW).part("xl/workbook.xmk", "").stored();
    for at in positions(&file, b".xmk") {
        file[at + 3] = b'l';
    }
    assert_refused(read(&file), Malformed, "same name");
}

#[test]
fn a_lying_directory_is_refused() {
    const FLAGS: usize = 8;
    const UNPACKED_SIZE: usize = 24;
    const LOCAL_OFFSET: usize = 42;
    for (field, bytes, code, cause) in [
        (LOCAL_OFFSET, &[0, 0, 0, 0][..], Malformed, "overlap"),
        (UNPACKED_SIZE, &[9, 0, 0, 0], Malformed, "cannot be unpacked"),
        (UNPACKED_SIZE, &[0, 0, 1, 0], Malformed, "not of the size that it states"),
        (FLAGS, &[1], Encrypted, "password"),
    ] {
        let mut file = Book::of(ONE_ROW).zip(zip::CompressionMethod::Deflated);
        let at = positions(&file, CENTRAL_HEADER)[1] + field;
        file[at..at + bytes.len()].copy_from_slice(bytes);
        assert_refused(read(&file), code, cause);
    }
}

#[test]
fn harmless_sloppiness_is_accepted() {
    const LOCAL_TIME_TO_SIZES: std::ops::Range<usize> = 10..26;
    let mut file = Book::of(ONE_ROW).without("_rels/.rels").part("xl/", "").stored();
    file[LOCAL_TIME_TO_SIZES].fill(0);
    for at in positions(&file, b"xl/worksheets/") {
        file[at..at + 3].copy_from_slice(b"XL\\");
    }
    file.extend(b"\r\n");
    assert_eq!(read(&file).unwrap().text(), [["12345"]]);
}

#[test]
fn no_single_changed_byte_changes_a_value_in_silence() {
    let sound = Book::of(ONE_ROW).stored();
    for at in 0..sound.len() {
        let mut file = sound.clone();
        file[at] ^= 0x81;
        assert!(read(&file).ok().is_none_or(|parsed| parsed.text() == [["12345"]]), "byte {at}");
    }
}

#[test]
fn ill_formed_xml_is_refused_even_where_nothing_is_read_from_it() {
    let book = Book::of(ONE_ROW).part("xl/styles.xml", "<styleSheet><font size=11/></styleSheet>");
    assert_refused(book.read(), Malformed, "a tag is broken");
}

#[test]
fn a_small_fault_does_not_hide_the_active_content_after_it() {
    for link in [&b"<externalLink a=1><ddeLink/>"[..], b"<externalLink>&<ddeLink/>", b"<externalLink><ddeLink/>\xFF"] {
        assert_eq!(Book::of(ONE_ROW).part("xl/link.xml", link).read().unwrap().active, ["a DDE link"]);
    }
}
