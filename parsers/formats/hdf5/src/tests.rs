//! What h5py no longer writes, pickles that PyTables would not, and damage. `tests/readers/check_hdf5.py` has the rest.

use std::ops::Range;
use std::path::Path;

use rowgate_sdk::{Options, testing};

use crate::format::checksum::lookup3;
use crate::parse;
use crate::pickle::{self, Value};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures").join(name)).unwrap()
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// An object header of version 1.
fn header(messages: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let mut body = Vec::new();
    for (kind, content) in messages {
        let size = content.len().next_multiple_of(8);
        body.extend([*kind, 0, size as u8, 0, 0, 0, 0, 0].iter().chain(content).chain(&vec![0; size - content.len()]));
    }
    [vec![1, 0, messages.len() as u8, 0], words(&[1, body.len() as u32, 0]), body].concat()
}

/// A file with addresses of four bytes, whose root has the one dataset `x`.
fn file_with(dataset: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let link_info = [vec![0, 0], words(&[u32::MAX; 2])].concat();
    let root = header(&[(2, link_info), (6, [b"\x01\0\x01x".to_vec(), words(&[132])].concat())]);
    let objects = [root, header(dataset)].concat();
    let addresses = words(&[0, u32::MAX, 76 + objects.len() as u32, u32::MAX, 0, 76, 0, 0, 0, 0, 0, 0]);
    [b"\x89HDF\r\n\x1a\n\x01\0\0\0\0\x04\x04\0\x04\0\x10\0\0\0\0\0\x20\0\0\0".to_vec(), addresses, objects].concat()
}

#[test]
fn the_oldest_superblock_layout_and_array_members_are_read() {
    let byte = b"\x10\0\0\0\x01\0\0\0\0\0\x08\0".to_vec();
    let member = [b"pair\0\0\0\0".to_vec(), words(&[0, 1, 0, 0, 2, 0, 0, 0]), byte].concat();
    let compound = [b"\x16\x01\0\0\x02\0\0\0".to_vec(), member].concat();
    let shape = [vec![1, 1, 0, 0], words(&[0, 2])].concat();
    let compact = [vec![2, 2, 0, 0], words(&[0, 2, 2, 4]), vec![1, 2, 3, 4]].concat();
    let read = testing::run(parse, file_with(&[(1, shape), (3, compound), (8, compact)]), &Options::default()).unwrap();
    assert_eq!(read.text(), [["[1,2]"], ["[3,4]"]]);
}

#[test]
fn a_user_block_may_be_added_to_a_finished_file() {
    let file = fixture("ordinary/typed/orders.h5");
    let rows = |file: &[u8]| testing::run(parse, file, &Options::default()).unwrap().text();
    assert_eq!(rows(&[&[b'#'; 8192][..], &file].concat()), rows(&file));
}

#[test]
fn a_pickle_runs_code_if_it_imports_what_is_not_known() {
    for pickle in [&b"cfractions\nFraction\n."[..], b"K\x01(iplace\nThing\n.", b"\x80\x04\x8c\x01a\x8c\x01b\x93."] {
        assert!(pickle::runs_code(pickle), "{}", pickle.escape_ascii());
    }
    for pickle in [&b"cdatetime\ntimezone\n."[..], b"Vcos\nN.", b"cost of goods\nin euros\n.", b"Metres."] {
        assert!(!pickle::runs_code(pickle), "{}", pickle.escape_ascii());
    }
}

#[test]
fn getattr_may_only_look_up_a_time_zone() {
    let call = |name: &str, then: &str| {
        let pickle = format!("c__builtin__\ngetattr\np0\n(czoneinfo\nZoneInfo\np1\nV{name}\np2\ntp3\nR{then}.");
        pickle::runs_code(pickle.as_bytes())
    };
    assert!(!call("_unpickle", "g1\n"));
    assert!(call("key", "") && call("_unpickle", "g0\n") && call("_unpickle", "g 0\n") && call("_unpickle", "h\0"));
}

#[test]
fn only_a_whole_shallow_pickle_is_a_literal() {
    let names = ["é\\東", "py2", "é\\東"].map(|name| Value::Text(name.into()));
    assert_eq!(pickle::literal(b"(lp0\nV\xe9\\u005c\\u6771\np1\naS'py2'\nag1\na."), Some(Value::List(names.into())));
    assert_eq!(pickle::literal(b"N.B. Rounded."), None);
    assert_eq!(pickle::literal(&[&[b'('; 9999][..], &[b't'; 9999], b"."].concat()), None);
}

/// The structures that end in a checksum.
fn checked_ranges(file: &[u8]) -> Vec<Range<usize>> {
    let starts = (0..file.len() - 4).filter(|at| file[*at..][..4].iter().all(u8::is_ascii_uppercase));
    let is_checked = |range: &Range<usize>| file[range.end..][..4] == lookup3(&file[range.clone()]).to_le_bytes();
    starts
        .filter_map(|start| (start + 6..(start + 1200).min(file.len() - 3)).map(|end| start..end).find(is_checked))
        .collect()
}

#[test]
fn no_damage_panics() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut options = Options::default();
    (options.table, options.limits.unpacked, options.limits.rows) = (Some("*".into()), 1 << 20, 5000);
    for name in [
        "ordinary/typed/orders.h5",
        "ordinary/typed/pandas.h5",
        "hostile/hdf5/every_index.h5",
        "hostile/hdf5/every_old_index.h5",
    ] {
        let (file, mut refused) = (fixture(name), 0);
        let (checked, used): (_, Vec<_>) =
            (checked_ranges(&file), (8..file.len()).filter(|at| file[at - 8..*at] != [0; 8]).collect());
        for _ in 0..8000 {
            let mut damaged = file.clone();
            for _ in 0..random.usize(1..4) {
                let at = used[random.usize(..used.len())];
                let (length, byte) = (random.choice([1, 1, 2, 8]).unwrap(), random.u8(..));
                damaged[at - length..at].fill(random.choice([0, 1, 0x7F, 0xFF, byte, byte % 16]).unwrap());
            }
            // Otherwise the checksums would keep most damage from what reads the fields.
            for range in &checked {
                let checksum = lookup3(&damaged[range.clone()]);
                damaged[range.end..][..4].copy_from_slice(&checksum.to_le_bytes());
            }
            refused += usize::from(testing::run(parse, damaged, &options).is_err());
        }
        assert!((500..7900).contains(&refused), "{name}: {refused}");
    }
}
