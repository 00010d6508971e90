//! Numbers with a checksum. One in ten of any numbers passes one, so most of a column's must.

use std::{collections::BTreeSet, sync::LazyLock};

use iban::Iban;
use regex::Regex;
use stdnum::{Validator, util::checksum::luhn_checksum_validate};

use super::{at_least, share, texts::A_FEW};

/// The schemes whose checksum can tell them from other numbers.
const SCHEMES: &str = "ar/cuit at/vnr au/tfn be/nn bg/egn br/cpf ca/sin ch/ssn cl/run cn/ric de/idnr de/svnr ec/ci ee/ik es/dni es/nie \
    fi/hetu fr/nir gb/nino gr/amka hk/hkid hr/oib ie/pps il/idnr in/aadhaar is/kennitala it/codicefiscale kr/rrn lt/asmens mx/curp \
    nl/bsn no/fodselsnummer pl/pesel pt/nif ro/cnp rs/jmbg se/personnummer th/idnr tr/tckimlik ua/rntrc za/idnr";

/// Those whose form stands out in free text too.
const FORMS: [(&str, &str); 11] = [
    ("us/ssn", r"\d{3}-\d\d-\d{4}"),
    ("br/cpf", r"\d{3}\.\d{3}\.\d{3}-\d\d"),
    ("ch/ssn", r"756\.\d{4}\.\d{4}\.\d\d"),
    ("cn/ric", r"\d{17}[\dX]"),
    ("es/dni", r"\d{8}-?[A-Z]"),
    ("es/nie", r"[XYZ]\d{7}[A-Z]"),
    ("fi/hetu", r"\d{6}[-A]\d{3}[\dA-Y]"),
    ("gb/nino", r"[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"),
    ("it/codicefiscale", r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"),
    ("mx/curp", r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d"),
    ("se/personnummer", r"(?:19|20)?\d{6}-\d{4}"),
];

/// The first digits and the lengths of the card networks' numbers.
const NETWORKS: &str =
    r"^(?:4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12})$";

/// A form that stands by itself in a text.
struct Form(Option<Regex>);

impl Form {
    fn new(pattern: &str) -> Self {
        let pattern = pattern.replace(r"\d", "[0-9]");
        Self(Regex::new(&format!("(?:^|[^0-9A-Za-z_.-])({pattern})(?:$|[^0-9A-Za-z_-])")).ok())
    }

    fn within<'t>(&self, text: &'t str) -> impl Iterator<Item = &'t str> {
        self.0
            .iter()
            .flat_map(move |it| it.captures_iter(text))
            .filter_map(|it| Some(it.get(1)?.as_str()))
    }

    /// `check` gives `None` for a match that is not even a candidate.
    fn count(&self, values: &[&str], check: impl Fn(&str) -> Option<bool>) -> usize {
        let candidates =
            values.iter().filter(|it| self.within(it).any(|it| check(it).is_some())).count();
        let valid = at_least(A_FEW, values, |it| self.within(it).any(|it| check(it) == Some(true)));
        if valid * 10 >= candidates * 7 { valid } else { 0 }
    }
}

fn digits(value: &str) -> String {
    value.chars().filter(char::is_ascii_digit).collect()
}

/// A short text with at least so many digits.
pub fn is_a_code(value: &str, least: usize) -> bool {
    value.len() <= 42 && digits(value).len() >= least
}

/// A security code and a number's last digits count too.
pub fn could_be_of_a_card(value: &str) -> bool {
    is_a_code(value, 3)
        && !value.contains('.')
        && !value.contains(|c: char| c.is_alphabetic() && !"xX".contains(c))
}

fn check_card(text: &str) -> Option<bool> {
    static ISSUED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NETWORKS).ok());
    let digits = digits(text);
    ISSUED.as_ref()?.is_match(&digits).then(|| luhn_checksum_validate(&digits, "0123456789"))
}

pub fn is_a_card(value: &str) -> bool {
    check_card(value) == Some(true)
}

pub fn count_cards(values: &[&str]) -> usize {
    // Each way of writing is judged apart, so that order numbers in another do not drown it.
    static FORMS: LazyLock<[Form; 2]> = LazyLock::new(|| {
        [r"(?:\d{4}[ -]){3}\d{4}|\d{4}[ -]\d{6}[ -]\d{4,5}", r"\d{13,19}"].map(Form::new)
    });
    let count = |form: &Form| {
        let checks = values.iter().flat_map(|it| form.within(it)).collect::<BTreeSet<_>>();
        let checks = Vec::from_iter(checks.into_iter().filter_map(check_card));
        // Five standard deviations more than would pass by chance.
        let (all, valid) = (checks.len() as f64, checks.iter().filter(|it| **it).count() as f64);
        match valid >= 0.1 * all + 1.5 * all.sqrt() && valid >= 0.15 * all {
            true => at_least(A_FEW, values, |it| form.within(it).any(is_a_card)),
            false => form.count(values, check_card),
        }
    };
    FORMS.iter().map(count).sum::<usize>().min(values.len())
}

pub fn count_ibans(values: &[&str]) -> usize {
    static IBAN: LazyLock<Form> =
        LazyLock::new(|| Form::new(r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?"));
    IBAN.count(values, |it| Some(it.replace(' ', "").parse::<Iban>().is_ok()))
}

type Scheme = &'static dyn Validator;

pub fn count_identities(values: &[&str]) -> usize {
    static IN_TEXT: LazyLock<Vec<(Scheme, Form)>> = LazyLock::new(|| {
        FORMS
            .iter()
            .filter_map(|(key, form)| Some((stdnum::find(key)? as Scheme, Form::new(form))))
            .collect()
    });
    let in_text = IN_TEXT
        .iter()
        .map(|(scheme, form)| form.count(values, |it| Some(scheme.validate(it).is_ok())));
    in_text.max().filter(|it| *it > 0).unwrap_or_else(|| count_whole_identities(values))
}

fn count_whole_identities(values: &[&str]) -> usize {
    let is_one = |value: &str| value.len() >= 8 && is_a_code(value, 6);
    let count = at_least(0.8, values, is_one);
    let distinct = Vec::from_iter(BTreeSet::from_iter(
        values.iter().copied().filter(|it| count > 0 && is_one(it)).take(100),
    ));
    let schemes = Vec::from_iter(SCHEMES.split_whitespace().filter_map(stdnum::find));
    let is_of_one_country = distinct.len() >= 5
        && schemes.iter().any(|scheme| share(&distinct, |it| scheme.validate(it).is_ok()) >= 0.8);
    let is_of_several = || {
        distinct.len() >= 20
            && share(&distinct, |it| schemes.iter().any(|scheme| scheme.validate(it).is_ok()))
                >= 0.9
    };
    if is_of_one_country || is_of_several() { count } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_scheme_and_form_is_known() {
        let keys = SCHEMES.split_whitespace().chain(FORMS.map(|it| it.0));
        assert_eq!(Vec::from_iter(keys.filter(|it| stdnum::find(it).is_none())), [""; 0]);
        assert!(FORMS.iter().all(|it| Form::new(it.1).0.is_some()));
    }
}
