//! The connection map as a picture: each party, with an arrow to all that it can reach.

use maud::{Markup, html};

use super::connections::{Connection, PARTIES};
use crate::value::text::escape;

const WIDTH: usize = 860;
const ROW: usize = 30;
const GAP: usize = 22;
const PARTY_WIDTH: usize = 230;
const TARGET_LEFT: usize = 330;
const TARGET_WIDTH: usize = 200;

pub fn diagram(connections: &[Connection]) -> Markup {
    let mut height = 2;
    let bands = PARTIES.map(|(party, role)| {
        let own: Vec<_> = connections.iter().filter(|connection| connection.from == party).collect();
        let top = height;
        height += own.len() * ROW + GAP;
        band(party, role, &own, top)
    });
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (height - GAP + 2) } role="img" aria-label="The connection map; the table below says the same" {
            defs { marker #arrow viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto" { path d="M0 0L8 4L0 8z" {} } }
            @for band in bands { (band) }
        }
    }
}

/// As many as there is room for. The table has them all.
fn few(actions: &[String]) -> String {
    match actions {
        [first, second, rest @ ..] if rest.len() > 2 => format!("{first}, {second} and {} more", rest.len()),
        _ => escape(&actions.join(", "), 46),
    }
}

fn band(party: &str, role: &str, connections: &[&Connection], top: usize) -> Markup {
    let (middle, bend) = (top + connections.len() * ROW / 2, (PARTY_WIDTH + TARGET_LEFT) / 2);
    html! {
        rect.party x="1" y=(middle - 26) width=(PARTY_WIDTH - 1) height="52" rx="8" {}
        text.name x="14" y=(middle - 4) { (party) }
        text.note x="14" y=(middle + 15) { (role) }
        @for (index, connection) in connections.iter().enumerate() {
            @let y = top + index * ROW + ROW / 2;
            @let is_party = PARTIES.iter().any(|(name, _)| *name == connection.to);
            g.unintended[!connection.intended] {
                path.line marker-end="url(#arrow)" d=(format!("M{PARTY_WIDTH} {middle}C{bend} {middle} {bend} {y} {} {y}H{TARGET_LEFT}", TARGET_LEFT - 10)) {}
                rect.party[is_party] x=(TARGET_LEFT) y=(y - 12) width=(TARGET_WIDTH) height="24" rx="5" {}
                text x=(TARGET_LEFT + 10) y=(y + 5) { (escape(&connection.to, 28)) }
                text.note x=(TARGET_LEFT + TARGET_WIDTH + 10) y=(y + 5) { (few(&connection.actions)) }
            }
        }
    }
}
