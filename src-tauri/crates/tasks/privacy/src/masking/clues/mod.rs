//! What marks a column as sensitive: its tags, its name and its values.

mod classes;
mod documents;
mod numbers;
mod phones;
mod texts;

use countersign_base::words;
use countersign_graph::Asset;
use unicode_normalization::UnicodeNormalization;

pub(super) use self::classes::{CLASSES, Class, DATES_OF_BIRTH, SECRETS, TAGGED};

const TAGS: &str = "pii phi pci sensitive confidential restricted personal gdpr";
/// What people type where they have nothing to say.
const PLACEHOLDERS: [&str; 12] =
    ["n/a", "n.a.", "na", "none", "null", "nil", "unknown", "not provided", "tbd", "-", "--", "?"];

pub(super) struct Clue {
    pub class: &'static Class,
    pub sentence: String,
    pub is_by_value: bool,
}

/// What a column holds. `values` are a sample of those that are not masked.
pub(super) fn clues(column: &str, values: &[&str]) -> Vec<Clue> {
    let texts = Vec::from_iter(values.iter().map(|it| documents::unwrapped(it)));
    let (plain, fields) = documents::taken_apart(texts.iter().map(AsRef::as_ref));
    let mut found = judge(column, &plain);
    // A key may itself be a row's value, so no sentence names one.
    for Clue { class, .. } in fields.iter().flat_map(|(key, values)| judge(key, values)) {
        if found.iter().all(|it| it.class.holds != class.holds) {
            found.push(Clue {
                class,
                sentence: format!("A field inside its documents holds {}.", class.holds),
                is_by_value: true,
            });
        }
    }
    found
}

/// What the values show comes first. A name counts unless they contradict it, and a mere hint only if they bear it out.
fn judge(name: &str, values: &[&str]) -> Vec<Clue> {
    let is_given = |it: &&str| !PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(it));
    let given = Vec::from_iter(values.iter().copied().filter(is_given));
    let values = if given.is_empty() { values } else { &given };
    let (name, mut shown, mut named) = (Name::of(name), Vec::new(), Vec::new());
    for class in &CLASSES {
        let count = if name.has(class.unless) { 0 } else { (class.count)(values) };
        if count > 0 {
            let sentence = format!(
                "{} of {} hold {}.",
                words::grouped(count as i64),
                words::count(values.len(), "sampled value"),
                class.holds
            );
            shown.push(Clue { class, sentence, is_by_value: true });
        }
        let is_named = name.suggests(class, class.names)
            && (values.is_empty() || share(values, class.fits) >= 0.5);
        let is_hinted = name.suggests(class, class.hints)
            && !name.has(class.unless)
            && share(values, class.confirms.0) >= class.confirms.1;
        if is_named || is_hinted {
            named.push(Clue {
                class,
                sentence: format!("Its name suggests {}.", class.holds),
                is_by_value: false,
            });
        }
    }
    shown.into_iter().chain(named).collect()
}

/// Zero without values.
fn share(values: &[&str], holds: impl Fn(&str) -> bool) -> f64 {
    values.iter().filter(|it| holds(it)).count() as f64 / values.len().max(1) as f64
}

/// How many values it holds for, or zero if that is less than this share of them.
fn at_least(least: f64, values: &[&str], holds: impl Fn(&str) -> bool) -> usize {
    let count = values.iter().filter(|it| holds(it)).count();
    if count as f64 >= least * values.len() as f64 { count } else { 0 }
}

/// A text's words in lower case and without accents, each between underscores.
struct Name(String);

impl Name {
    fn of(text: &str) -> Self {
        let bare =
            String::from_iter(text.nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc());
        Self(format!("_{}_", words::of_name(&bare).join("_").replace('ß', "ss")))
    }

    /// Whether it has one of these words. One that ends in a star may be a part of a longer word.
    fn has(&self, any_of: &str) -> bool {
        any_of.split_whitespace().any(|word| match word.strip_suffix('*') {
            Some(part) => self.0.contains(part),
            None => self.0.match_indices(word).any(|(at, _)| {
                self.0[..at].ends_with('_') && self.0[at + word.len()..].starts_with('_')
            }),
        })
    }

    fn suggests(&self, class: &Class, any_of: &str) -> bool {
        // `email_id` refers to an address, and `tax_id` is the number itself.
        let is_a_reference = self.0.ends_with("_id_")
            && !any_of.split_whitespace().any(|it| it.ends_with("_id") && self.has(it));
        self.has(any_of) && !self.has(class.about) && !self.0.ends_with("_at_") && !is_a_reference
    }
}

pub(super) fn class_by_name(column: &str) -> Option<&'static Class> {
    let name = Name::of(column);
    CLASSES.iter().find(|class| name.suggests(class, class.names))
}

pub(super) fn has_a_telling_name(column: &str) -> bool {
    let name = Name::of(column);
    CLASSES
        .iter()
        .any(|class| name.suggests(class, class.names) || name.suggests(class, class.hints))
}

/// The tag that says that the column is sensitive, or with `is_denied` that it is not.
pub(super) fn tag<'a>(asset: &'a Asset, column: &str, is_denied: bool) -> Option<&'a String> {
    let says_so = |name: Name| name.has(TAGS) && name.has("no non not") == is_denied;
    asset.column(column)?.tags.iter().find(|tag| says_so(Name::of(tag)))
}

/// Whether a column is sensitive by its tags or its name, without a look at the warehouse.
pub fn is_marked(asset: Option<&Asset>, column: &str) -> bool {
    asset.is_some_and(|asset| tag(asset, column, false).is_some())
        || class_by_name(column).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(column: &str, value: impl Fn(u64) -> String) -> Option<&'static str> {
        let values = Vec::from_iter((1..=60).map(value));
        clues(column, &Vec::from_iter(values.iter().map(String::as_str)))
            .first()
            .map(|it| it.class.holds)
    }

    fn among(values: &'static str) -> impl Fn(u64) -> String {
        move |n| values.split('|').cycle().nth(n as usize).unwrap().to_owned()
    }

    #[test]
    fn values_tell_whatever_the_column_is_called() {
        for (values, expected) in [
            (r#"{"to": "a@example.test"}|{"n": 1}"#, "email addresses"),
            (r#"{"user": {"nachname": "Weiß", "plan": "x"}}"#, "people's names"),
            ("{'birthDate': 1980-02-01, 'n': 4}", "dates of birth"),
            (r#"{"020 7946 0001","020 7946 0002"}"#, "phone numbers"),
            ("06 12 34 56 78|01 42 68 53 00", "phone numbers"),
            ("612 34 56 78|915 55 01 99", "phone numbers"),
            ("Ring back on +44 20 7946 0958 today|Fine|Fine", "phone numbers"),
            ("203.0.113.7/32|198.51.100.23/32", "IP addresses"),
            ("203.0.113.7/24|2001:db8::1f/64", "IP addresses"),
            ("DOB: 1950-01-24, called back|geb. 3.2.1981|Fine", "dates of birth"),
            ("Patient is pregnant, due in May|Fine", "origin, faith or health"),
            ("2001:db8::8a2e:370:7334|2001:db8::1f", "IP addresses"),
            ("paid by 4111-1111-1111-1111, thanks|ok|ok", "card numbers"),
            ("Refund to DE89 3704 0044 0532 0130 00 please|ok", "bank accounts"),
            ("DNI 12345678Z checked|ok", "identity numbers"),
            ("44051401359|02070803628|90090515836|92071314764|81100216357", "identity numbers"),
            ("Catholic|Muslim|None|Hindu", "origin, faith or health"),
            ("Maria Rossi|James Okafor|Anna Berg|Ahmed Khan|Wei Chen", "people's names"),
            (
                r#"[{"key": "phone", "value": "7946001"}, {"key": "plan", "value": "x"}]"#,
                "phone numbers",
            ),
            (r#"{"phone": {"number": "7946001"}}"#, "phone numbers"),
            (r#"{"body": "{\"surname\": \"Weiß\"}"}"#, "people's names"),
            ("<user><dob>1980-02-01</dob></user>", "dates of birth"),
            (r"\x61406578616d706c652e74657374", "email addresses"),
            ("N/A|N/A|n/a|06 12 34 56 78|-|01 42 68 53 00", "phone numbers"),
            ("0044 20 7946 0958|0033 1 42 68 53 00", "phone numbers"),
            (
                "020 7946 0958|06 12 34 56 78|(11) 96123-4567|090-1234-5678|0412 345 678",
                "phone numbers",
            ),
            (
                "order 4000000000000001, card 4111 1111 1111 1111|order 4000000000000003|order 4000000000000004",
                "card numbers",
            ),
            ("She was diagnosed with asthma last year|Called back|Fine", "origin, faith or health"),
            (
                "Spoke to Maria Rossi about it|ask James Okafor, please|per Anna Berg 2x|for Wei Chen: ok",
                "people's names",
            ),
            ("12 Harbour Road|Lindenstraße 4|7 rue des Lilas", "home addresses"),
        ] {
            assert_eq!(holds("c1", among(values)), Some(expected), "{values}");
        }
    }

    #[test]
    fn a_name_counts_in_any_language_unless_its_values_contradict_it() {
        for (column, values, is_found) in [
            ("Prénom", "Ysolde|Gaël", true),
            ("kundenTelefonnummer", "7946001|7946002", true),
            ("fecha_nacimiento", "01/02/1980", true),
            ("hiv_status", "true|false", true),
            ("tel", "5550100123", true),
            ("ssn_last4", "1234|0042", true),
            ("dl_number", "D1234567", true),
            ("sur_nm", "Okafor|Berg", true),
            ("dx_code", "E11.9|J45", true),
            ("has_diabetes", "true|false", true),
            ("pwd_hash", "$2b$12$abcdefghijklmnop", true),
            ("ip_num", "3405803783", true),
            ("home_lat", "51.50735", true),
            ("store_lat", "51.50735", false),
            ("ip_num", "1|2", false),
            ("fname", "a1.csv|b2.csv", false),
            ("phone", "Pixel 8|Galaxy S24", false),
            ("email", "weekly|never", false),
            ("birth_weight", "3400|2900", false),
            ("race", "Monaco|Monza", false),
            ("name", "Espresso|Flat white", false),
            ("tel", "1|2", false),
        ] {
            assert_eq!(holds(column, among(values)).is_some(), is_found, "{column}");
        }
    }

    #[test]
    fn what_only_resembles_personal_data_is_spared() {
        let spread = |n: u64| n * 2_654_435_761 % 1_000_000_000;
        let harmless: [&dyn Fn(u64) -> String; 12] = [
            &|n| format!("203.0.{n}.0/24"),
            &|n| format!("1.2.3.{n}"),
            &|n| format!("icon{n}@2x.png"),
            &|n| format!("4000000{:09}", spread(n)),
            &|n| format!("{}", 100_000_000 + spread(n) % 900_000_000),
            &|n| format!("{n:010}"),
            &|n| format!("01.{:02}.20{:02}", 1 + n % 12, n),
            &|n| format!("0.{}", spread(n)),
            &|n| format!("{:08}-0123-4567-8901-{n:012}", spread(n) / 10),
            &among("Black|White|Red"),
            &among("512 GB Flash Drive|2 TB Hard Drive|4 Wheel Drive"),
            &|n| format!("{:03} {:03} {:03}", spread(n) % 1000, spread(n) / 1000 % 1000, n),
        ];
        for value in harmless {
            assert_eq!(holds("c1", value), None, "{}", value(1));
        }
        assert_eq!(holds("credit_card_amount", |n| format!("{n}")), None);
        assert_eq!(holds("browser_version", |n| format!("120.0.199.{n}")), None);
    }
}
