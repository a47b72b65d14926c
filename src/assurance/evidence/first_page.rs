//! The report's first page, for a reader who is no programmer: the claim with its conditions, five questions, and a
//! file's path.

use maud::{Markup, html};

use super::page::{list, plain, tally};
use super::questions::{Finding, Question};
use super::{Evidence, Test};
use crate::value::text::count;

pub fn first_page(evidence: &Evidence) -> Markup {
    html! {
        h1 { "Evidence of isolation" }
        p.lead { "rowgate reads files from strangers. This report was made by attacking it, harmlessly, on this machine." }
        (claim(evidence))
        @for question in &evidence.questions { (answer(question, &evidence.tests)) }
        h2.path { "The path of a file" }
        (path())
    }
}

fn claim(evidence: &Evidence) -> Markup {
    let claim = &evidence.claim;
    let missing: Vec<_> = claim.walls.iter().filter(|(_, stands)| !**stands).map(|(wall, _)| wall.as_str()).collect();
    html! {
        section.verdict.good[claim.holds].bad[!claim.holds] {
            h2 { (claim.statement) }
            (list(&claim.withdrawn_because))
            ul.conditions {
                li { "The service runs with the settings that were tested, as rowgate " (claim.rowgate) " on " (plain(&claim.kernel)) ". Tested " (claim.made_at) "." }
                @if claim.user_id == 0 {
                    li.caution { b { "It was tested as root, the administrator." } " It gives up nearly all of root's powers, but an ordinary user is safer." }
                } @else {
                    li { "It runs as an ordinary user (" (claim.user_id) "), and not as root, the administrator." }
                }
                @if missing.is_empty() {
                    li { "All of its protections are on." }
                } @else {
                    li.caution { b { "These protections are off: " } (missing.join(", ")) "." }
                }
                @if !evidence.exceptions.is_empty() {
                    li.caution { "The details list " (count(evidence.exceptions.len() as u64, "exception")) " to the usual rules." }
                }
                li { "The machine and those who run it are trusted, and traffic to it is encrypted by something in front of it." }
            }
        }
    }
}

fn answer(question: &Question, tests: &[Test]) -> Markup {
    let own: Vec<_> = tests.iter().filter(|test| test.topic == Some(question.topic)).collect();
    let finding = question.finding;
    html! {
        section.question {
            header {
                h2 { (question.text) }
                p.result.good[finding == Finding::Holds].bad[finding == Finding::Fails].caution[finding == Finding::NotShown] { (question.verdict) }
                p.count { (count(own.len() as u64, "attempt")) ": " (tally(&own)) }
            }
            p { (question.answer) br; small { b { "Risk that remains: " } (question.remaining_risk) } }
        }
    }
}

/// Each step's name, two lines about it, and whether it is sealed off.
const STEPS: [(&str, [&str; 2], bool); 5] = [
    ("A stranger", ["sends a file, with", "a key or a ticket"], false),
    ("The gate", ["checks who it is,", "and the file's size"], false),
    ("A sealed process", ["reads it, with no keys,", "files or network"], true),
    ("The gate", ["checks every row", "that comes out"], false),
    ("Your application", ["gets rows of values,", "and never the file"], false),
];

fn path() -> Markup {
    const STEP: usize = 178;
    const WIDTH: usize = 150;
    html! {
        svg viewBox="0 0 866 86" role="img" aria-label="A file goes from a stranger through the gate to a sealed process, and your application gets checked rows" {
            defs { marker #step viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto" { path d="M0 0L8 4L0 8z" {} } }
            @for (index, (name, lines, is_sealed)) in STEPS.into_iter().enumerate() {
                @let (left, middle) = (2 + index * STEP, 2 + index * STEP + WIDTH / 2);
                @if index > 0 { path.line marker-end="url(#step)" d=(format!("M{} 43H{}", left + WIDTH - STEP, left - 2)) {} }
                rect.sealed[is_sealed] x=(left) y="3" width=(WIDTH) height="80" rx="8" {}
                text.step x=(middle) y="29" text-anchor="middle" { (name) }
                @for (line, y) in lines.into_iter().zip([50, 66]) { text.note x=(middle) y=(y) text-anchor="middle" { (line) } }
            }
        }
    }
}
