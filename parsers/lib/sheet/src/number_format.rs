//! What a number format says that a number is. Excel stores dates, durations and padded codes all as numbers.
//!
//! No crate does this. They turn a number into the text that Excel would show, where the question here is whether that
//! text is a date, a code or only a dressed-up quantity. `formato` knows no dates. `ssfmt` 0.1 has a parser whose tree
//! could be judged instead, but it lacks the East Asian and Thai built-in formats, eras and weekdays, and gives the
//! second section of `[>99]a;b;c` to numbers that are not negative.

use std::rc::Rc;

use crate::section::{Condition, Section};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum NumberFormat {
    #[default]
    Plain,
    Date,
    Time,
    DateTime,
    /// A built-in format that is a date in Japan and Korea and a time in China, so that the value must decide.
    DateOrTime,
    /// Elapsed time, as in `[h]:mm`.
    Duration,
    /// A code, such as one with leading zeros. Holds the pattern for [`pad`](crate::pad).
    Padded(Rc<str>),
    /// One that differs from number to number: see [`NumberFormat::for_number`].
    Conditional(Rc<[Branch]>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    condition: Condition,
    /// `None` if it shows nothing of the number.
    format: Option<NumberFormat>,
}

impl NumberFormat {
    /// A format that a file may use without defining it. From 27 to 36, and from 50, they are East Asian and Thai.
    pub fn built_in(id: u32) -> Self {
        match id {
            14..=17 | 27..=31 | 36 | 50..=54 | 57 | 58 | 71..=74 | 81 => Self::Date,
            18..=21 | 32 | 33 | 45 | 47 | 75 | 76 | 78 | 80 => Self::Time,
            34 | 35 | 55 | 56 => Self::DateOrTime,
            22 | 77 => Self::DateTime,
            46 | 79 => Self::Duration,
            _ => Self::Plain,
        }
    }

    pub fn from_code(code: &str) -> Self {
        let mut branches = branches(&Section::all_in(code));
        harmonize(&mut branches);
        match &branches[..] {
            [first, rest @ ..] if rest.iter().any(|branch| branch.format != first.format) => {
                Self::Conditional(branches.into())
            }
            _ => branches.pop().and_then(|branch| branch.format).unwrap_or_default(),
        }
    }

    /// The format that shows this number, which is never conditional.
    #[inline]
    pub fn for_number(&self, number: f64) -> &Self {
        self.branch(number).and_then(|branch| branch.format.as_ref()).unwrap_or_else(|| self.usual())
    }

    /// The format of most of its numbers, for values that a file stores as dates already.
    pub fn usual(&self) -> &Self {
        let Self::Conditional(branches) = self else { return self };
        let mut formats = branches.iter().filter_map(|branch| branch.format.as_ref());
        formats.find(|format| **format != Self::Plain).unwrap_or(&Self::Plain)
    }

    /// Whether it shows a blank or a mark for zero, as `dd/mm/yyyy;;` does to mean "no date".
    pub(crate) fn hides_zero(&self) -> bool {
        self.branch(0.0).is_some_and(|branch| branch.format.is_none())
    }

    #[inline]
    fn branch(&self, number: f64) -> Option<&Branch> {
        let Self::Conditional(branches) = self else { return None };
        branches.iter().find(|branch| branch.condition.holds(number))
    }
}

/// The first whose condition holds is the one for a number.
fn branches(sections: &[Section]) -> Vec<Branch> {
    let branch = |condition, format| Branch { condition, format };
    if sections.iter().any(|section| section.condition.is_some()) {
        let implied = |index| match index {
            _ if index + 1 == sections.len() => Condition::ALWAYS,
            0 => Condition::NOT_NEGATIVE,
            _ => Condition::NEGATIVE,
        };
        let numbered = sections.iter().enumerate();
        return numbered
            .map(|(index, section)| branch(section.condition.unwrap_or(implied(index)), section.format()))
            .collect();
    }
    // The other sections only dress negative numbers and zero, so the first says what all of them are.
    let usual = branch(Condition::ALWAYS, sections.first().and_then(Section::format));
    match sections.get(2) {
        Some(zero) if zero.format().is_none() => vec![branch(Condition::ZERO, None), usual],
        _ => vec![usual],
    }
}

/// Keeps a column of one kind: beside `[h]:mm` a time is a duration, and beside a code a whole number is one too.
fn harmonize(branches: &mut [Branch]) {
    use NumberFormat::{Date, DateTime, Duration, Padded, Plain, Time};
    let formats = || branches.iter().filter_map(|branch| branch.format.clone());
    let has_duration = formats().any(|format| format == Duration);
    let has_code = formats().any(|format| matches!(format, Padded(_)));
    // Only a date has a value, zero, that means nothing. Any other number is kept where it is hidden.
    let for_hidden = if formats().any(|format| matches!(format, Date | DateTime)) { None } else { formats().next() };
    for Branch { format, .. } in branches {
        *format = match format.take().or_else(|| for_hidden.clone()) {
            Some(Time) if has_duration => Some(Duration),
            Some(Plain) if has_code => Some(Padded("0".into())),
            other => other,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::NumberFormat::{self, *};
    use crate::pad;

    #[track_caller]
    fn assert_all(expected: NumberFormat, codes: &[&str]) {
        for code in codes {
            assert_eq!(NumberFormat::from_code(code), expected, "{code}");
        }
    }

    #[test]
    fn a_quantity_stays_a_number_however_it_is_dressed() {
        assert_all(Plain, &["", "@", ";;;", "General", "Standard", "Estándar", "Yleinen", "G/標準", "General\" m\""]);
        assert_all(
            Plain,
            &["0", "00.00", "0.00E+00", "00E+00", "0 0/0", "# ??/??", "00%", "(000)", "+00;-00", "0\"00\""],
        );
        assert_all(Plain, &["#,##0 \"days\"", "0.0 m", "DM 0.00", "Rs.0", "000\" kg\"", "\"$\"000", "[$€-407] 000"]);
        assert_all(
            Plain,
            &["\"Week \"00", "\"No. \"0", "\"Total: \"0 days", "[Red]0.00;dd", "_(* #,##0_);(#,##0);\"-\";@"],
        );
        assert_all(Plain, &["# ##0", "#\\ ###\\ ##0", "#\\.###\\.##0", "#'##0", "#\\.00", "#\\ ##0\\.00", "\"0.\"0"]);
        assert_all(Plain, &["[>=10000000]##\\,##\\,##\\,##0;[>=100000]##\\,##\\,##0;##,##0", "[>999]0,\"K\";0"]);
        assert_all(Plain, &["[=1]\"yes\";[=0]\"no\";General", "[Red][<0]0.0;[Blue]0.0", "0\\ \"บาท\"", "0 บาท"]);
    }

    #[test]
    fn dates_and_times_are_told_by_their_letters() {
        assert_all(
            Date,
            &["[$-409]mmmm\\ d\\,\\ yyyy;@", "MM", "d", "dd\\/mm\\/yyyy", "yyyy-mm-dd 00:00:00", "[>0]d/m/yy"],
        );
        assert_all(Date, &["aaa", "[$-411]ggge\"年\"", "yyyy年m月d日", "[$-107041E]bbbb", "ว/ด/ปปปป", "TT.MM.JJJJ"]);
        assert_all(
            Time,
            &["mm:ss.0", "h:mm AM/PM", "hh\\:mm\\:ss\\.000", "mm\":\"ss\",\"00", "ss.00", "h\"h\"mm", "h:mm;;"],
        );
        assert_all(Time, &["d \"days\" h:mm", "dd:hh:mm:ss", "AM/PM h\"時\"mm\"分\"", "ช:นน"]);
        assert_all(
            DateTime,
            &["yyyy-mm-ddThh:mm:ss.000Z", "yyyy\\-mm\\-dd\\ hh\\:mm\\:ss\\.000", "m/d h:mm", "ddd hh:mm"],
        );
        assert_all(Duration, &["[hh]:mm", "[<1]h:mm;[h]:mm", "[=0]\"-\";[h]\\:mm", "[mm]:ss.0", "[h]:mm;-[h]:mm;"]);
    }

    #[test]
    fn a_code_is_laid_out_by_the_section_for_its_size() {
        const TAX: &str = r"[<=99999999999]000\.000\.000\-00;00\.000\.000\/0000\-00";
        const PHONE: &str = r"[<=9999999]###\-####;\(###\)\ ###\-####";
        const JAPAN: &str = r"[<=999]000;[<=9999]000\-00;000\-0000";
        for (code, digits, expected) in [
            ("00000", "501", "00501"),
            ("00000", "1234567", "1234567"),
            ("00000_);(00000);", "0", "00000"),
            ("[<=99999]00000;00000-0000", "2134", "02134"),
            ("[<=99999]00000;00000-0000", "21341234", "02134-1234"),
            ("[>99999]00000-0000;00000", "2134", "02134"),
            ("[<10]00;General", "12", "12"),
            ("[=0]\"\";00000", "7", "00007"),
            (TAX, "1234567890", "012.345.678-90"),
            (TAX, "4252011000110", "04.252.011/0001-10"),
            ("00\".\"000\".\"000/0000-00", "4252011000110", "04.252.011/0001-10"),
            (PHONE, "5550100", "555-0100"),
            (PHONE, "2125550100", "(212) 555-0100"),
            (JAPAN, "60", "060"),
            (JAPAN, "600001", "060-0001"),
            ("(000) 000-0000", "12125550100", "(1212) 555-0100"),
            ("000\\-00\\-0000", "12345678", "012-34-5678"),
            ("0#\" \"##\" \"##", "61234", "06 12 34"),
            ("#\" \"##\" \"##\" \"###", "18505006", "1 85 05 006"),
            ("\\0#########", "600000120", "0600000120"),
            ("\"0\"General", "600000120", "0600000120"),
            ("\"+33 \"#", "600000120", "+33 600000120"),
            ("\\(0##\\)\\ ####", "212345", "(021) 2345"),
            ("\"CH-\"0000", "123", "CH-0123"),
            ("\\D\\-00000", "1067", "D-01067"),
            ("\"#\"0000\"/2020\"", "12", "#0012/2020"),
            ("00\\:00", "930", "09:30"),
            ("00\"/\"00\"/\"0000", "3152024", "03/15/2024"),
        ] {
            let format = NumberFormat::from_code(code);
            let Padded(pattern) = format.for_number(digits.parse().unwrap()) else { panic!("{code}: {format:?}") };
            assert_eq!(pad(pattern, digits), expected, "{code}");
        }
    }

    #[test]
    fn a_condition_may_part_dates_from_numbers() {
        let format = NumberFormat::from_code("[>30000]m/d/yyyy;0.00");
        assert_eq!([format.for_number(45_352.0), format.for_number(12.0), format.usual()], [&Date, &Plain, &Date]);
    }
}
