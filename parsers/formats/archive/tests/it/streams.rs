//! The bzip2 and xz decoders, as other formats use them.

use std::io::{self, BufReader, Read};

use rowgate_codecs::{Fault, Framing};

use crate::{TABLE, bzip2, xz};

/// Unpacks either format from a source that gives one byte at a time.
fn trickle(packed: &[u8], framing: Framing) -> Result<Vec<u8>, Fault> {
    let (source, mut content) = (BufReader::with_capacity(1, packed), Vec::new());
    let outcome = match packed[0] {
        b'B' => rowgate_codecs::bzip2::Decoder::new(source, framing).read_to_end(&mut content),
        _ => rowgate_codecs::xz::Decoder::new(source, framing).read_to_end(&mut content),
    };
    outcome.map(|_| content).map_err(|error: io::Error| error.downcast().unwrap())
}

#[test]
fn only_a_file_may_be_padded_and_nothing_else_may_follow() {
    for pack in [bzip2, xz] {
        let followed_by = |rest: &[u8], framing| trickle(&[&pack(TABLE), rest].concat(), framing);
        assert_eq!(followed_by(b"", Framing::Embedded).unwrap(), TABLE);
        assert_eq!(
            followed_by(&[pack(b""), pack(TABLE), vec![0; 4]].concat(), Framing::File).unwrap(),
            TABLE.repeat(2)
        );
        assert_eq!(followed_by(&[0; 4], Framing::Embedded), Err(Fault::TrailingData));
        for junk in [&b"\n"[..], b"Bo,3\n", b"\0\0\0\0Cy,3\n"] {
            assert_eq!(followed_by(junk, Framing::File), Err(Fault::TrailingData));
        }
        assert_eq!(followed_by(&pack(TABLE)[..20], Framing::File), Err(Fault::CutOff));
    }
}
