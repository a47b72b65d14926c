//! Dates as other languages write them, respelt so that [`DateTime::parse`] reads them.

use std::collections::HashMap;
use std::sync::LazyLock;

use pure_rust_locales::{de_AT, de_DE, es_ES, fr_FR, it_IT, nl_NL, pt_PT};

use super::datetime::{DateTime, MONTHS};
use super::text::without_accents;

/// No date with a time is longer.
const LONGEST_DATE: usize = 60;
/// The words of `5 de enero del 2024`, `1er mai` and `1º maggio` that say nothing.
const FILLERS: [&str; 4] = ["de", "del", "er", "o"];
/// Abbreviations and spellings that neither start a month's name nor are in the C library's lists.
const OTHER_SPELLINGS: [(&str, usize); 3] = [("mrz", 2), ("maerz", 2), ("setiembre", 8)];
const SHORTEST_ABBREVIATION: usize = 3;

/// `3. März 2024`, `5 de enero de 2024`, `2024年3月1日` or `2019.04.19.`, each perhaps with a time.
pub fn parse_foreign(text: &str) -> Option<DateTime> {
    if text.len() > LONGEST_DATE || !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    DateTime::parse(&by_suffixes(text).or_else(|| without_last_dot(text)).or_else(|| in_english(text))?)
}

/// Chinese, Japanese and Korean put a sign after the year, the month and the day.
fn by_suffixes(text: &str) -> Option<String> {
    let (year, rest) = text.split_once(['年', '년']).filter(|(year, _)| year.len() == "2024".len())?;
    let (month, rest) = rest.split_once(['月', '월'])?;
    let (day, clock) = rest.split_once(['日', '일'])?;
    Some(format!("{year}-{}-{} {}", month.trim(), day.trim(), clock.trim()).trim_end().into())
}

/// Hungarian, Croatian and Serbian end a date with a dot.
fn without_last_dot(text: &str) -> Option<String> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !". ".contains(c)).unwrap_or(text.len());
    let (last, _) = text[..end].match_indices('.').nth(2)?;
    Some(format!("{}{}", &text[..last], &text[last + 1..]))
}

fn in_english(text: &str) -> Option<String> {
    let (plain, mut english, mut months) = (without_accents(text).to_lowercase(), String::new(), 0);
    for run in plain.as_bytes().chunk_by(|a, b| a.is_ascii_alphabetic() == b.is_ascii_alphabetic()) {
        let run = str::from_utf8(run).ok()?;
        match MONTH_BY_WORD.get(run) {
            Some(month) => {
                english.push_str(MONTHS[(*month)?]);
                months += 1;
            }
            None if FILLERS.contains(&run) => {}
            None => english.push_str(run),
        }
    }
    (months == 1).then(|| english.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The index of the month that each name or abbreviation stands for. It is `None` for `jui`, which could be two.
static MONTH_BY_WORD: LazyLock<HashMap<String, Option<usize>>> = LazyLock::new(|| {
    let lists = [
        [de_DE::LC_TIME::MON, de_DE::LC_TIME::ABMON],
        [de_AT::LC_TIME::MON, de_AT::LC_TIME::ABMON],
        [es_ES::LC_TIME::MON, es_ES::LC_TIME::ABMON],
        [fr_FR::LC_TIME::MON, fr_FR::LC_TIME::ABMON],
        [it_IT::LC_TIME::MON, it_IT::LC_TIME::ABMON],
        [nl_NL::LC_TIME::MON, nl_NL::LC_TIME::ABMON],
        [pt_PT::LC_TIME::MON, pt_PT::LC_TIME::ABMON],
    ];
    let names = lists.into_iter().flatten().flat_map(|names| names.iter().copied().zip(0..));
    let mut months = HashMap::new();
    for (name, month) in names.chain(OTHER_SPELLINGS) {
        let name = without_accents(name.trim_end_matches('.')).to_lowercase();
        for length in SHORTEST_ABBREVIATION..=name.len() {
            let known = months.entry(name[..length].to_owned()).or_insert(Some(month));
            *known = known.filter(|known| *known == month);
        }
    }
    months
});

#[cfg(test)]
mod tests {
    use super::parse_foreign;
    use crate::value::calendar;
    use crate::value::marks::DateOrder;

    fn read(text: &str) -> Option<(i64, u32, u32)> {
        parse_foreign(text)?.days(DateOrder::Dmy).map(calendar::date)
    }

    #[test]
    fn each_language_gives_the_same_day() {
        let spellings = "1. März 2024|1 Mrz. 2024|1er mars 2024|1 de marzo de 2024|1º marzo 2024|1 de março de 2024|\
            01-mrt-2024|1 MAART 2024 14:30|2024年3月1日|2024년 3월 1일 9:05|2024.03.01.|2024. 03. 01. 14:30|1.3.2024.";
        for text in spellings.split('|') {
            assert_eq!(read(text), Some((2024, 3, 1)), "{text}");
        }
    }

    #[test]
    fn what_is_no_one_day_is_not_read() {
        for text in
            ["März 2024", "1 jui 2024", "30 févr. 2024", "2024年3月", "113年3月1日", "1.2.3.", "10.0.0.1", "1 out"]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
