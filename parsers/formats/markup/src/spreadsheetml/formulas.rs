//! How far a formula reaches. They are written in R1C1 notation, where brackets also hold offsets.

pub enum Reach {
    Inside,
    Workbook,
    /// DDE, as in `program|topic!item`.
    Program,
}

pub fn reach(formula: &str) -> Reach {
    let (mut reach, mut rest) = (Reach::Inside, formula);
    while let Some(at) = rest.find(['"', '\'', '|', '(', '[']) {
        let (before, mark, after) = (&rest[..at], char::from(rest.as_bytes()[at]), &rest[at + 1..]);
        let word = before.rsplit(|next: char| !next.is_alphanumeric() && next != '_' && next != '.').next();
        let word = word.unwrap_or_default();
        rest = match mark {
            '|' => return Reach::Program,
            '(' if word.eq_ignore_ascii_case("DDE") => return Reach::Program,
            '(' => after,
            _ => {
                let (inside, after) = after.split_once(if mark == '[' { ']' } else { mark }).unwrap_or((after, ""));
                let names_a_file = mark == '[' && word.is_empty() && inside.contains(".xl");
                if names_a_file || (mark == '\'' && inside.contains('[')) {
                    reach = Reach::Workbook;
                }
                after
            }
        };
    }
    reach
}
