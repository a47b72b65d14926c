//! Settles which code page the text is in. Many headers name none, and a shapefile's often names a wrong one.

use rowgate_sdk::{Output, Result, Warning, WarningCode};
use rowgate_text::Guess;

use crate::code_page::{ANSI_DRIVER, CodePage};
use crate::header::Header;

/// Text with other than ASCII is gathered up to this size.
const EVIDENCE_BYTES: usize = 16 * 1024;
const USUAL_DOS_PAGES: [CodePage; 3] = [CodePage::Dos(850), CodePage::Dos(437), CodePage::Dos(852)];

/// It is asked only once there is text beyond ASCII, so most files are never in doubt.
pub fn settle(header: &Header, output: &mut Output) -> Result<CodePage> {
    let evidence = evidence(header);
    let stated = CodePage::of_driver(header.driver, &header.driver_name)?;
    let (chosen, doubt) = match stated {
        // Legacy text is seldom valid UTF-8 by chance.
        None if evidence.is_utf8() => (CodePage::UTF_8, None),
        Some(stated) if evidence.is_utf8() => {
            (CodePage::UTF_8, Some((format!("the table names {stated} but its text is valid UTF-8"), vec![stated])))
        }
        None => {
            let believable = evidence.believable();
            (believable[0], Some(("the table does not name its code page".into(), believable)))
        }
        Some(stated) => {
            let believable = if header.driver == ANSI_DRIVER { evidence.believable() } else { vec![stated] };
            let cause = || format!("the table names only \"ANSI\", and its text looks like {}", believable[0]);
            (stated, (believable[0] != stated).then(|| (cause(), believable.clone())))
        }
    };
    if let Some((cause, others)) = doubt {
        let message = format_args!("{cause}; it was read as {chosen}, so if its accents look wrong, set `encoding`");
        let remedies = others.into_iter().filter(|other| *other != chosen).map(CodePage::remedy);
        output.warn(remedies.fold(Warning::new(WarningCode::GuessedEncoding, message), Warning::remedy))?;
    }
    output.read_as("encoding", chosen)?;
    Ok(chosen)
}

/// The first names and values that have other than ASCII.
#[derive(Default)]
struct Evidence {
    /// One to a line.
    text: Vec<u8>,
    /// How many of them are UTF-8, and how many are not.
    utf8: usize,
    legacy: usize,
}

fn evidence(header: &Header) -> Evidence {
    let mut evidence = Evidence::default();
    header.fields.iter().for_each(|field| evidence.add(&field.name, field.name.len() >= 10));
    let fields: Vec<_> = header.fields.iter().filter(|field| field.kind.is_text()).collect();
    for block in header.blocks().filter(|block| !block.is_ascii()) {
        for record in block.chunks_exact(header.record_length).filter(|record| record[0] != b'*') {
            for field in &fields {
                let value = field.bytes(record).unwrap_or_default();
                evidence.add(value, value.len() == field.length());
            }
            if evidence.text.len() >= EVIDENCE_BYTES {
                return evidence;
            }
        }
    }
    evidence
}

impl Evidence {
    /// A value that fills its field may have been cut in the middle of a character.
    fn add(&mut self, value: &[u8], is_full: bool) {
        if value.is_ascii() {
            return;
        }
        self.text.extend_from_slice(value);
        self.text.push(b'\n');
        match str::from_utf8(value) {
            Ok(_) => self.utf8 += 1,
            Err(error) if is_full && error.error_len().is_none() => {
                self.utf8 += usize::from(!value[..error.valid_up_to()].is_ascii());
            }
            Err(_) => self.legacy += 1,
        }
    }

    fn is_utf8(&self) -> bool {
        self.utf8 > 4 * self.legacy
    }

    /// The likeliest first. There is at least one.
    fn believable(&self) -> Vec<CodePage> {
        let guess = Guess::of_text(&self.text);
        let guessed = [guess.likely].into_iter().chain(guess.others).filter_map(CodePage::of);
        let mut all: Vec<_> = guessed.filter(|page| *page != CodePage::UTF_8).chain(USUAL_DOS_PAGES).collect();
        if self.looks_like_dos() {
            all.rotate_right(USUAL_DOS_PAGES.len());
        }
        all
    }

    /// The detector knows no Western DOS code page. Those have their accented letters where Windows has punctuation.
    ///
    /// ```text
    /// cp850           Müller    Köln    Café    España
    /// windows-1252    M.ller    K”ln    Caf‚    Espa¤a     but rightly: Ann’s, “so”, 5 €, £5, Škoda
    /// ```
    fn looks_like_dos(&self) -> bool {
        let is_letter = |at: usize| self.text.get(at).is_some_and(u8::is_ascii_alphabetic);
        let is_dos_letter = |at: usize| match self.text[at] {
            0x8A | 0x8E | 0x92 | 0x96 | 0x97 | 0x9A | 0x9C | 0x9E => false,
            0x80 | 0x85 | 0x91..=0x99 | 0xA0 | 0xA3 => is_letter(at.wrapping_sub(1)) && is_letter(at + 1),
            0x81..=0xA5 => is_letter(at.wrapping_sub(1)) || is_letter(at + 1),
            _ => false,
        };
        let count = |wanted: &dyn Fn(usize) -> bool| (0..self.text.len()).filter(|at| wanted(*at)).count();
        let beyond_ascii = count(&|at| !self.text[at].is_ascii());
        // In Shift_JIS such bytes stand beside letters too, but they are every second byte.
        count(&is_dos_letter) * 2 > beyond_ascii && count(&is_letter) >= beyond_ascii * 2
    }
}
