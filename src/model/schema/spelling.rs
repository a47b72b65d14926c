//! Values as a field's cells spell them, for the person who reads a reject.

use super::{Field, FieldType};
use crate::model::column::Type;
use crate::value::calendar::{self, NANOS_PER_SECOND};
use crate::value::datetime::{DateTime, MONTHS, WEEKDAYS, parse_time};
use crate::value::marks::DateOrder;

impl Field {
    /// Ends a message with a good value, where there is one to show. `kind` is the field's result type.
    pub fn advice(&self, kind: Type) -> String {
        let usual = || match (kind, self.format.as_deref()) {
            (_, Some("email")) => Some("ada@example.invalid".into()),
            (_, Some("uri")) => Some("https://example.invalid/page".into()),
            (_, Some("uuid")) => Some("123e4567-e89b-12d3-a456-426614174000".into()),
            (Type::Int, _) if self.kind == FieldType::Year => Some("2024".into()),
            (Type::Int | Type::Decimal { scale: 0, .. }, _) => Some("42".into()),
            (Type::Float | Type::Decimal { .. }, _) => Some(self.respell("4.5", kind)),
            (Type::Bool, _) => Some(["true", "false"].map(|word| self.respell(word, kind)).join(" or ")),
            (Type::Date, _) => Some(self.respell("2024-03-31", kind)),
            (Type::Time(_), _) => Some(self.respell("14:30:00", kind)),
            (Type::Timestamp(_), _) => Some(self.respell("2024-03-31T14:30:00", kind)),
            (Type::TimestampTz(_), _) => Some(self.respell("2024-03-31T14:30:00Z", kind)),
            (Type::Duration(_), _) => Some("PT1H30M".into()),
            _ => None,
        };
        self.example.clone().or_else(usual).map(|example| format!("; write it like {example}")).unwrap_or_default()
    }

    /// `value` is spelt as in a result: `-3.50` or `2024-01-31` may become `-3,5` or `31/01/2024`.
    pub fn respell(&self, value: &str, kind: Type) -> String {
        let first = |words: &Option<Vec<String>>| words.as_ref()?.first().cloned();
        let respelt = match kind {
            Type::Bool if value == "true" => first(&self.true_values),
            Type::Bool => first(&self.false_values),
            Type::Float | Type::Decimal { .. } if value.contains('.') && !value.contains('e') => {
                let short = value.trim_end_matches('0').trim_end_matches('.');
                Some(short.replace('.', &self.decimal_char.unwrap_or('.').to_string()))
            }
            Type::Time(_) => {
                self.time_pattern().zip(parse_time(value)).map(|(pattern, clock)| by_pattern(pattern, clock.into()))
            }
            Type::Date | Type::Timestamp(_) | Type::TimestampTz(_) => self.respell_date(value, kind),
            _ => None,
        };
        respelt.unwrap_or_else(|| value.into())
    }

    fn respell_date(&self, value: &str, kind: Type) -> Option<String> {
        let pattern = match (self.time_pattern(), self.date_order, kind) {
            (Some(pattern), ..) => pattern,
            (None, Some(DateOrder::Dmy), Type::Date) => "%d/%m/%Y",
            (None, Some(DateOrder::Mdy), Type::Date) => "%m/%d/%Y",
            _ => return None,
        };
        Some(by_pattern(pattern, DateTime::parse_iso(value)?.nanos(DateOrder::Ymd)?))
    }
}

/// `nanos` count from 1970, in UTC.
fn by_pattern(pattern: &str, nanos: i128) -> String {
    let (days, clock) = calendar::split(nanos);
    let ((year, month, day), seconds) = (calendar::date(days), clock / NANOS_PER_SECOND);
    let name = |name: &str, is_whole: bool| name[..1].to_uppercase() + &name[1..if is_whole { name.len() } else { 3 }];
    let (mut text, mut characters) = (String::new(), pattern.chars());
    while let Some(character) = characters.next() {
        let directive = if character == '%' { characters.next() } else { None };
        text += &match directive {
            Some('Y') => format!("{year:04}"),
            Some('y') => format!("{:02}", year % 100),
            Some('m') => format!("{month:02}"),
            Some('d') => format!("{day:02}"),
            Some(case @ ('b' | 'B')) => name(MONTHS[month as usize - 1], case == 'B'),
            // The first of January 1970 was a Thursday.
            Some(case @ ('a' | 'A')) => name(WEEKDAYS[(days + 3).rem_euclid(7) as usize], case == 'A'),
            Some('H') => format!("{:02}", seconds / 3600),
            Some('I') => format!("{:02}", (seconds / 3600 + 11) % 12 + 1),
            Some('M') => format!("{:02}", seconds / 60 % 60),
            Some('S') => format!("{:02}", seconds % 60),
            Some('f') => format!("{:06}", clock % NANOS_PER_SECOND / 1000),
            Some('p') => (if seconds < 12 * 3600 { "AM" } else { "PM" }).into(),
            Some('z') => "+0000".into(),
            _ => character.into(),
        };
    }
    text
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::model::schema::Schema;

    #[test]
    fn a_field_takes_its_own_example() {
        let fields = json!([
            {"name": "a", "type": "date", "format": "%A, %d %b %y"},
            {"name": "b", "type": "date", "dateOrder": "mdy"},
            {"name": "c", "type": "datetime", "format": "%B %d %Y %I:%M:%S.%f %p %z 100%%"},
            {"name": "d", "type": "time", "format": "%H.%M"},
            {"name": "e", "type": "number", "decimalChar": ",", "scale": 2},
            {"name": "f", "type": "duration"},
        ]);
        let schema = Schema::parse(json!({"fields": fields}).to_string().as_bytes()).unwrap();
        let examples = [
            "Sunday, 31 Mar 24",
            "03/31/2024",
            "March 31 2024 02:30:00.000000 PM +0000 100%",
            "14.30",
            "4,5",
            "PT1H30M",
        ];
        for (field, example) in schema.fields.iter().zip(examples) {
            assert_eq!(field.advice(field.result_type(false)), format!("; write it like {example}"));
            assert!(field.cast(example, field.result_type(false)).is_ok(), "{example}");
        }
    }
}
