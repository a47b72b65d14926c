//! The text that a document shows, end to end. A cell's span covers any table nested in it.

use super::symbols::Font;

#[derive(Default)]
pub struct Text {
    pub all: String,
    was_raised: bool,
    /// Of the cell that is being read.
    pub remarks: Remarks,
}

#[derive(Clone, Copy, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

/// What there is to say of a cell besides its text.
#[derive(Clone, Copy, Default)]
pub struct Remarks {
    /// Its last checkbox.
    pub is_ticked: Option<bool>,
    pub doubt: Option<Doubt>,
}

/// Why a cell's text may not be what Word shows.
#[derive(Clone, Copy)]
pub enum Doubt {
    Symbol,
    Equation,
    ListNumber,
    Prompt,
    Covered,
}

impl Text {
    pub fn add(&mut self, piece: &str, is_raised: bool) {
        // A power, or a note's number, must not become one more digit: `10^-3`, `12^1`, and `1 12` for one in front.
        if is_raised != self.was_raised && self.all.ends_with(|last: char| last.is_ascii_digit()) {
            match piece.chars().next() {
                Some('0'..='9' | '-' | '−' | '–') if is_raised => self.all.push('^'),
                Some('0'..='9') => self.all.push(' '),
                _ => {}
            }
        }
        if !piece.is_empty() {
            self.was_raised = is_raised;
            self.all.push_str(piece);
        }
    }

    pub fn signs(&mut self, stored: &str, font: Font) -> String {
        let unknown = |remarks: &mut Remarks| {
            remarks.doubt = Some(Doubt::Symbol);
            char::REPLACEMENT_CHARACTER
        };
        stored.chars().map(|stored| font.sign(stored).unwrap_or_else(|| unknown(&mut self.remarks))).collect()
    }

    pub fn add_checkbox(&mut self, is_ticked: bool) {
        self.remarks.is_ticked = Some(is_ticked);
        self.all.push(if is_ticked { '☒' } else { '☐' });
    }

    /// Sets what follows apart from a line that has been begun.
    pub fn start_line(&mut self) {
        if !self.all.ends_with('\n') {
            self.all.push('\n');
        }
    }

    /// What was added from `start` on, without the white space around it.
    pub fn since(&self, start: usize) -> Span {
        let rest = self.all[start..].trim_start();
        let start = self.all.len() - rest.len();
        Span { start: start as u32, end: (start + rest.trim_end().len()) as u32 }
    }
}

impl Span {
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl Doubt {
    pub fn message(self) -> &'static str {
        match self {
            Self::Symbol => "a cell has a sign from a font of symbols, which was read as U+FFFD",
            Self::Equation => {
                "a cell has an equation, which was read as one line, without its brackets, roots and sums"
            }
            Self::ListNumber => {
                "a cell shows only a list's number or bullet, which is not stored, and was read as null"
            }
            Self::Prompt => "a cell has text that is marked as a form's prompt, but looks like none; it was left out",
            Self::Covered => "a merged cell covers other text, which Word does not show; it was left out",
        }
    }
}
