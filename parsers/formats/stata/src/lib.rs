//! The `stata` parser: .dta files of releases 102 to 121.
//!
//! `dictionary` reads what comes before the data, by the sizes in `release`. `strls` and `labels` read what comes after
//! it, and only then does `rows` go back for the data. That is streamed; the value labels and an index of the long
//! strings are held.
//!
//! The `dta` crate is not used: it ends the read at the first string that is not in the file's one encoding, which
//! real files have, and it stops at release 119.

mod dates;
mod dictionary;
mod labels;
mod release;
mod rows;
mod strls;

use rowgate_sdk::{ColumnType, Error, Input, Options, Output, Result, Warning, WarningCode};
use rowgate_statistics::{Cases, Charset, Decoder, Source, Variable, cut_short};

use crate::dictionary::{Dictionary, Field, Storage};
use crate::strls::Strls;

// Before release 117 a file starts with its release, its byte order (1 or 2, but 0 in release 102) and a 1.
rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "stata", "version": "0.1.0",
    "formats": [{
        "name": "stata", "extensions": ["dta"],
        "media_types": ["application/x-stata-dta", "application/x-stata"]
    }],
    "signatures": [
        {"offset": 0, "hex": "3c73746174615f6474613e3c6865616465723e3c72656c656173653e"},
        {"offset": 0, "hex": "??0101"}, {"offset": 0, "hex": "??0201"}, {"offset": 0, "hex": "660001"}
    ]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let mut source = Source::new(&input);
    // Release 118 promises UTF-8, but Stata carries older files' strings over into it untranslated.
    let mut decoder = Decoder::new(Charset::Unstated, options)?;
    let dictionary = Dictionary::read(&mut source, &mut decoder, &options.limits)?;
    let Dictionary { release, count, ref fields, .. } = dictionary;
    if dictionary.row_width() == 0 {
        return Err(Error::empty("the file stores no variables; save it again with its data"));
    }

    release.tag(&mut source, "<data>")?;
    let (data_at, data_bytes) = (source.position(), count.checked_mul(dictionary.row_width()).ok_or_else(cut_short)?);
    source.skip(data_bytes)?;
    release.tag(&mut source, "</data>")?;
    let mut strls = Strls::read(&input, &mut source, release, options.limits)?;
    let label_sets = labels::read(&mut source, &dictionary, &mut decoder)?;
    release.tag(&mut source, "</stata_dta>")?;
    let data = || {
        let mut data = Source::new(&input);
        data.skip(data_at).and_then(|()| data.part(data_bytes))
    };

    let holds_binary = rows::binary_columns(data()?, &dictionary, &strls)?;
    let variables = fields.iter().zip(&holds_binary).map(|(field, is_binary)| {
        let (declared, convert) = match (field.storage, dates::meaning(&field.format)) {
            _ if *is_binary => (ColumnType::Bytes, None),
            (Storage::Text(_) | Storage::Strl | Storage::Alias, _) => (ColumnType::Text, None),
            (_, Some((declared, convert))) => (declared, Some(convert)),
            (Storage::Float | Storage::Double, _) => (ColumnType::Float, None),
            _ => (ColumnType::Int, None),
        };
        let labels = label_sets.get(&field.label_set).filter(|_| field.storage.is_number()).cloned();
        Variable { name: field.name.clone(), label: field.label.clone(), declared, convert, labels }
    });
    let mut cases = Cases::start("stata", Some(count), variables.collect(), decoder, options, output)?;
    for (position, field) in (1..).zip(fields) {
        if let Some(message) = outside_reference(field) {
            cases.output().warn(Warning::new(WarningCode::ExternalReference, message).at_column(position))?;
        }
    }
    rows::write(data()?, &dictionary, &mut strls, &holds_binary, &mut cases)
}

fn outside_reference(field: &Field) -> Option<&'static str> {
    if field.storage == Storage::Alias {
        return Some("this alias has its values in another frame, so it is null; run `frunalias` before saving");
    }
    dates::is_business_date(&field.format).then_some(
        "these dates count the days of a business calendar that is not in the file, and are kept as numbers; \
         convert them with `dofb()` before saving",
    )
}
