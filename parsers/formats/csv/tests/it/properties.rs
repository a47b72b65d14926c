//! Seeded properties, with the csv crate as the independent writer and reader.

use csv::{QuoteStyle, Terminator};
use fastrand::Rng;
use rowgate_sdk::Options;
use rowgate_sdk::testing::{self, Parsed, Value};

use crate::encodings::encode;

fn read_in_blocks(file: &[u8], options: &Options, block_bytes: usize) -> rowgate_sdk::Result<Parsed> {
    testing::run_with(|input, output| rowgate_csv::parse_in_blocks(input, options, output, block_bytes), file)
}

/// The rows that hold anything: the table stage drops the others.
fn rows(parsed: &Parsed) -> Vec<Vec<String>> {
    parsed.text().into_iter().filter(|row| row.iter().any(|cell| !cell.is_empty())).collect()
}

fn table(rng: &mut Rng) -> Vec<Vec<String>> {
    const PIECES: &[&str] =
        &["a", "word", "Zoë", "17", "2.5", "3,5", " ", ", ", ",", ";", "\t", "|", "\"", "'", "\n", "\r\n", "é", "-"];
    let width = rng.usize(1..7);
    let header = (0..width).map(|index| format!("name{index}")).collect();
    let text = |rng: &mut Rng| {
        (0..rng.usize(..5)).map(|_| *rng.choice(PIECES).unwrap()).collect::<String>().trim_start().to_owned()
    };
    let body = (0..rng.usize(1..30)).map(|row| {
        (0..width).map(|column| if column == 0 { format!("k{row}{}", text(rng)) } else { text(rng) }).collect()
    });
    std::iter::once(header).chain(body).collect()
}

#[test]
fn any_table_in_any_dialect_and_encoding_comes_back_equal_or_is_flagged() {
    let mut equal = 0;
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let table = table(rng);
        let style = rng.choice([QuoteStyle::Necessary, QuoteStyle::Always, QuoteStyle::NonNumeric]).unwrap();
        // A few values in apostrophes cannot be told from values that hold apostrophes, so those quote always.
        let quote = if rng.u8(..3) == 0 && !matches!(style, QuoteStyle::Necessary) { b'\'' } else { b'"' };
        let mut writer = csv::WriterBuilder::new()
            .delimiter(rng.choice(*b",;\t|").unwrap())
            .quote(quote)
            .double_quote(rng.u8(..5) > 0)
            .quote_style(style)
            .terminator(rng.choice([Terminator::CRLF, Terminator::Any(b'\n'), Terminator::Any(b'\r')]).unwrap())
            .from_writer(Vec::new());
        table.iter().for_each(|row| writer.write_record(row).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let label = rng.choice(["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be", "windows-1252"]).unwrap();
        let mark = if rng.bool() && label.starts_with("utf") { "\u{feff}" } else { "" };
        let parsed =
            read_in_blocks(&encode(&format!("{mark}{text}"), label), &Options::default(), 1 << rng.usize(..10))
                .unwrap();

        let is_odd = |value: &Value| matches!(value, Value::StrayQuote(_) | Value::BadRow(_));
        let is_ragged = rows(&parsed).windows(2).any(|pair| pair[0].len() != pair[1].len());
        let is_flagged = is_ragged || !parsed.warnings.is_empty() || parsed.values().iter().flatten().any(is_odd);
        assert!(rows(&parsed) == table || is_flagged, "seed {seed}: {:?}\n{text:?}", parsed.read_as);
        equal += usize::from(rows(&parsed) == table);
    }
    assert!(equal >= 2850, "only {equal} came back equal");
}

fn noise(rng: &mut Rng, alphabet: &[&str]) -> String {
    (0..rng.usize(..300)).map(|_| *rng.choice(alphabet).unwrap()).collect()
}

/// The largest size also turns the fast path off, so this compares that with the tokeniser.
#[test]
fn the_size_of_a_block_never_matters() {
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let regular = noise(rng, &["a", "bc", ",", ",", "\n", "\r\n", ",\"x,\ny\","]);
        let file =
            regular + &noise(rng, &["a", "bc", "é", ",", ",", "\"", "\"", "\n", "\r", " ", "\\", "'", "#", "\x1a"]);
        let mut options = Options::default();
        options.comment = rng.bool().then(|| "#".into());
        options.skip_space = rng.bool().then_some(true);
        let [whole, pieces] =
            [1 << 20, rng.usize(1..400)].map(|bytes| read_in_blocks(file.as_bytes(), &options, bytes));
        assert_eq!(whole, pieces, "seed {seed}: {file:?}");
    }
}

#[test]
fn where_no_quote_is_out_of_place_the_csv_crate_agrees() {
    let mut options = Options::default();
    (options.delimiter, options.quote, options.escape) = (Some(",".into()), Some("\"".into()), Some("none".into()));
    options.skip_space = Some(false);
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        // The fast path takes the first pieces, and must hand over to the tokeniser at the last three.
        let pieces = [
            "a",
            "é and a run of text",
            ",",
            ",",
            "\n",
            "\r\n",
            ",\"x,\r\ny\",",
            ",\"\"\r\n",
            "\r",
            ",\"x\"\"y\",",
            ",\"\"\"\",",
        ];
        let file = noise(rng, &pieces[..8]) + &noise(rng, &pieces) + &noise(rng, &pieces[..8]);
        let mut plain = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(file.as_bytes());
        let records = plain.records().map(|record| record.unwrap().iter().map(String::from).collect::<Vec<_>>());
        let expected: Vec<_> = records.filter(|row| row.iter().any(|cell| !cell.is_empty())).collect();
        assert_eq!(
            rows(&read_in_blocks(file.as_bytes(), &options, rng.usize(1..400)).unwrap()),
            expected,
            "seed {seed}: {file:?}"
        );
    }
}

/// Noise of the characters that the rarer readings look for. It must also never panic.
#[test]
fn nor_does_it_matter_to_long_delimiters_wrapped_lines_and_printed_tables() {
    let pieces = [
        "a", "é", "1", " ", "   ", "\n", "\n", "\r\n", "|", "||", "§", ";", ",", "\"", "---", "+", "\t", ":", "│",
        "\x0c",
    ];
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let alphabet: Vec<_> = (0..rng.usize(3..9)).map(|_| *rng.choice(&pieces).unwrap()).chain(["\n"]).collect();
        let line = (0..rng.usize(1..12)).map(|_| *rng.choice(&alphabet).unwrap()).collect::<String>() + "\n";
        let file =
            line.repeat(rng.usize(..4)) + &if rng.bool() { noise(rng, &alphabet) } else { line.replace('a', " ") };
        let mut options = Options::default();
        options.delimiter =
            rng.choice([None, None, None, Some("||"), Some("§"), Some("fixed")]).unwrap().map(String::from);
        if let Some(wrapping) = rng.choice([None, None, None, Some(";"), Some("quotes")]).unwrap() {
            options.parser.insert("csv_wrapping".into(), wrapping.into());
        }
        let [whole, pieces] =
            [1 << 20, rng.usize(1..100)].map(|bytes| read_in_blocks(file.as_bytes(), &options, bytes));
        assert!(whole == pieces, "seed {seed}: {file:?} with {:?}", options.delimiter);
    }
}

#[test]
fn a_writer_that_never_quotes_loses_no_row_in_silence() {
    let cells = ["plain", "two words", "17", "", "\"open", "pipe 3\"", "a 24\" screen", "\"Big\" Joe", "\""];
    for seed in 0..700 {
        let rng = &mut Rng::with_seed(seed);
        let (width, rarity) = (rng.usize(2..6), rng.usize(2..200));
        let mut table = vec![(0..width).map(|index| format!("name{index}")).collect::<Vec<_>>()];
        for row in 0..rng.usize(1..300) {
            let cell = |_| {
                let kinds = if rng.usize(..rarity) == 0 { cells.len() } else { 4 };
                cells[rng.usize(..kinds)].to_owned()
            };
            table.push([row.to_string()].into_iter().chain((1..width).map(cell)).collect());
        }
        let delimiter = rng.choice(["\t", ";", "|"]).unwrap();
        let file: String = table.iter().map(|row| row.join(delimiter) + "\n").collect();
        let parsed = read_in_blocks(file.as_bytes(), &Options::default(), 1 << 10).unwrap();
        assert!(rows(&parsed) == table, "seed {seed}: {:?} {:?}\n{file:?}", parsed.read_as, parsed.warnings);
    }
}
