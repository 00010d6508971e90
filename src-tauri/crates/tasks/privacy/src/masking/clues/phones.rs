//! Phone numbers, by libphonenumber's numbering plans.
//!
//! Almost any digits are a number somewhere. So a column's must be valid in one and the same
//! country, and be written as that country writes them, or else each have a prefix and groups.

use std::{collections::HashMap, net::Ipv4Addr, sync::LazyLock};

use phonenumber::{Metadata, metadata::DATABASE};
use regex::{Regex, RegexSet, RegexSetBuilder};

use super::at_least;

/// For each country, in one order: its valid numbers, and the ways in which it groups their digits.
static PLANS: LazyLock<Option<[RegexSet; 2]>> = LazyLock::new(|| {
    let countries =
        Vec::from_iter(DATABASE.iter().filter(|it| it.descriptors().mobile().is_some()));
    let set = |pattern: fn(&Metadata) -> String| {
        RegexSetBuilder::new(countries.iter().map(|it| pattern(it)))
            .unicode(false)
            .ignore_whitespace(true)
            .size_limit(64 << 20)
            .build()
            .ok()
    };
    Some([set(valid_numbers)?, set(groupings)?])
});

/// International, or North American in its usual form. Test data is seldom valid, and counts all the same.
static EVIDENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(?:\+[1-9]|(?:(?:00)?1[ .-])?\(?[0-9]{3}(?:\) ?|[ .-])[0-9]{3}[ .-][0-9]{4}$)")
        .ok()
});

/// Dates, decimals and social security numbers.
static OTHER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(?:[0-9]{4}[-./][0-9]{2}[-./][0-9]{2}|[0-9]{1,2}[-./][0-9]{1,2}[-./][0-9]{4}|[0-9]{3}-[0-9]{2}-[0-9]{4})(?: |$)|^[+-]?[0-9]*\.[0-9]+$").ok()
});

static IN_TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"[ :"']([+(]?[0-9][0-9 ().-]{7,18}[0-9])(?:$|[ ,;!?"')]|\.(?: |$))"#).ok()
});

fn valid_numbers(country: &Metadata) -> String {
    let kinds = [country.descriptors().fixed_line(), country.descriptors().mobile()];
    let numbers =
        Vec::from_iter(kinds.into_iter().flatten().map(|it| it.national_number().as_str()));
    format!(
        r"^(?:\+{}0?|(?:{})?)(?:{})$",
        country.country_code(),
        country.national_prefix().unwrap_or_default(),
        numbers.join("|")
    )
}

fn groupings(country: &Metadata) -> String {
    let forms = Vec::from_iter(
        country.formats().iter().map(|it| it.pattern().as_str().replace(")(", ")-(")),
    );
    format!("^(?:{}-?)?(?:{})$", country.national_prefix().unwrap_or("0"), forms.join("|"))
}

fn matches(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|it| it.is_match(text))
}

fn without_extension(value: &str) -> &str {
    value.split(['x', 'e']).next().unwrap_or_default().trim()
}

pub fn could_be_one(value: &str) -> bool {
    let number = without_extension(value);
    // A spreadsheet makes a float of it.
    let number = number.strip_suffix(".0").unwrap_or(number);
    number.chars().all(|c| c.is_ascii_digit() || " +()./-".contains(c))
        && (7..=17).contains(&number.chars().filter(char::is_ascii_digit).count())
        && !matches(&OTHER, number)
        && number.parse::<Ipv4Addr>().is_err()
}

/// The countries in which it is a valid number, and written as one.
fn countries(number: &str) -> Vec<usize> {
    let groups = Vec::from_iter(
        number.split(|c: char| !c.is_ascii_digit() && c != '+').filter(|it| !it.is_empty()),
    );
    let (compact, is_grouped) = (groups.concat(), groups.len() > 1);
    let compact = compact.strip_prefix("00").map_or(compact.clone(), |rest| format!("+{rest}"));
    let has_a_prefix = compact.starts_with(['+', '0']);
    let Some([valid, grouped]) =
        (could_be_one(number) && (has_a_prefix || is_grouped)).then(|| PLANS.as_ref()).flatten()
    else {
        return Vec::new();
    };
    let written = grouped.matches(&groups.join("-"));
    valid.matches(&compact).into_iter().filter(|it| has_a_prefix || written.matched(*it)).collect()
}

pub fn count(values: &[&str]) -> usize {
    let evident =
        at_least(0.5, values, |it| could_be_one(it) && matches(&EVIDENT, without_extension(it)));
    let in_text = || {
        at_least(0.01, values, |text| {
            let is_one = |it: &str| {
                it.contains([' ', '-', '.', '+']) && it.starts_with(['+', '0', '('])
                    || matches(&EVIDENT, it)
            };
            let mut found = IN_TEXT
                .iter()
                .filter(|_| !could_be_one(text))
                .flat_map(|it| it.captures_iter(text));
            found.any(|it| is_one(&it[1]) && !countries(&it[1]).is_empty())
        })
    };
    match (evident, at_least(0.5, values, could_be_one)) {
        (1.., _) => evident,
        (_, possible @ 1..) if is_national(values) => possible,
        _ => in_text(),
    }
}

fn is_national(values: &[&str]) -> bool {
    let (numbers, mut votes) = (
        Vec::from_iter(values.iter().filter(|it| could_be_one(it)).take(100)),
        HashMap::<_, usize>::new(),
    );
    numbers
        .iter()
        .flat_map(|it| countries(without_extension(it)))
        .for_each(|country| *votes.entry(country).or_default() += 1);
    // Of several countries, each must be grouped, and begin as no plain figure does.
    let is_marked = |it: &&&&str| {
        it.starts_with(['0', '(', '+'])
            && it.contains([' ', '-'])
            && !countries(without_extension(it)).is_empty()
    };
    votes.values().any(|votes| votes * 10 >= numbers.len() * 8)
        || numbers.iter().filter(is_marked).count() * 10 >= numbers.len() * 7
}
