//! The words that people put in headers and below tables. They are evidence, and never decide a matter alone.
//!
//! Each list is in lower case, mostly English, with the commonest words of the other large languages of business.

use serde::{Deserialize, Serialize};

/// What a column's name says that it holds.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Topic {
    /// Identifiers, whose every digit counts.
    Code,
    /// Several values in a cell.
    List,
    /// Groups that are mostly numbered and sometimes named, such as districts.
    Label,
    /// Whole things.
    Count,
    /// Latitude or longitude, which is never in the thousands.
    Coordinate,
    /// Any other quantity.
    Measure,
    Date,
    #[default]
    Unknown,
}

const TOPICS: [(Topic, &str); 7] = [
    (
        Topic::Code,
        "version ver release build firmware revision rev section clause paragraph chapter article wbs code id ref \
        reference sku icd icd9 phone telephone tel fax zip postcode cpf cnpj dni rut siren iban isbn ean item \
        telefon telefono teléfono téléphone codigo código codice kapitel abschnitt versión versão",
    ),
    (Topic::List, "ids codes list tags numbers pages lines indices indexes choices answers options days"),
    (
        Topic::Label,
        "district ward precinct constituency grade floor level room round class group zone size season rank seed \
        chromosome chr platform gate track route stage no nr number",
    ),
    (
        Topic::Count,
        "qty quantity count units pieces pcs stock population visitors visits clicks views impressions orders \
        employees votes menge anzahl stück bestand einwohner cantidad unidades quantité quantidade quantità aantal",
    ),
    (Topic::Coordinate, "lat lon lng long latitude longitude breitengrad längengrad latitud longitud"),
    (
        Topic::Measure,
        "amount price cost total sum balance debit credit fee tax value rate ratio percent pct share score mean avg \
        average median min max weight height width length depth area volume distance time duration hours age \
        temperature temp speed salary revenue sales profit discount net gross rating preis betrag summe saldo wert \
        umsatz gewicht kosten prix montant solde valeur precio importe valor monto preço prezzo importo bedrag prijs \
        金额 金額 余额 数量 价格 单价 сумма цена",
    ),
    (Topic::Date, "date day timestamp datetime datum tag fecha data dag jour 日期 日付 交易日期 时间 дата"),
];

/// Names of columns that say nothing of their type.
const OTHER_NAMES: &str = "name first last full given family middle surname firstname lastname username user email mail \
    address street city town state country region county province postal location place site title description desc \
    details note notes comment comments remark remarks memo text message subject body type kind category status \
    company customer client vendor supplier payee account product order invoice department team role job position \
    manager owner author contact gender sex year month week quarter period start end created updated from to source \
    target url link file path key label field column variable parameter attribute property unit currency colour color \
    brand model language question answer result event action method person employee student member species term \
    word definition entity organization organisation school party candidate player abbreviation index col header \
    of and or per at by in vorname nachname ort stadt land straße strasse plz firma kunde artikel bezeichnung \
    beschreibung bemerkung typ kategorie abteilung jahr monat nom prénom prenom ville pays adresse libellé produit \
    société année nombre apellido apellidos ciudad país pais dirección descripción producto cliente empresa estado \
    tipo año nome cognome città cidade endereço descrizione descrição naam plaats omschrijving 名称 姓名 名前 氏名 \
    地址 住所 类型 备注 摘要 品名 имя фамилия город название";

/// What people type where a value is missing.
const PLACEHOLDERS: &str = "n/a n.a. na nan none null nil unknown missing pending tbd tba tbc k.a. n.d. (na)";

const TOTALS: &str = "total|totals|grand total|sum|overall total|summe|gesamt|gesamtsumme|insgesamt|totale|totaal|\
    totales|total general|total général|total geral|suma|summa|razem|celkem|合计|总计|合計|總計|総計|итого|всего|합계";

const SUBTOTALS: &str = "subtotal subtotals zwischensumme subtotale subtotaal 小计 小計";

const COVERS: &str = "cover|cover sheet|coversheet|cover page|front page|title|title page|contents|table of contents|toc|\
    index|notes|note|read me|readme|about|info|information|introduction|intro|instructions|guidance|disclaimer|metadata|\
    deckblatt|inhalt|inhaltsverzeichnis|hinweise|erläuterungen|sommaire|lisez moi|índice|indice|portada|notas|\
    inhoud|toelichting|封面|目录|目次|表紙|说明";

const NOTES: &str = "source sources note notes quelle fuente fonte bron generated printed exported copyright";

const TITLES: &str =
    "report statement summary export exported printed generated page bericht stand seite rapport informe";

/// Units of measure that are no names by themselves.
const UNITS: &str = "mm cm m km in ft mi mg g kg t lb lbs oz ml l s ms sec h hr hz pa kpa hpa bar mbar psi v mv a ma w \
    kw mw wh kwh mwh k c f degc degf ppm ppb rpm mph usd eur gbp chf jpy";

fn has(list: &str, word: &str) -> bool {
    // Splitting the lists took a fortieth of a small upload's CPU.
    let is_whole = |at: usize| {
        let (before, after) = (&list.as_bytes()[..at], &list.as_bytes()[at + word.len()..]);
        matches!(before, [] | [.., b' ']) && matches!(after, [] | [b' ', ..])
    };
    !word.contains(' ') && memchr::memmem::find_iter(list.as_bytes(), word).any(is_whole)
}

/// The words of `Order No.`, `order_no` or `orderNo`, in lower case. A text too long for a name has none.
pub fn words(name: &str) -> Vec<String> {
    const LONGEST_NAME: usize = 80;
    let (mut spaced, mut last) = (String::new(), ' ');
    for c in name.chars().take_while(|_| name.len() <= LONGEST_NAME) {
        spaced.extend((last.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.extend(c.to_lowercase());
        last = c;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// By the last word that has a topic, since that is what the others describe.
///
/// ```text
/// Item price     measure        Product code     code        No. of visitors     count
/// Version no.    code           Release size     label
/// ```
pub fn topic(name: &str) -> Topic {
    let of_word = |word: &String| TOPICS.iter().find(|(_, list)| has(list, word)).map(|(topic, _)| *topic);
    let words = words(name);
    match &words[..] {
        [.., noun, last] if has("no nr number", last) && of_word(noun) == Some(Topic::Code) => Topic::Code,
        _ => words.iter().rev().find_map(of_word).unwrap_or_default(),
    }
}

/// How many of a text's words are usual in a column's name.
#[derive(Clone, Copy, PartialEq, PartialOrd, Debug)]
pub enum Familiar {
    None,
    Some,
    All,
}

pub fn familiar(name: &str) -> Familiar {
    let is_usual = |word: &&String| has(OTHER_NAMES, word) || TOPICS.iter().any(|(_, list)| has(list, word));
    let words = words(name);
    match words.iter().filter(is_usual).count() {
        0 => Familiar::None,
        usual if usual == words.len() => Familiar::All,
        _ => Familiar::Some,
    }
}

/// `Year`, or `birth_year`.
pub fn names_a_year(name: &str) -> bool {
    words(name).iter().any(|word| has("year yr jahr année annee año ano anno jaar 年", word))
}

/// `n/a`, `TBD`, `?` or `--`.
pub fn is_placeholder(text: &str) -> bool {
    text.chars().all(|c| "-–—.?*".contains(c)) || PLACEHOLDERS.split(' ').any(|word| word.eq_ignore_ascii_case(text))
}

/// `Total`, or `Grand total:`.
pub fn is_total(text: &str) -> bool {
    let words = words(text).join(" ");
    TOTALS.split('|').any(|total| total == words)
}

/// `Total for March`, but also the film `Total Recall`.
pub fn starts_with_total(text: &str) -> bool {
    words(text).first().is_some_and(|first| is_total(first))
}

/// Those, `North total` and `Subtotal`. Chinese and Japanese put no space after the word, as in `合计金额`.
pub fn has_a_total(text: &str) -> bool {
    let words = words(text);
    let is_one = |word: &String| {
        let is_its_start = |total: &str| !total.starts_with(|c: char| c < '\u{3000}') && word.starts_with(total);
        has(SUBTOTALS, word) || TOTALS.split('|').any(|total| total == word || is_its_start(total))
    };
    words.first().is_some_and(is_one) || words.last().is_some_and(is_one)
}

/// A sheet's name such as `Contents`, `Read me` or `Notes (2)`, but not `Price index` or `Delivery notes`.
pub fn names_a_cover(name: &str) -> bool {
    let words: Vec<_> = words(name).into_iter().filter(|word| word.contains(char::is_alphabetic)).collect();
    COVERS.split('|').any(|cover| cover == words.join(" "))
}

/// `Source: the census`, or `* provisional`.
pub fn starts_a_note(text: &str) -> bool {
    let first = text.split([' ', ':']).next().unwrap_or_default();
    text.starts_with(['*', '©', '†']) || (first.len() < text.len() && has(NOTES, &first.to_lowercase()))
}

/// `Stock report`, or `Printed 14 March`.
pub fn is_like_a_title(text: &str) -> bool {
    let words = words(text);
    words.len() > 1 && words.iter().any(|word| has(TITLES, word))
}

/// `kPa`, `l/s`, `°C`, `%`, or anything in brackets.
pub fn is_unit(text: &str) -> bool {
    const LONGEST_COMPOUND: usize = 10;
    let is_bracketed = text.starts_with(['(', '[']) && text.ends_with([')', ']']);
    let is_compound = text.len() <= LONGEST_COMPOUND && text.contains(['/', '°', '%', '²', '³', 'µ', '$', '€', '£']);
    is_bracketed || is_compound || UNITS.split(' ').any(|unit| unit.eq_ignore_ascii_case(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_about_its_last_known_word() {
        let names = ["Item price", "productCode", "No. of visitors", "Version no.", "LAT", "Zeitpunkt"];
        let topics = [Topic::Measure, Topic::Code, Topic::Count, Topic::Code, Topic::Coordinate, Topic::Unknown];
        assert_eq!(names.map(topic), topics);
        assert_eq!(["first_name", "Kansas City", "Ada"].map(familiar), [Familiar::All, Familiar::Some, Familiar::None]);
    }

    #[test]
    fn totals_notes_units_and_placeholders_are_known() {
        assert_eq!(["Grand total:", "合计", "Total Recall"].map(is_total), [true, true, false]);
        assert_eq!(
            ["Source: a survey", "* new", "Source", "Notebook 2"].map(starts_a_note),
            [true, true, false, false]
        );
        assert_eq!(["kPa", "l/s", "[furlong]", "flow"].map(is_unit), [true, true, true, false]);
        assert_eq!(["--", "TBD", "x"].map(is_placeholder), [true, true, false]);
    }
}
