//! The last stage: a report for each table, from what every worker on the way has said.

use super::cross_check::Opinion;
use super::table::WholeTable;
use super::{Finished, Ingestion};
use crate::gateway::intake::Upload;
use crate::model::catalog::Parser;
use crate::model::limits::Limit;
use crate::model::problem::{Code, Problem, Result};
use crate::model::range::{Block, Region};
use crate::model::remedy::Remedy;
use crate::model::report::{Entry, FileFacts, ReadAs, Report};
use crate::model::tidy::Suggestion;
use crate::protocol::{Findings, Listed, NamedBlock};
use crate::value::text::{clip, hex, quoted};

/// What an entry in a report's `tables` or `members` takes beside its name.
const ENTRY_BYTES: u64 = 64;
/// For those of all reports together: about 330 sheets, each listed 330 times.
const LISTINGS_BYTES: u64 = 8 << 20;

impl Ingestion<'_> {
    pub(super) fn finish(
        &mut self,
        upload: &mut Upload,
        parser: &Parser,
        tables: Vec<WholeTable>,
        findings: Findings,
    ) -> Result<Vec<Finished>> {
        self.sink.review().into_iter().for_each(|review| review.is_whole = !tables.is_empty());
        let position = tables.first().and_then(WholeTable::position).filter(|_| tables.len() == 1);
        let reports = self.check_choices(&findings).and_then(|()| self.report(upload, parser, tables, &findings));
        reports.map_err(|mut problem| {
            problem.tables = Listed::entries(&findings.tables, position);
            problem
        })
    }

    pub(super) fn report(
        &mut self,
        upload: &mut Upload,
        parser: &Parser,
        tables: Vec<WholeTable>,
        findings: &Findings,
    ) -> Result<Vec<Finished>> {
        let options = self.request.options;
        if tables.is_empty() {
            let detail = match options.table.as_deref().filter(|table| *table != "*" && findings.tables.len() > 1) {
                Some(table) => format!(
                    "the table {} holds no rows; choose another, or check `skip_rows` and `range`",
                    quoted(table)
                ),
                None => {
                    "the file holds no rows; check that it was saved whole, and `skip_rows`, `range` and `table`".into()
                }
            };
            return Err(Problem::new(Code::Empty, detail));
        }
        let sha256 = hex(&upload.sha256()?);
        self.stop_the_clock();
        let mut warnings = self.warnings.clone();
        warnings.extend(findings.warnings.clone());
        let read_as_bytes = serde_json::json!(findings.read_as).to_string().len() as u64;
        let in_each = warnings.held_bytes() + read_as_bytes + options.filename.as_ref().map_or(0, String::len) as u64;
        self.check_held(tables.len(), tables.iter().map(|table| table.held_bytes() + in_each).sum())?;
        let lists_all = is_listing_short(&findings.tables, &self.members, tables.len());
        let suggestion = |Remedy { label, options }| Suggestion { column: None, message: label, options };
        let of_parser = || findings.suggestions.iter().cloned().map(suggestion).filter(|_| options.table.is_none());
        let finish = |(index, table): (usize, WholeTable)| {
            // The first report is the job's own, and always has both lists whole.
            let (tables, members) = match lists_all || index == 0 {
                true => (Listed::entries(&findings.tables, table.position()), self.members.clone()),
                false => (
                    selected_entry(&findings.tables, table.position()).into_iter().collect(),
                    self.members.iter().filter(|member| member.selected).cloned().collect(),
                ),
            };
            let file = FileFacts {
                name: options.filename.clone(),
                format: table.format().into(),
                bytes: upload.bytes,
                sha256: sha256.clone(),
            };
            let mut report = Report {
                file,
                parser: parser.facts(),
                via: self.via.clone(),
                tables,
                members,
                read_as: self.read_as(findings, table.position()),
                regions: regions(findings, &table, options.wants_all_tables()),
                warnings: warnings.clone(),
                tidied: self.covers.iter().cloned().collect(),
                suggestions: self.suggest_passing_over(&table, findings).into_iter().chain(of_parser()).collect(),
                usage: self.usage,
                ..Report::default()
            };
            if options.cross_check {
                let joined = || Opinion::none(None, "the tables of joined members are not compared".into());
                let Opinion { facts, warning } = self.opinions.get(index).cloned().unwrap_or_else(joined);
                report.cross_check = Some(facts);
                report.warnings.extend(warning);
            }
            table.finish(report, options)
        };
        tables.into_iter().enumerate().map(finish).collect()
    }

    /// Adds to a refusal what the uploader could choose from.
    pub(super) fn offer_choices(&self, mut problem: Problem) -> Problem {
        let is_about_range = problem.remedies.iter().any(|remedy| remedy.options.contains_key("range"));
        if problem.code() == Code::TableNotFound && !is_about_range {
            let (option, entries) =
                if problem.members.is_empty() { ("table", &problem.tables) } else { ("member", &problem.members) };
            let choose = |entry: &Entry| Remedy::new(format_args!("Read {}", quoted(&entry.name)), option, &entry.name);
            problem.remedies = entries.iter().filter(|entry| !entry.hidden).take(Remedy::MOST).map(choose).collect();
        }
        if problem.members.is_empty() {
            problem.members.clone_from(&self.members);
        }
        problem
    }

    /// The parser's guesses, and the `member` and `table` that lead to the table at `position`.
    fn read_as(&self, findings: &Findings, position: Option<usize>) -> ReadAs {
        let mut read_as = findings.read_as.clone();
        match &self.members_chosen[..] {
            [] => None,
            [member] => read_as.insert("member".into(), member.as_str().into()),
            members => read_as.insert("member".into(), members.into()),
        };
        if findings.tables.len() > 1
            && let Some(name) = name_at(&findings.tables, position)
        {
            read_as.insert("table".into(), name.into());
        }
        read_as
    }

    /// A choice that nothing took up must not pass for one that was honoured.
    pub(super) fn check_choices(&self, findings: &Findings) -> Result {
        let options = self.request.options;
        let (option, wanted) = match (options.table.as_deref(), self.pattern()) {
            (Some(table), _) if findings.tables.is_empty() && table != "1" && table != "*" => ("table", table),
            (_, Some(member)) => ("member", member),
            _ => return Ok(()),
        };
        let detail = format!("the file has no {option}s to choose {} from; leave `{option}` out", quoted(wanted));
        Err(Problem::new(Code::TableNotFound, detail))
    }

    /// One table is bounded by the limits on its columns, and several by this.
    pub(super) fn check_held(&self, tables: usize, bytes: u64) -> Result {
        if tables > 1 && bytes > self.budget.limits.reports_bytes() {
            let what = "the file has too many tables, or too many columns in them, to read them all at once";
            return Err(Problem::over(Limit::Memory, what));
        }
        Ok(())
    }
}

/// The regions that the file names, or only those in `table`, and then those that were found in it.
fn regions(findings: &Findings, table: &WholeTable, only_its_own: bool) -> Vec<Region> {
    let region = |name: &str, position, block: &Block| Region {
        name: name.into(),
        table: name_at(&findings.tables, position).map(|name| clip(name, Region::NAME_LENGTH)),
        range: block.to_string(),
    };
    let is_its_own = |named: &&NamedBlock| named.position == table.position().unwrap_or(1);
    let named = findings.regions.iter().filter(|named| !only_its_own || is_its_own(named));
    let is_unnamed = |block: &&Block| !findings.regions.iter().filter(is_its_own).any(|named| named.block == **block);
    let found =
        table.blocks().iter().filter(is_unnamed).map(|block| region(&block.to_string(), table.position(), block));
    named.map(|named| region(&named.name, Some(named.position), &named.block)).chain(found).collect()
}

/// Whether every report may list every table and member, which grows with the square of the file.
fn is_listing_short(tables: &[Listed], members: &[Entry], reports: usize) -> bool {
    let names = tables.iter().map(|table| &table.name).chain(members.iter().map(|entry| &entry.name));
    names.map(|name| name.len() as u64 + ENTRY_BYTES).sum::<u64>() * reports as u64 <= LISTINGS_BYTES
}

/// `position` counts from 1.
pub fn name_at(listed: &[Listed], position: Option<usize>) -> Option<&str> {
    listed.get(position?.checked_sub(1)?).map(|entry| entry.name.as_str())
}

fn selected_entry(listed: &[Listed], position: Option<usize>) -> Option<Entry> {
    let Listed { name, hidden } = listed.get(position?.checked_sub(1)?)?;
    Some(Entry { name: name.clone(), position: position?, hidden: *hidden, selected: true })
}
