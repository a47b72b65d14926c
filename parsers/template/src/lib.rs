//! A rowgate parser for myformat files.
//!
//! As it stands it reads a line `%myformat`, a line of names, and then rows, with `|` between the cells.
//! Put your format in its place.

use std::io::{BufRead, BufReader};

use rowgate_sdk::{Cell, Column, Error, Input, Options, Output, Result, Table};

// For a binary format, give `"signatures": [{"offset": 0, "hex": "..."}]` in place of the prefix.
rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "myformat", "version": "0.1.0",
    "formats": [{"name": "myformat", "extensions": ["myformat"]}],
    "prefixes": ["%myformat"]
}"#
);

/// `input` is `Read + Seek`. Send cells as they are written: rowgate finds their types.
fn parse(input: Input, _options: &Options, output: &mut Output) -> Result {
    let mut lines = BufReader::new(input).lines();
    if !matches!(lines.next(), Some(Ok(first)) if first == "%myformat") {
        // Not ours after all, so the next parser may try.
        return Err(Error::Declined);
    }
    // Where people lay the rows out, use `Table::grid` and add no columns: rowgate then finds the header.
    let mut table = output.table(Table::records("myformat"))?;
    let mut columns = 0;
    for (number, line) in (2..).zip(lines) {
        let line = line.map_err(|_| Error::malformed("a line is not UTF-8; save the file as UTF-8").at_row(number))?;
        let cells = line.split('|').count();
        if number == 2 {
            columns = cells;
            line.split('|').try_for_each(|name| table.add_column(Column::new(name)))?;
            continue;
        }
        // A record must not have more cells than there are columns.
        if cells > columns {
            table.bad_row(number, "it has more cells than there are names; remove the extra ones", &line)?;
            continue;
        }
        for field in line.split('|') {
            table.push(Cell::Raw(field));
        }
        table.end_row(number)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rowgate_sdk::testing;

    use super::*;

    #[test]
    fn reads_the_sample() {
        testing::assert_rows(
            parse,
            include_bytes!("../samples/people.myformat"),
            &[&["id", "name", "joined"], &["1", "Ada", "2024-03-01"], &["2", "Grace", "2024-04-15"]],
        );
    }

    #[test]
    fn declines_other_files() {
        assert_eq!(testing::run(parse, "id,name\n", &Options::default()), Err(Error::Declined));
    }
}
