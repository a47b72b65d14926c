//! The `spss` parser: system files (.sav and .zsav).
//!
//! `records` reads the dictionary as it is stored, and `dictionary` works out the variables from it. `data` then gives
//! one case at a time, through `zlib` in a .zsav. The dictionary is held, and the cases are streamed.
//!
//! No crate is used: `ambers` needs Arrow and threads, and `pspp` is under the GPL.

mod data;
mod dates;
mod dictionary;
mod encoding;
mod records;
mod rows;
mod zlib;

use rowgate_sdk::{Error, Input, Options, Output, Result, Warning, WarningCode};
use rowgate_statistics::{Cases, Decoder, Source};

use crate::data::Data;
use crate::dictionary::Dictionary;
use crate::records::Records;

// `$FL2` and `$FL3`, the first of them in EBCDIC, and the wrapper of an encrypted file.
rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "spss", "version": "0.1.0",
    "formats": [{
        "name": "spss", "extensions": ["sav", "zsav"],
        "media_types": ["application/x-spss-sav", "application/x-spss"]
    }],
    "signatures": [
        {"offset": 0, "hex": "24464c32"}, {"offset": 0, "hex": "24464c33"}, {"offset": 0, "hex": "5bc6d3f27c4d7b5d"},
        {"offset": 4, "hex": "00000000454e43525950544544534156"}
    ]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let mut source = Source::new(&input);
    match source.peek(20) {
        [b'$', b'F', b'L', b'2' | b'3', ..] => {}
        [_, _, _, _, wrapper @ ..] if wrapper == b"\0\0\0\0ENCRYPTEDSAV" => {
            return Err(Error::encrypted("the SPSS file is encrypted; save it without a password and send it again"));
        }
        [0x5b, 0xc6, 0xd3, 0xf2, ..] => {
            return Err(Error::unsupported_format(
                "the SPSS file is in a mainframe's EBCDIC, which is not read; save it in Unicode and send it again",
            ));
        }
        _ => return Err(Error::Declined),
    }
    let records = Records::read(&mut source)?;
    let header = records.header;
    let mut decoder = Decoder::new(encoding::stated(&records), options)?;
    let Dictionary { variables, fields, has_strays } = Dictionary::new(records, &mut decoder, &options.limits)?;
    let data = Data::open(&input, source, header, &fields, &options.limits)?;
    let mut cases = Cases::start("spss", header.count, variables, decoder, options, output)?;
    if has_strays {
        let message = "some value labels or missing values name no variable of the file, and were passed over";
        cases.output().warn(Warning::new(WarningCode::SkippedRows, message))?;
    }
    rows::write(data, header, &fields, &mut cases)
}
