//! Reading each member that a pattern matches, in a fresh worker, and all under the one job's limits.
//!
//! Types hold over all members, so there are two rounds. In the first each worker adds to a survey, which the gateway
//! hands on unread. In the second each sends its rows, in the types that the last survey has announced.

use std::ops::Range;

use super::choice::Choice;
use super::joined::{JoinedTable, keep_agreed};
use super::offer::Matches;
use super::report::name_at;
use super::table::{Announced, WholeTable};
use super::{Ingestion, Innermost};
use crate::gateway::intake::Claims;
use crate::gateway::verify::Seen;
use crate::gateway::workers::Checker;
use crate::model::catalog::{Catalog, Parser};
use crate::model::column::{Column, MEMBER_NAME};
use crate::model::options::Options;
use crate::model::problem::{Code, Problem, Result};
use crate::model::report::ReadAs;
use crate::model::tidy::Tidied;
use crate::model::warning::{Warning, WarningCode};
use crate::protocol::{Findings, Listed, Part, Summary, Survey};
use crate::value::marks::Marks;

/// All that reading one of the members takes.
struct Archive<'r, 'c, 'k> {
    catalog: &'c Catalog,
    matches: &'r Matches,
    claims: &'r Claims<'c>,
    checker: &'r mut Checker<'k>,
}

struct Member<'n> {
    name: &'n str,
    bytes: Range<u64>,
}

/// What the first round has found of a member that has a table.
struct Surveyed<'n> {
    member: Member<'n>,
    /// What `table` is to be, if that is not what the request says.
    table: Option<String>,
    /// The table's name as a guess, if the member has several.
    chosen: ReadAs,
    covers: Option<Tidied>,
    is_steady: bool,
}

impl Ingestion<'_> {
    /// Returns the first member's parser, the joined table, and what the members' parsers agree on.
    pub(super) fn join<'c>(
        &mut self,
        catalog: &'c Catalog,
        matches: &Matches,
        listed: &[Listed],
        claims: &Claims<'c>,
        checker: &mut Checker<'_>,
    ) -> Result<(&'c Parser, WholeTable, Findings)> {
        check_options(self.request.options)?;
        self.members = Listed::entries(listed, None);
        let mut members = Vec::new();
        for (position, bytes) in &matches.each {
            let unlisted = || Problem::parser_failed("matched a member that it did not list");
            members.push(Member { name: name_at(listed, Some(*position)).ok_or_else(unlisted)?, bytes: bytes.clone() });
            self.members[position - 1].selected = true;
        }
        let archive = &mut Archive { catalog, matches, claims, checker };
        let (budget, fuel) = (self.budget, self.usage.fuel);
        let (surveyed, announced, summary) = self.survey(archive, members)?;
        // As when one file is read twice, each round may use the whole of the fuel and of what may be unpacked.
        self.budget = budget;
        let fuel_for_survey = std::mem::replace(&mut self.usage.fuel, fuel);
        let joined = self.read_rows(archive, surveyed, announced, summary);
        self.usage.fuel = self.usage.fuel.max(fuel_for_survey);
        // The report names the choices in any inner archives as they were given, since each member resolves its own.
        self.members_chosen.extend(self.request.options.member.iter().skip(self.members_chosen.len()).cloned());
        joined
    }

    /// The first round. Returns the members that have a table, and what the last of them has announced for all.
    fn survey<'n>(
        &mut self,
        archive: &mut Archive<'_, '_, '_>,
        members: Vec<Member<'n>>,
    ) -> Result<(Vec<Surveyed<'n>>, Announced, Summary)> {
        let (mut surveyed, mut last, mut doubts) = (Vec::new(), None, Vec::new());
        self.part = Some(Part::Survey { earlier: None });
        for member in members {
            self.choice = Choice::default();
            let read = match self.read_member(archive, &member) {
                Err(problem) if problem.code() == Code::Empty => None,
                read => read.map(|(_, mut tables, findings)| tables.pop().zip(Some(findings)))?,
            };
            self.sink.restart()?;
            let Some((table, findings)) = read else {
                let message = "there is no table, so this member was passed over";
                self.warnings.add(Warning::new(WarningCode::EmptyMember, message).in_member(member.name));
                continue;
            };
            // What is said of a table that rowgate has chosen is not said again when that table is asked for.
            let is_of_choice =
                |warning: &Warning| self.choice.table.is_some() && warning.code == WarningCode::OtherTables;
            self.warnings.extend(findings.warnings.into_iter().filter(is_of_choice));
            let name = name_at(&findings.tables, table.position()).filter(|_| findings.tables.len() > 1);
            let chosen = name.map(|name| ReadAs::from_iter([("table".into(), name.into())])).unwrap_or_default();
            let (announced, mut summary) = table.into_survey();
            let Survey { state, is_steady, doubts: so_far } = summary.survey.take().expect("`verify` demands it");
            surveyed.push(Surveyed {
                member,
                table: self.choice.table.take(),
                chosen,
                covers: self.covers.take(),
                is_steady,
            });
            // The report has the first member's parser, so it has that one's format too.
            let format = last.map_or(announced.format, |(earlier, _): (Announced, _)| earlier.format);
            let announced = Announced { format, ..announced };
            (self.part, last, doubts) =
                (Some(Part::Survey { earlier: Some(state) }), Some((announced, summary)), so_far);
        }
        let none = || Problem::new(Code::Empty, "no member that `member` matches has any rows; check the pattern");
        let (announced, mut summary) = last.ok_or_else(none)?;
        self.request.options.check_casts(announced.columns.iter().map(|column| column.name.as_str()))?;
        for (index, doubt) in doubts {
            let member = surveyed.get(index).ok_or_else(|| Problem::parser_failed("spoke of a member too many"))?;
            summary.warnings.add(doubt.in_member(member.member.name));
        }
        Ok((surveyed, announced, summary))
    }

    /// The second round.
    fn read_rows<'c>(
        &mut self,
        archive: &mut Archive<'_, 'c, '_>,
        surveyed: Vec<Surveyed<'_>>,
        announced: Announced,
        summary: Summary,
    ) -> Result<(&'c Parser, WholeTable, Findings)> {
        let options = self.request.options;
        let marks =
            summary.columns.iter().map(|read_as| serde_json::from_value(read_as.clone().into()).unwrap_or_default());
        let columns: Vec<(Column, Marks)> = announced.columns.iter().cloned().zip(marks).collect();
        self.joined = Some(JoinedTable::new(announced, summary, &self.budget, options, self.sink)?);
        self.seen = Some(Seen::new(self.budget.limits.memory));
        let mut first: Option<(&Parser, Findings)> = None;
        for Surveyed { member, table, chosen, covers, is_steady } in surveyed {
            let joined = self.joined.as_mut().expect("it has just been set");
            if first.is_some() && options.preview.is_some_and(|rows| joined.rows_read() >= rows) {
                joined.cut_short();
                break;
            }
            joined.expect_member(member.name, covers);
            self.seen.iter_mut().for_each(|seen| seen.begin_member(member.name));
            (self.choice.table, self.part) = (table, Some(Part::Rows { columns: columns.clone(), is_steady }));
            let (parser, _, Findings { mut read_as, warnings, .. }) = self.read_member(archive, &member)?;
            self.joined.iter().try_for_each(JoinedTable::check_member)?;
            self.warnings.extend(warnings);
            read_as.extend(chosen);
            match &mut first {
                Some((_, agreed)) => keep_agreed(&mut agreed.read_as, &read_as),
                None => first = Some((parser, Findings { read_as, ..Findings::default() })),
            }
        }
        let (parser, findings) = first.expect("the survey has found a table");
        Ok((parser, self.joined.take().expect("it has just been set").end()?, findings))
    }

    /// Takes one member through intake, as any other. The findings have all its warnings, which name it.
    fn read_member<'c>(
        &mut self,
        archive: &mut Archive<'_, 'c, '_>,
        Member { name, bytes }: &Member<'_>,
    ) -> Result<(&'c Parser, Vec<WholeTable>, Findings)> {
        let file = archive.matches.all.copy_of(bytes.clone(), self.request.temp_dir)?;
        let claims = archive.claims.inside(&archive.matches.format, Some(name));
        // The member may be an archive itself, and what is noted of that is no part of the report.
        let (depth, chosen) = (self.via.len(), self.members_chosen.len());
        let (listing, warnings) = (std::mem::take(&mut self.members), std::mem::take(&mut self.warnings));
        let read = self.open(archive.catalog, &file, claims, archive.checker).and_then(|(parser, inside, findings)| {
            let Innermost::Tables(tables) = inside else {
                return Err(Problem::bad_request("only one `member` can be a pattern; give a name for the others"));
            };
            self.check_choices(&findings)?;
            Ok((parser, tables, findings))
        });
        self.via.truncate(depth);
        self.members_chosen.truncate(chosen);
        self.members = listing;
        let on_the_way = std::mem::replace(&mut self.warnings, warnings);
        let (parser, tables, mut findings) = read.map_err(|problem| problem.in_member(name))?;
        let own = on_the_way.into_iter().chain(std::mem::take(&mut findings.warnings));
        findings.warnings.extend(own.map(|warning| warning.in_member(name)));
        Ok((parser, tables, findings))
    }
}

fn check_options(options: &Options) -> Result {
    if options.wants_all_tables() {
        return Err(Problem::bad_request(
            "a pattern in `member` gives one table; name one in `table`, or leave it out",
        ));
    }
    if !options.edits.is_empty() || options.for_review {
        return Err(Problem::bad_request(
            "a pattern in `member` joins rows that have the same numbers, which cannot be edited or reviewed; name one member",
        ));
    }
    if options.schema.iter().flat_map(|schema| &schema.fields).any(|field| field.name == MEMBER_NAME) {
        let detail = format!("a pattern in `member` adds the column {MEMBER_NAME}; take that field out of the schema");
        return Err(Problem::bad_request(detail));
    }
    Ok(())
}
