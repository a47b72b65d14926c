//! Lines that a database's shell draws around a table, which are no data.

/// A shorter run of dashes may be a mark for a missing value.
const MIN_STROKES: usize = 3;

/// Whether the line is made of strokes and their joints: `----+---`, `| :-: |`, `╞═══╡` or `-- ----`.
pub fn is_drawing(line: &str) -> bool {
    line.chars().all(|c| is_stroke(c) || matches!(c, ' ' | '+' | '|' | ':' | '\u{2500}'..='\u{257F}'))
        && line.chars().any(is_stroke)
}

/// A drawing that cannot be a row of marks for missing values, as `-  -  -` can.
pub fn is_rule(line: &str) -> bool {
    is_drawing(line) && line.split(|c| !is_stroke(c)).any(|run| run.chars().count() >= MIN_STROKES)
}

pub fn is_stroke(c: char) -> bool {
    matches!(c, '-' | '=' | '─' | '━' | '═')
}

/// The last line of a result: `(3 rows)` from psql, `(3 rows affected)` from SQL Server, `3 rows in set (0.00 sec)`
/// from MySQL, `3 rows selected.` from Oracle, or `3 record(s) selected.` from Db2.
pub fn is_row_count(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let counted = line.strip_prefix(b"(").unwrap_or(line);
    let digits = counted.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let nouns = [" row(s)", " rows", " row", " record(s)"];
    let rest = nouns.iter().find_map(|noun| counted[digits..].strip_prefix(noun.as_bytes()));
    digits > 0
        && rest.is_some_and(|rest| {
            matches!(rest, b")" | b" affected)" | b" selected.")
                || (rest.starts_with(b" in set (") && rest.ends_with(b"sec)"))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_are_told_from_missing_values() {
        assert!(["----+---", "| --- | :-: |", "├───┼───┤", "-- ----"].into_iter().all(is_rule));
        assert!(!["-  -  -", "--- 5", "", "| |"].into_iter().any(is_rule));
    }

    #[test]
    fn only_the_very_words_of_a_shell_are_a_count() {
        let counts = ["(1 row)", "(3 rows affected)", "3 rows in set (0.00 sec)", "  3 record(s) selected."];
        assert!(counts.iter().all(|line| is_row_count(line.as_bytes())));
        assert!(!["3 rows", "3 rows of seats", "( rows)"].iter().any(|line| is_row_count(line.as_bytes())));
    }
}
