//! The tars that Python's writer cannot make.

use rowgate_sdk::{Entry, RefusalCode, WarningCode};

use crate::{TABLE, code, unpack, unpack_with};

const END: &[u8] = &[0; 1024];

/// A v7 entry. `fields` are written over its header, each at its offset.
fn entry(name: &[u8], kind: u8, content: &[u8], fields: &[(usize, &[u8])]) -> Vec<u8> {
    let (mut entry, size) = (vec![0; 512], format!("{:11o} ", content.len()));
    for (at, field) in [(0, name), (124, size.as_bytes()), (148, b"        "), (156, &[kind])].iter().chain(fields) {
        entry[*at..][..field.len()].copy_from_slice(field);
    }
    // Signed, which differs from the usual sum only beyond ASCII.
    let sum: i32 = entry.iter().map(|byte| i32::from(byte.cast_signed())).sum();
    entry[148..155].copy_from_slice(format!("{sum:6o}\0").as_bytes());
    entry.extend(content);
    entry.resize(entry.len().next_multiple_of(512), 0);
    entry
}

fn file(name: &str) -> Vec<u8> {
    entry(name.as_bytes(), b'0', TABLE, &[])
}

/// Each way to name and size an entry, and each kind that is no file.
fn assorted() -> Vec<u8> {
    let base_256 = [&[0x80, 0, 0, 0][..], &(TABLE.len() as u64).to_be_bytes()].concat();
    let pax = b"22 SCHILY.xattr.a=\n\0\n\n11 size=19\n16 path=pax.csv\n";
    [
        entry(b"BZh91AY&SY", b'V', b"", &[(124, &[0; 12])]),
        entry(b"./v7/", 0, b"", &[]),
        entry(b"./v7/caf\xE9.csv", 0, TABLE, &[]),
        entry(b"folder", b'5', b"", &[(124, b"00000010000")]),
        entry(b"link.csv", b'1', b"", &[(124, b"00000000023")]),
        entry(b"ustar.csv", b'0', TABLE, &[(257, b"ustar\x0000"), (345, b"prefix")]),
        entry(b"gnu.csv", b'0', TABLE, &[(124, &base_256), (257, b"ustar  \0"), (345, b"14544400200")]),
        entry(b"././@LongLink", b'L', b"long.csv\0", &[]),
        file("lo"),
        entry(b"PaxHeader", b'x', pax, &[]),
        entry(b"pa", b'0', TABLE, &[(124, b"00000000000")]),
        file("./._pax.csv"),
        END.into(),
    ]
    .concat()
}

#[test]
fn every_dialect_names_and_sizes_its_files() {
    let parsed = unpack_with(&assorted(), "visible", Some("./*")).unwrap();
    let names = ["v7/caf\\xe9.csv", "prefix/ustar.csv", "gnu.csv", "long.csv", "pax.csv"];
    assert_eq!(parsed.listed_members, names.map(Entry::new));
    assert_eq!(parsed.matched_members, [0, 1, 2, 3, 4].map(|index| (index, TABLE.to_vec())));
}

#[test]
fn a_cut_is_refused_or_between_files_warned_of() {
    let whole = [file("a.csv"), entry(b"././@LongLink", b'L', b"b.csv", &[]), file("b")].concat();
    for length in 512..=whole.len() {
        let outcome = unpack_with(&whole[..length], "visible", Some("a.csv"));
        if [1024, whole.len()].contains(&length) {
            assert_eq!(outcome.unwrap().warnings[0].code, WarningCode::SkippedRows);
        } else {
            assert_eq!(code(outcome), RefusalCode::Malformed, "{length}");
        }
    }
}

#[test]
fn a_sparse_file_is_refused_but_hides_no_other() {
    let map = [vec![0; 504], vec![1; 8], vec![0; 512]].concat();
    let gnu = [entry(b"holes.csv", b'S', b"", &[(482, &[1])]), map].concat();
    let records = b"22 GNU.sparse.major=1\n29 GNU.sparse.name=holes.csv\n";
    let pax = [entry(b"PaxHeader", b'x', records, &[]), file("GNUSparseFile.0/holes.csv")].concat();
    for sparse in [gnu, pax] {
        let tar = [sparse, file("a.csv"), END.into()].concat();
        assert_eq!(code(unpack_with(&tar, "visible", Some("holes.csv"))), RefusalCode::UnsupportedFormat);
        assert_eq!(unpack_with(&tar, "visible", Some("a.csv")).unwrap().member, TABLE);
    }
}

#[test]
fn a_changed_byte_never_panics_or_changes_a_size() {
    let (tar, mut rng) = (assorted(), fastrand::Rng::with_seed(1));
    for _ in 0..5000 {
        let (mut damaged, at) = (tar.clone(), rng.usize(..tar.len() / 512) * 512 + rng.usize(..160));
        damaged[at] = rng.u8(..);
        assert!(unpack(&damaged).ok().is_none_or(|parsed| parsed.member.len() == TABLE.len()), "byte {at}");
    }
}
