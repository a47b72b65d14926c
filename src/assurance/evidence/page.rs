//! The evidence as one page, to read or print. `maud` escapes every value, and the page has no script.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::claim::Claim;
use super::diagram::diagram;
use super::first_page::first_page;
use super::{Evidence, Test, Verdict};
use crate::value::text::escape;

pub fn page(evidence: &Evidence) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "rowgate: evidence of isolation" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                (first_page(evidence))
                h2.details { "The details" }
                p.lead { "These are for an engineer or an auditor. Open a section to read it, or to print it." }
                (folded("1. What each part can reach", connections(evidence)))
                (folded("2. Who may do what, and until when", budgets(evidence)))
                (folded("3. What was tried", tests(&evidence.tests)))
                (folded("4. Exceptions", exceptions(evidence)))
                (folded("5. Versions, and what is not covered", conditions(&evidence.claim)))
                footer { "Fingerprint of this boundary: " code { (evidence.fingerprint.sha256) } }
            }
        }
    }
}

/// Also spells out the marks that would reorder or hide text.
pub fn plain(text: &str) -> String {
    escape(text, 2000)
}

pub fn list(items: &[String]) -> Markup {
    html! { ul { @for item in items { li { (plain(item)) } } } }
}

/// Each head has its share of the width, in percent, so that no long name can squeeze the other columns.
fn table(heads: &[(&str, u8)], rows: Markup) -> Markup {
    let heads = html! { @for (head, width) in heads { th style={ "width: " (width) "%" } { (head) } } };
    html! { table { thead { tr { (heads) } } tbody { (rows) } } }
}

fn folded(title: &str, content: Markup) -> Markup {
    html! { details { summary { (title) } (content) } }
}

/// A test that "passed" could be taken for an attack that got past.
fn outcome(test: &Test) -> &'static str {
    match (test.result, test.control.is_some()) {
        (Verdict::Passed, true) => "blocked",
        (Verdict::Passed, false) => "worked",
        (Verdict::Failed, true) => "NOT BLOCKED",
        (Verdict::Failed, false) => "DID NOT WORK",
        (Verdict::NotTested, _) => "not tested",
    }
}

/// `3 blocked, 1 not tested`, with any failure first, since capitals sort so.
pub fn tally(tests: &[&Test]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    tests.iter().for_each(|test| *counts.entry(outcome(test)).or_default() += 1);
    counts.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect::<Vec<_>>().join(", ")
}

fn connections(evidence: &Evidence) -> Markup {
    let rows = html! {
        @for connection in &evidence.connections {
            tr.unintended[!connection.intended] {
                td { b { (connection.from) } }
                td { (plain(&connection.to)) @if let Some(at) = &connection.at { br; code { (plain(at)) } } }
                td { @if !connection.intended { b { "Not needed, and not stopped: " } } (plain(&connection.purpose)) }
                td { (plain(&connection.actions.join(", "))) }
                td { (plain(&connection.owner)) }
                td { (plain(&connection.reaches_in_turn)) }
            }
        }
    };
    html! {
        p {
            "Only a " b { "module" } " reads a file's bytes. It runs inside a " b { "worker" } ", which serves one job and "
            "ends. The " b { "gateway" } " talks to callers, and checks all that a worker sends. The " b { "launcher" }
            " starts the workers. A " b { "checker" } " does the costly checks of a job's schema. Whatever has no arrow is out of reach. A dashed arrow is something that is not needed, and that no wall stops."
        }
        (diagram(&evidence.connections))
        (table(&[("Part", 10), ("Reaches", 19), ("Why", 25), ("May", 16), ("Owner", 12), ("That reaches in turn", 18)], rows))
    }
}

fn budgets(evidence: &Evidence) -> Markup {
    let rows = html! {
        @for budget in &evidence.budgets {
            tr {
                td {
                    b { (budget.kind) } br; (plain(&budget.holder))
                    @if let Some(project) = &budget.project { br; "project " (plain(project)) }
                    @if !budget.purpose.is_empty() { br; i { (plain(&budget.purpose)) } }
                }
                td { (plain(&budget.owner)) }
                td { (list(&budget.may)) }
                td { (list(&budget.within)) }
                td { (plain(&budget.until)) }
            }
        }
    };
    html! {
        p { "No request can make a key or widen one. Keys that are revoked or have expired may do nothing, and are left out." }
        (table(&[("Who", 20), ("Owner", 13), ("May", 31), ("Within", 24), ("Until", 12)], rows))
    }
}

fn tests(tests: &[Test]) -> Markup {
    let row = |test: &Test| {
        html! {
            tr {
                td.result.good[test.result == Verdict::Passed].bad[test.result == Verdict::Failed] { (outcome(test)) }
                td { (plain(&test.name)) }
                td { (plain(&test.observed)) @if test.result == Verdict::Failed { br; b { "Expected: " } (plain(&test.expected)) } }
                td { (plain(test.control.as_deref().unwrap_or("none is needed"))) }
            }
        }
    };
    let heads = [("Result", 12), ("Attempt", 30), ("What happened", 30), ("Control", 28)];
    html! {
        p {
            "Each attempt was aimed at dummy secrets and at receivers that this run started, or else at the real config file, "
            "module cache or store, in a way that reads and changes nothing. A refusal proves little if the "
            "attempt could never have worked, so each has a control: the same attempt with the wall out of the way. Where "
            "the control did not succeed, the result is “not tested”."
        }
        p {
            "The walls are these. " b { "Wasm" } " keeps a module inside its own memory. " b { "Seccomp" } " has the operating "
            "system (the kernel) kill a worker that asks it for anything outside a short list. " b { "Landlock" } " has it refuse "
            "files and connections. " b { "Resource limits" } " (rlimits) cap memory and open files; alone they would not hold "
            "an attacker, who could close one file to open another."
        }
        @for group in tests.chunk_by(|a, b| a.group == b.group) {
            h3 { (group[0].group) small { (tally(&Vec::from_iter(group))) } }
            (table(&heads, html! { @for test in group { (row(test)) } }))
        }
    }
}

fn exceptions(evidence: &Evidence) -> Markup {
    let rows = html! {
        @for entry in &evidence.exceptions {
            @let exception = &entry.exception;
            tr {
                td { b { (serde_json::json!(entry.state).as_str().unwrap_or_default()) } }
                td { (exception.allows) @if let Some(subject) = &exception.subject { " for " (plain(subject)) } (list(&entry.covers)) }
                td { (plain(&exception.owner)) }
                td { (plain(&exception.reason)) }
                td { (plain(&exception.review)) }
            }
        }
    };
    html! {
        @if evidence.exceptions.is_empty() {
            p { "None: no wall is missing, and no key, parser or store weakens the boundary." }
        } @else {
            p { "Whatever weakens the boundary needs an owner, a reason and a date for review. An exception is open while something "
                "relies on it, and unused otherwise. One that is overdue or missing withdraws the claim." }
            (table(&[("State", 10), ("Allows", 28), ("Owner", 18), ("Reason", 32), ("Review by", 12)], rows))
        }
    }
}

fn conditions(claim: &Claim) -> Markup {
    let modules = html! {
        @for module in &claim.modules {
            tr {
                td { b { (plain(&module.name)) } " " (plain(&module.version)) br; (plain(&module.origin)) }
                td { (module.formats.join(", ")) br; code { (module.sha256) } }
                td.libraries { (module.libraries.as_ref().map_or("not known".into(), |all| all.join(", "))) }
            }
        }
    };
    html! {
        ul {
            li { "rowgate " (claim.rowgate) " with wasmtime " (claim.wasmtime) ", as user " (claim.user_id) " on " (plain(&claim.kernel)) "." }
            li {
                "Walls: wasm, a process for each job"
                @for (wall, stands) in &claim.walls { ", " @if *stands { (wall) } @else { b { "no " (wall) } } }
                @if let Some(version) = claim.landlock_version { ". Landlock is at version " (version) } "."
            }
        }
        (table(&[("Module", 17), ("Formats, and SHA-256", 31), ("Libraries inside it", 52)], modules))
        h3 { "What this does not cover" }
        ul { @for limit in claim.not_covered { li { (limit) } } }
        @if !claim.not_tested.is_empty() { h3 { "What could not be tested here" } (list(&claim.not_tested)) }
    }
}
