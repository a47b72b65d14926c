//! What the steps that change columns would do, judged from a table's first rows. Most columns take one cell to rule out.

use super::cells::{Tidier, may_be_padded};
use super::report::changes;
use crate::model::column::Type;
use crate::model::problem::Result;
use crate::model::tidy::{Step, Steps, Suggestion};
use crate::value::Value;
use crate::value::text::quoted;
use crate::worker::table::Rules;
use crate::worker::table::areas::AreaKind;
use crate::worker::table::cells::chunk::Chunk;
use crate::worker::table::columns::{Columns, SourceColumn};
use crate::worker::table::infer::plan::{Plan, context};
use crate::worker::table::infer::reading::Reading;
use crate::worker::table::infer::stats::{ColumnStats, WordShare};

const ROWS_CONSULTED: usize = 100;
const COLUMNS_CONSULTED: usize = 200;

/// `data` has the rows below the header, which were read under `plan`.
pub fn for_columns(data: &Chunk<'_>, columns: &Columns, plan: &Plan, rules: &Rules) -> Result<Vec<Suggestion>> {
    let data = data.with_rows(&data.rows[..data.rows.len().min(ROWS_CONSULTED)]);
    let mut found = Vec::new();
    for index in plan.kept().take(COLUMNS_CONSULTED) {
        let (source, kind) = (&columns.sources[index], plan.decisions[index].kind);
        if source.name.is_none() && !data.rows.is_empty() && !data.rows.iter().any(|row| data.is_filled(*row, index)) {
            found.push((index, "has no name and no values, and could go".into(), vec![Step::Empty]));
            continue;
        }
        if is_merged_down(&data, index, rules) {
            found.push((
                index,
                "has merged values, which could stand in each of their rows".into(),
                vec![Step::Merged],
            ));
        }
        let is_open = source.cast.is_none() && source.declared.is_none() && !rules.options.as_text;
        let trial = if is_open { trial(&data, index, (source, kind), rules)? } else { None };
        let typed = trial.and_then(|trial| {
            let tidied = context(columns, rules.options.marks, rules).decide(&trial).decision.kind;
            let steps: Vec<_> = changes(&trial, tidied, false).into_iter().map(|(step, _)| step).collect();
            (tidied != Type::Text && tidied != kind && !steps.is_empty()).then_some((tidied, steps))
        });
        match typed {
            Some((tidied, steps)) => found.push((index, format!("could be read as {}", tidied.name()), steps)),
            None if kind == Type::Text && is_padded(&data, index, rules) => {
                found.push((index, "has padding around its text, which could go".into(), vec![Step::Text]));
            }
            None => {}
        }
    }
    let names = if found.is_empty() { Vec::new() } else { columns.names(rules) };
    let suggestion = |(index, what, steps): (usize, String, Vec<Step>)| {
        Suggestion::new(Some(&names[index]), format_args!("column {} {what}", quoted(&names[index])), &steps)
    };
    Ok(found.into_iter().map(suggestion).collect())
}

/// The column as every step would read it, unless a cell shows that this would not change its type.
fn trial(
    data: &Chunk<'_>,
    index: usize,
    (source, kind): (&SourceColumn, Type),
    rules: &Rules,
) -> Result<Option<SourceColumn>> {
    if !matches!(kind, Type::Text | Type::Int) {
        return Ok(None);
    }
    let mut stats = ColumnStats::default();
    for row in data.rows {
        let value = rules.value(data.cell(*row, index), data.memory)?;
        let reading = Tidier { steps: Steps::ALL, rules, stats: &mut stats, row: row.number }.read(value)?;
        stats.observe(&reading, row.number, WordShare::default());
        let dates = stats.tidy.as_ref().map_or(0, |tidy| tidy.compact_dates.count);
        if matches!(reading, Reading::Word | Reading::Code) || (kind == Type::Int && dates < stats.values()) {
            return Ok(None);
        }
    }
    Ok(stats.tidy.is_some().then(|| SourceColumn::new(source.name.clone(), None, stats)))
}

fn is_padded(data: &Chunk<'_>, index: usize, rules: &Rules) -> bool {
    let mut stats = ColumnStats::default();
    let mut tidier = Tidier { steps: Steps::ALL, rules, stats: &mut stats, row: 1 };
    data.rows.iter().map(|row| data.cell(*row, index)).any(|cell| {
        let bytes = cell.bytes(data.memory);
        let is_suspect = bytes.first().zip(bytes.last()).is_some_and(|(first, last)| may_be_padded(*first, *last));
        is_suspect && matches!(cell.value(data.memory), Ok(Value::Raw(text) | Value::String(text)) if tidier.text(text) != Some(text))
    })
}

fn is_merged_down(data: &Chunk<'_>, index: usize, rules: &Rules) -> bool {
    rules.areas.of_kind(AreaKind::Merged).iter().any(|area| {
        *area.columns.start() == rules.areas.position(index)
            && area.rows.end() > area.rows.start()
            && data.row_numbered(*area.rows.start()).is_some_and(|row| data.is_filled(row, index))
    })
}
