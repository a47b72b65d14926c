//! The forecast, the second pass and the size of batches must never change a result.

use arrow_buffer::i256;
use fastrand::Rng;

use super::infer::decide::{Context, Decision};
use super::infer::reading::Reading;
use super::testing::{STYLES, Sheet, read, rules, spelling, surveyed};
use super::*;
use crate::model::column::Type;
use crate::protocol::abi::kind;
use crate::value::marks::{DateOrder, DecimalMark};

/// A cell's value in a frame. Numbers are worked out from the text itself, with none of rowgate's number code.
fn expected(text: &str, decision: Decision, rules: &Rules) -> Option<Vec<u8>> {
    let number = match decision.decimal {
        Some(DecimalMark::Comma) => text.trim().replace('.', "").replace(',', "."),
        _ => text.trim().replace(',', ""),
    };
    let order = decision.order.unwrap_or(DateOrder::Dmy);
    Some(match (decision.kind, Reading::of_raw(text.trim(), rules)) {
        (Type::Text, _) if !text.is_empty() => text.into(),
        (_, Reading::NullWord) => return None,
        (Type::Bool, _) => vec![text.eq_ignore_ascii_case("true").into()],
        (Type::Int, _) => number.parse::<i64>().unwrap().to_le_bytes().into(),
        (Type::Float, _) => number.parse::<f64>().unwrap().to_le_bytes().into(),
        (kind @ Type::Decimal { scale, .. }, _) => {
            let (digits, power) = number.split_once('e').unwrap_or((&number, "0"));
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let zeros = i32::from(scale) + power.parse::<i32>().unwrap() - fraction.len() as i32;
            let unscaled = i256::from_string(&format!("{whole}{fraction}{}", "0".repeat(zeros as usize))).unwrap();
            unscaled.to_le_bytes()[..kind.arrow().primitive_width().unwrap()].into()
        }
        (Type::Date, Reading::DateTime(date)) => (date.days(order).unwrap() as i32).to_le_bytes().into(),
        (Type::Timestamp(unit) | Type::TimestampTz(unit), Reading::DateTime(time)) => {
            i64::try_from(time.nanos(order).unwrap() / i128::from(unit.nanos())).unwrap().to_le_bytes().into()
        }
        (kind, _) => panic!("{text:?} is in a column of {kind:?}"),
    })
}

#[test]
fn a_column_gets_the_type_and_values_of_a_plain_reading() {
    let rules = rules(Traits::default(), &[("header", "false"), ("skip_rows", "0")]);
    let (mut kinds, mut second_passes) = (std::collections::HashSet::new(), 0);
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        // Some run past the head, and have their odd cell only there.
        let (style, length) =
            (rng.u8(..STYLES), if seed % 4 == 0 { HEAD_ROWS as usize + 500 } else { rng.usize(1..200) });
        let mut cells: Vec<String> = (0..length).map(|_| spelling(style, rng)).collect();
        for _ in 0..rng.usize(..3) {
            cells[length - 1 - rng.usize(..length.min(400))] = spelling(rng.u8(..STYLES + 7), rng);
        }
        let mut sheet = Sheet::default();
        for (text, number) in cells.iter().zip(1..) {
            // The second cell keeps an empty first one from making a blank row.
            sheet.push(number, [(kind::RAW, text.as_bytes()), (kind::BOOL, &[1])]);
        }
        let sent = sheet.read(&rules, rng.usize(1..5000));

        let columns = surveyed(&[("", &cells.join("|"))], &rules).sources;
        let decision = Context::new(Default::default(), &columns, None).decide(&columns[0]).decision;
        assert_eq!((sent.columns[0].kind, sent.values().len()), (decision.kind, length), "seed {seed}");
        for (text, value) in cells.iter().zip(sent.values()) {
            assert_eq!(value, expected(text, decision, &rules), "seed {seed}: {text:?} as {decision:?}");
        }
        kinds.insert(decision.kind.name());
        second_passes += sent.passes - 1;
    }
    assert!(kinds.len() == 8 && second_passes > 10, "the seeds reach only {kinds:?}, in {second_passes} second passes");
}

#[test]
fn a_late_odd_cell_is_quoted_in_its_warning() {
    let text = format!("n\n{}twelve\n13\nfourteen", "12\n".repeat(HEAD_ROWS as usize));
    let sent = read(&text, &[]);
    assert_eq!((sent.passes, sent.warnings()), (2, vec!["mixed_types row 10002 x2".into()]));
    assert!(sent.summary.warnings.iter().all(|warning| warning.message.contains("\"twelve\" in row 10,002")));
}

#[test]
fn under_a_schema_a_late_odd_cell_is_a_reject_and_needs_no_second_pass() {
    let text = format!("n\n{}twelve\n13", "12\n".repeat(HEAD_ROWS as usize));
    let sent = read(&text, &[("schema", r#"{"fields": [{"name": "n", "type": "integer"}]}"#)]);
    let rejects: Vec<_> = sent.rejects.iter().map(|reject| (reject.row, reject.value.as_deref())).collect();
    assert_eq!((sent.passes, rejects), (1, vec![(10_002, Some("twelve"))]));
    assert_eq!(sent.values()[HEAD_ROWS as usize..], [None, Some(13_i64.to_le_bytes().into())]);
}
