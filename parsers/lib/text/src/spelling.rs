//! How little some words look like any language, once they are decoded. It tells apart the Western encodings, which
//! chardetng confuses in a list of names, and Mac Roman, which it does not know.

/// What no language writes, and what is merely unusual.
pub const FAULT: u32 = 2;
const ODDITY: u32 = 1;

/// The letters beyond ASCII of the languages that are written in other Latin code pages than windows-1252.
const EASTERN_ALPHABETS: &[&str] = &[
    "ąćęłńóśźż",
    "áäčďéěíĺľňóôŕřšťúůýž",
    "áéíóöőúüű",
    "čćđšž",
    "ăâîşţ",
    "âçğıîöşûü",
    "ąčęėįšųūž",
    "āčēģīķļņšūž",
    "äõöüšž",
];
/// Words from a second language are expected in this share of a file.
const FOREIGN_SHARE: usize = 4;

/// The sum of the faults in each word.
pub fn faults(words: &[String]) -> u32 {
    words.iter().map(|word| word_faults(word)).sum()
}

/// Whether the words need several Eastern alphabets. Western names in such a code page do: `Muńoz`, `Sřren`, `Săo`.
pub fn mixes_alphabets(words: &[String]) -> bool {
    let is_western = |c: char| c < '\u{100}' || "šžœŠŽŒ".contains(c) || !c.is_alphabetic();
    let eastern: Vec<String> = words
        .iter()
        .map(|word| {
            word.chars()
                .filter(|c| !is_western(*c))
                .flat_map(char::to_lowercase)
                .filter(|c| !is_western(*c) && is_latin(*c))
                .collect()
        })
        .filter(|letters: &String| !letters.is_empty())
        .collect();
    let foreign_to =
        |alphabet: &&str| eastern.iter().filter(|letters| letters.chars().any(|c| !alphabet.contains(c))).count();
    EASTERN_ALPHABETS.iter().map(foreign_to).min().is_some_and(|foreign| foreign * FOREIGN_SHARE > eastern.len())
}

fn word_faults(word: &str) -> u32 {
    let letters: Vec<char> = word.chars().collect();
    let at_each = (0..letters.len())
        .filter(|at| !letters[*at].is_ascii())
        .map(|at| fault_at(&letters[..at], letters[at], &letters[at + 1..]));
    // `Ïðèâåò`: another script in a Latin code page.
    let is_accented = |c: &char| !c.is_ascii() && is_latin(*c);
    let is_all_accents = letters.windows(4).any(|run| run.iter().all(is_accented));
    at_each.max().unwrap_or(0).max(if is_all_accents { FAULT } else { 0 })
}

fn fault_at(before: &[char], c: char, after: &[char]) -> u32 {
    let (previous, next) = (before.last().copied().unwrap_or(' '), after.first().copied().unwrap_or(' '));
    let is_inside = previous.is_alphabetic() && next.is_alphabetic();
    let is_fault = match c {
        _ if c.is_control() || c == char::REPLACEMENT_CHARACTER => true,
        // `Garc’a`, but not `Ann’s`, `l’eau` or `O’Neil`.
        '’' | '´' => {
            let ending: String = after.iter().flat_map(|c| c.to_lowercase()).collect();
            let is_short = before.len() < 2 || ["s", "t", "d", "m", "ll", "re", "ve"].contains(&ending.as_str());
            return if is_inside && !is_short && next.is_lowercase() { ODDITY } else { 0 };
        }
        // `Espa–a` and `L—pez`, but not `north–south` or `rising—a`.
        '–' => is_inside && next.is_lowercase() && (before.len() < 3 || after.len() < 3),
        '—' => is_inside && next.is_lowercase() && (before.len() < 2 || after == ['n']),
        '\u{A0}' | '\u{AD}' | '·' | '•' | '…' | 'º' | 'ª' | 'µ' | '™' | '®' => false,
        // `ƒcole`, `Citˆ`. A dagger at the end of a word marks a footnote.
        'ƒ' | 'ˆ' | '˜' => previous.is_alphabetic() || next.is_alphabetic(),
        // `Łk`, which was `£k`.
        'Ł' if before.is_empty() => !after.is_empty() && after.iter().all(|c| "kKmMbn".contains(*c)),
        _ if !c.is_alphabetic() => is_inside && c < '\u{3000}',
        // `Mьller`: one letter of another script in a Latin word.
        _ if !is_latin(c) => {
            // Chinese and Japanese do follow an abbreviation with no space.
            let is_in_word = |other: char| other.is_ascii_lowercase() || (other.is_ascii_uppercase() && c < '\u{3000}');
            previous.is_ascii() && next.is_ascii() && (is_in_word(previous) || is_in_word(next))
        }
        // `CafŽ`, `MŸller`.
        _ if c.is_uppercase() => previous.is_lowercase() || (previous.is_uppercase() && next.is_lowercase()),
        // `CAFé`.
        _ if c != 'ß' && previous.is_uppercase() && next.is_uppercase() => true,
        _ => is_misplaced(previous, c, next),
    };
    if is_fault { FAULT } else { 0 }
}

/// Letters where their own languages never have them, and where a Western letter of the same byte would stand.
fn is_misplaced(previous: char, c: char, next: char) -> bool {
    let is_consonant = |c: char| c.is_ascii_alphabetic() && !"aeiouyAEIOUY".contains(c);
    let is_vowel = |c: char| "aeiou".contains(c);
    match c {
        // `Genčve`, `Kšln`. In Slavic words `r` and `l` serve as vowels, and `k` follows such letters.
        'č' | 'ć' | 'ř' | 'š' | 'ž' | 'ň' => {
            is_consonant(previous)
                && is_consonant(next)
                && !(matches!(previous, 'r' | 'l') && "knt".contains(next))
                && !(c == 'š' && "ktp".contains(next))
        }
        // `Muńoz`, `Săo`, `Simőes`, `cittŕ`, `Ĺre`.
        'ń' => is_vowel(next),
        // `Acœstico`, and `ìHello` for `“Hello`.
        'œ' => is_consonant(previous) && is_consonant(next) && next != 'l',
        'ì' => !previous.is_alphabetic() && next.is_alphabetic(),
        'ă' => next == 'o',
        'ő' => next == 'e',
        'ŕ' | 'ĺ' => !is_consonant(previous) || !is_consonant(next),
        _ => false,
    }
}

fn is_latin(c: char) -> bool {
    c.is_alphabetic() && c < '\u{250}'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(String::from).collect()
    }

    #[test]
    fn real_words_have_no_faults() {
        let real = "Crème Ann’s l’eau north–south rising—a Texas‡ cœur Łódź Größe Dvořák Gdańsk určitě Győr Işık Москва iPhone手机 m² 20°C";
        for word in words(real) {
            assert_eq!(word_faults(&word), 0, "{word}");
        }
    }

    #[test]
    fn words_in_the_wrong_encoding_have() {
        for word in words("CafŽ MŸller Espa–a Kšln ƒcole Genčve Muńoz Săo Mьller Ïðèâåò Ma³y Łk L—pez Acœstico")
        {
            assert_eq!(word_faults(&word), FAULT, "{word}");
        }
        assert_eq!(word_faults("Garc’a"), ODDITY);
    }

    #[test]
    fn a_file_keeps_to_one_eastern_alphabet() {
        assert!(mixes_alphabets(&words("Sřren fęte Săo")));
        assert!(!mixes_alphabets(&words("Dvořák Plzeň Müller")));
    }
}
