use rowgate_sdk::{Error, RefusalCode, WarningCode};

use crate::{apply, read, try_read, try_read_with};

/// `label` is a UTF form, or one that encoding_rs can write.
pub fn encode(text: &str, label: &str) -> Vec<u8> {
    match label {
        "utf-16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "utf-32le" => text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        "utf-32be" => text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
        _ => encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(text).0.into(),
    }
}

#[test]
fn unicode_is_found_with_or_without_a_mark() {
    for label in ["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"] {
        for mark in ["", "\u{feff}"] {
            let parsed = read(encode(&format!("{mark}город,n\n東京🙂,1\n"), label));
            assert_eq!(parsed.text()[..2], [["город", "n"], ["東京🙂", "1"]], "{label}");
            assert_eq!((parsed.read_as["encoding"].as_str(), parsed.warnings.len()), (label, 0));
        }
    }
}

#[test]
fn a_legacy_encoding_is_guessed_from_late_bytes_and_said_so() {
    let cases = [
        ("windows-1252", "Crème brûlée à 6 €"),
        ("windows-1252", "£5"),
        ("windows-1252", "cash · 20 °"),
        ("windows-1250", "Zażółć gęślą jaźń"),
        ("windows-1251", "Съешь ещё этих мягких булок"),
        ("shift_jis", "東京都の人口と面積です"),
    ];
    for (label, text) in cases {
        let parsed = read(encode(&format!("{}{text},1\n", "plain,0\n".repeat(50_000)), label));
        assert_eq!(parsed.text()[50_000][0], text);
        assert_eq!(parsed.warnings[0].code, WarningCode::GuessedEncoding);
    }
}

#[test]
fn a_byte_that_is_no_character_is_refused_at_its_row() {
    let mixed = ["a,b\né,ü\nñ,".as_bytes(), b"\xE9\n"].concat();
    let lone_surrogate = [encode("\u{feff}a,b\n1,2\n3,", "utf-16le"), b"\x00\xD8x\0".into()].concat();
    for file in [mixed, lone_surrogate] {
        let error = try_read(file).unwrap_err();
        assert_eq!(error.refusal().map(|refusal| (refusal.code, refusal.row)), Some((RefusalCode::Malformed, Some(3))));
    }
}

#[test]
fn binary_data_is_declined() {
    let mut rng = fastrand::Rng::with_seed(1);
    assert_eq!(try_read((0..5000).map(|_| rng.u8(..)).collect::<Vec<_>>()), Err(Error::Declined));
    assert_eq!(try_read([0; 100]), Err(Error::Declined));
}

#[test]
fn iso_2022_jp_is_proved_however_late_it_shows() {
    let parsed = read(encode(&format!("{}ねじ,5\n", "plain,0\n".repeat(50_000)), "iso-2022-jp"));
    assert_eq!((parsed.text()[50_000][0].as_str(), parsed.warnings.len()), ("ねじ", 0));
    assert_eq!(read("a,b\n\x1b[1mx\x1b(B\x1b[m,2\n").read_as["encoding"], "utf-8");
}

#[test]
fn names_are_read_in_the_encoding_that_spells_them_best() {
    let western = [
        "Café",
        "Müller",
        "Muñoz",
        "Genève",
        "São Paulo",
        "Köln",
        "José García",
        "Crème brûlée",
        "Øre, Søren, Åse",
        "François, Zoë",
        "Rød-Grønne, Bündnis, España, Ecología",
        "Città",
        "Malmö, Västerås",
        "Straße, Größe",
    ];
    let others = [
        ("windows-1252", "People’s Party – north–south “Hawai’i”"),
        ("windows-1252", "prices rose—a lot—as Texas‡ said"),
        ("windows-1252", "Sales in £k"),
        ("windows-1250", "Dvořák, Přerov, Plzeň, Müller"),
        ("windows-1250", "Łódź, Gdańsk, Białystok"),
        ("windows-1250", "Győr, Hódmezővásárhely, tűzoltó"),
        ("windows-1254", "Işık, Çağlar, Şişli, Kadıköy"),
        ("windows-1251", "Иванов Пётр, Москва"),
        ("windows-1253", "Αθήνα, Θεσσαλονίκη, Πάτρα"),
        ("gbk", "北京市朝阳区, iPhone手机, 上海"),
        ("euc-kr", "서울특별시 강남구, 부산"),
    ];
    let both = western.iter().flat_map(|text| [("windows-1252", *text), ("macintosh", *text)]);
    let is_misread =
        |(label, text): &(&str, &str)| read(encode(&format!("name;n\n{text};1\n"), label)).text()[1][0] != *text;
    assert_eq!(both.chain(others).filter(is_misread).collect::<Vec<_>>(), []);
}

#[test]
fn a_guess_and_a_refusal_offer_the_other_encodings() {
    let file = encode("name,n\nGarcía,1\n", "macintosh");
    let parsed = read(&file);
    let names: Vec<_> = parsed.warnings[0].remedies.iter().map(|it| apply(it, &file).text()[1][0].clone()).collect();
    assert!(names.contains(&"García".into()), "{names:?}");

    let file = encode("name,n\nZoë,1\n", "windows-1252");
    let error = try_read_with(&file, [("encoding", "utf-8")]).unwrap_err();
    assert_eq!(apply(&error.refusal().unwrap().remedies[0], &file).text()[1][0], "Zoë");
}
