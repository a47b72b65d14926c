//! The `json` parser: JSON and JSON Lines, strict, streamed, and with every number as it was written.
//!
//! `detect` tells JSON from other text that starts with a bracket, and `layout` finds where the records are. If they
//! are inside an object, `wrapper` lists its arrays and `weighing` chooses among them. `header` finds names for records
//! that are arrays. `rows` then takes each record through `fast_path` if its keys come as they did before, and
//! otherwise through `record`. Both stand on `scanner`, which knows the grammar.
//!
//! An object can be a table too. `shape` judges that during the survey, `offers` suggests it, and once it is chosen
//! `object` reads it through `keyed` or `columns`. `page` finds records that share an array with their paging.

mod arrays;
mod columns;
mod detect;
mod fast_path;
mod fault;
mod header;
mod keyed;
mod keys;
mod lanes;
mod layout;
mod name_list;
mod object;
mod offers;
mod page;
mod record;
mod rows;
mod sample;
mod scanner;
mod shape;
mod stream;
mod strings;
mod vocabulary;
mod weighing;
mod wrapper;

use rowgate_sdk::{Entry, Error, Input, Options, Output, Result, Table};

use crate::arrays::Arrays;
use crate::header::Naming;
use crate::layout::Layout;
use crate::rows::Framing;
use crate::stream::{Source, Stream};
use crate::wrapper::Wrapper;

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "json", "version": "0.1.0", "prefixes": ["[", "{", "//", "/*", "```"],
    "formats": [{
        "name": "json", "extensions": ["json", "jsonl", "ndjson"],
        "media_types": ["application/json", "text/json", "application/jsonl", "application/x-ndjson",
                        "application/ndjson", "application/jsonlines", "application/x-jsonlines"]
    }]
}"#
);

/// Small enough that a block and its cells stay in the processor's cache.
const BLOCK_BYTES: usize = 256 * 1024;
/// As `table`: the whole object as one row, whatever arrays it holds.
const WHOLE_OBJECT: &str = "$";
/// As `table`: the outermost object as a table of its members. Objects further in go by their paths.
const ROOT_TABLE: &str = "$.*";
/// The values of `table` that any file answers to, and that therefore name no object.
const WHOLE_FILE: [&str; 3] = ["*", "1", WHOLE_OBJECT];

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    parse_in_blocks(input, options, output, BLOCK_BYTES)
}

/// The result never depends on `block_bytes`; tests vary it to show that.
pub fn parse_in_blocks(input: Input, options: &Options, output: &mut Output, block_bytes: usize) -> Result {
    let source = Source::new(input, options, block_bytes)?;
    let is_named_lines = options.has_extension(&["jsonl", "ndjson"]);
    let is_claimed = is_named_lines || options.has_extension(&["json"]) || options.format.is_some();
    let head = source.head(4096);
    let is_named_delimited = options.has_extension(&["csv", "tsv", "tab", "psv"]);
    if !is_claimed && !detect::is_json(&head, is_named_delimited, options.limits) {
        return Err(Error::Declined);
    }
    if let Some(cause) = fault::foreign_notation(head.trim_ascii_start()) {
        return Err(Error::malformed(format_args!(
            "the JSON is broken at its start: {cause}; remove that and send it again"
        )));
    }
    let table = options.table.as_deref();
    let name = table.filter(|table| !WHOLE_FILE.contains(table));
    let layout = layout::survey(&source, name)?;
    output.read_as("encoding", source.encoding)?;
    if table.is_none() && !is_named_lines {
        offers::suggest(&layout, output)?;
    }
    let is_one_record = table.map_or(is_named_lines, |table| table == WHOLE_OBJECT);
    match layout {
        Layout::Object(wrapper) => {
            let arrays = wrapper.tables();
            if let Some((name, place)) = name.zip(wrapper.wanted_object)
                && !arrays::is_chosen_by(arrays, name)
            {
                object::read(&source, name, place, arrays, output)
            } else if arrays.is_empty() || is_one_record {
                read_whole(&source, Framing::Sequence, options, output).map_err(|error| wrapper.with_offers(error))
            } else {
                read_wrapped(&source, &wrapper, options, output)
            }
        }
        Layout::ObjectInArray(wrapper) => match (name, wrapper.wanted_object) {
            (Some(name), _) if wrapper.arrays.iter().any(|array| array.name == name) => {
                read_wrapped(&source, &wrapper, options, output)
            }
            (Some(name), Some(place)) => object::read(&source, name, place, &[], output),
            _ => read_whole(&source, Framing::Array, options, output),
        },
        Layout::Page(page) if name == Some(ROOT_TABLE) => {
            output.list_tables(&[Entry::new(ROOT_TABLE)])?;
            page.read(&source, options, &mut output.table(records().index(0))?)
        }
        Layout::Page(page) if page.is_default && name.is_none() && table != Some(WHOLE_OBJECT) => {
            page.read(&source, options, &mut output.table(records())?)
        }
        Layout::Page(_) => read_whole(&source, Framing::Array, options, output),
        Layout::Plain(framing) => read_whole(&source, framing, options, output),
    }
}

fn records() -> Table {
    Table::records("json").iso_strings()
}

fn read_whole(source: &Source, framing: Framing, options: &Options, output: &mut Output) -> Result {
    if let Some(table) = options.table.as_deref().filter(|table| !WHOLE_FILE.contains(table)) {
        return Err(Error::table_not_found(format_args!(
            "the file has no table \"{table:.60}\", since it is not one object that holds arrays of records; leave `table` out"
        )));
    }
    let mut stream = Stream::new(source);
    let naming = Naming { header: options.header, listed: None };
    rows::write(&mut stream, framing, 0, naming, &mut output.table(records())?)?;
    stream.expect_end()
}

fn read_wrapped(source: &Source, wrapper: &Wrapper, options: &Options, output: &mut Output) -> Result {
    let mut arrays = Arrays::new(wrapper);
    let wanted = if options.table.is_some() {
        rowgate_choice::choose(&mut arrays, options, output)?
    } else if let Some(index) = arrays.choose_default(output)? {
        vec![index]
    } else {
        return read_whole(source, Framing::Sequence, options, output);
    };
    let mut stream = Stream::new(source);
    for index in wanted {
        let array = &wrapper.arrays[index];
        let naming = Naming { header: options.header, listed: wrapper.names_for(index) };
        stream.skip_to(array.start)?;
        rows::write(&mut stream, Framing::Array, array.depth, naming, &mut output.table(records().index(index))?)?;
    }
    Ok(())
}
