//! JSON and JSON Lines: strict, streamed, and with every number as it was written.

mod fault;
mod keys;
mod lanes;
mod layout;
mod record;
mod resemblance;
mod routine;
mod rows;
mod scanner;
mod stream;
mod strings;

use rowgate_sdk::{Entry, Error, Input, Options, Output, Result, Table, Warning, WarningCode};

use crate::layout::{Layout, Wrapped};
use crate::rows::Framing;
use crate::stream::{Source, Stream};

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
    if !is_claimed && !resemblance::is_json(&head, is_named_delimited, options.limits) {
        return Err(Error::Declined);
    }
    if let Some(cause) = fault::foreign_notation(head.trim_ascii_start()) {
        return Err(Error::malformed(format_args!(
            "the JSON is broken at its start: {cause}; remove that and send it again"
        )));
    }
    let is_one_record = options.table.as_deref().map_or(is_named_lines, |table| table == WHOLE_OBJECT);
    let layout = layout::survey(&source)?;
    output.read_as("encoding", source.encoding)?;
    match layout {
        Layout::Wrapper(tables) if !is_one_record => read_wrapped(&source, &tables, options, output),
        Layout::Wrapper(_) => read_whole(&source, Framing::Sequence, options, output),
        Layout::Plain(framing) => read_whole(&source, framing, options, output),
    }
}

fn records() -> Table {
    Table::records("json").iso_strings()
}

fn read_whole(source: &Source, framing: Framing, options: &Options, output: &mut Output) -> Result {
    if let Some(table) = options.table.as_deref().filter(|table| !["*", "1", WHOLE_OBJECT].contains(table)) {
        return Err(Error::table_not_found(format_args!(
            "the file has no table \"{table:.60}\", since it is not one object that holds arrays of records; leave `table` out"
        )));
    }
    let mut stream = Stream::new(source);
    rows::write(&mut stream, framing, 0, &mut output.table(records())?)?;
    stream.expect_end()
}

fn read_wrapped(source: &Source, tables: &[Wrapped], options: &Options, output: &mut Output) -> Result {
    let entries: Vec<_> = tables.iter().map(|table| Entry::new(&table.name)).collect();
    output.list_tables(&entries)?;
    let wanted = match options.tables_wanted(&entries)? {
        Some(wanted) => wanted,
        None => vec![choose(tables, output)?],
    };
    let mut stream = Stream::new(source);
    for index in wanted {
        stream.skip_to(tables[index].start)?;
        rows::write(&mut stream, Framing::Array, tables[index].depth, &mut output.table(records().index(index))?)?;
    }
    Ok(())
}

/// The first of the outermost arrays with records: those further in tend to describe the data, as `schema.fields` does.
fn choose(tables: &[Wrapped], output: &mut Output) -> Result<usize> {
    let chosen = (0..tables.len()).min_by_key(|index| (tables[*index].is_empty, tables[*index].depth)).unwrap_or(0);
    let count = tables.iter().filter(|table| !table.is_empty).count();
    if count > 1 {
        let name = &tables[chosen].name;
        let message = format!(
            "the file holds {count} arrays of records, and \"{name:.100}\" was read; set `table` to read another"
        );
        output.warn(Warning::new(WarningCode::OtherTables, message))?;
    }
    Ok(chosen)
}
