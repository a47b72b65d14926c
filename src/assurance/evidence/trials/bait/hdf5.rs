//! An HDF5 file whose one dataset is stored in another file. By hand, so that the host links no HDF5 library.

const UNDEFINED: u64 = u64::MAX;
const SUPERBLOCK_BYTES: u64 = 96;
const HEAP_HEADER_BYTES: u64 = 32;

/// The dataset is one string, of the first bytes of the file at `path`. libhdf5 would open that file and read them.
pub fn external_storage(path: &str) -> Vec<u8> {
    const LENGTH: u8 = 255;
    let (heap_at, length) = (SUPERBLOCK_BYTES, u64::from(LENGTH));
    // A local heap starts with an empty name, so the path is at offset 8. A free list of 1 is none.
    let names = padded(&[&[0; 8], path.as_bytes(), &[0]].concat());
    let heap = [&b"HEAP\0\0\0\0"[..], &words(&[names.len() as u64, 1, heap_at + HEAP_HEADER_BYTES]), &names].concat();

    let dataspace = (0x01, [&[1, 1, 0, 0, 0, 0, 0, 0][..], &words(&[1])].concat());
    let datatype = (0x03, vec![0x13, 1, 0, 0, LENGTH, 0, 0, 0]);
    let external_files = (0x07, [&[1, 0, 0, 0, 1, 0, 1, 0][..], &words(&[heap_at, 8, 0, length])].concat());
    let layout = (0x08, [&[3, 1][..], &words(&[UNDEFINED, length])].concat());
    let (dataset_at, dataset) = (heap_at + heap.len() as u64, object(&[dataspace, datatype, external_files, layout]));

    let link_info = (0x02, [&[0, 0][..], &words(&[UNDEFINED; 2])].concat());
    let group_info = (0x0A, vec![0, 0]);
    let link = (0x06, [&[1, 0, 1, b'n'][..], &words(&[dataset_at])].concat());
    let (root_at, root) = (dataset_at + dataset.len() as u64, object(&[link_info, group_info, link]));

    // Version 0, with addresses and lengths of 8 bytes.
    let start = b"\x89HDF\r\n\x1a\n\0\0\0\0\0\x08\x08\0\x04\0\x10\0\0\0\0\0";
    let addresses = words(&[0, UNDEFINED, root_at + root.len() as u64, UNDEFINED, 0, root_at, 0, 0, 0]);
    [&start[..], &addresses, &heap, &dataset, &root].concat()
}

/// An object header of version 1. Each message is a type and a body.
fn object(messages: &[(u64, Vec<u8>)]) -> Vec<u8> {
    let message = |(kind, body): &(u64, Vec<u8>)| {
        let body = padded(body);
        [words(&[kind | (body.len() as u64) << 16]), body].concat()
    };
    let content: Vec<u8> = messages.iter().flat_map(message).collect();
    [&[1, 0, messages.len() as u8, 0, 1, 0, 0, 0][..], &words(&[content.len() as u64]), &content].concat()
}

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn padded(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}
