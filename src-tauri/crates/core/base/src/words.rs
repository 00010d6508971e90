//! Numbers, times and lists as they read in a sentence.

use jiff::Timestamp;

/// `3118` becomes `3,118`.
pub fn grouped(number: i64) -> String {
    let digits = number.unsigned_abs().to_string();
    let mut text = String::from(if number < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 row`, `3,118 rows`.
pub fn count(number: impl TryInto<i64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(i64::MAX);
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A measured value, with as many decimals as its size deserves.
pub fn amount(value: f64) -> String {
    if value.abs() >= 1000.0 {
        return grouped(value.round() as i64);
    }
    let decimals = if value.abs() >= 1.0 { 2 } else { 4 };
    rounded(value, decimals)
}

/// `0.096` becomes `9.6%`.
pub fn percent(share: f64) -> String {
    rounded(share * 100.0, 1) + "%"
}

/// Without trailing zeros, and without a sign if it rounds to zero.
fn rounded(value: f64, decimals: usize) -> String {
    match format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".to_owned(),
        digits => digits.to_owned(),
    }
}

/// `2026-03-16 03:00 UTC`.
pub fn when(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// A length of time in its largest fitting unit: `41 minutes`, `3 days`.
pub fn duration(seconds: i64) -> String {
    match seconds {
        ..120 => count(seconds, "second"),
        120..7200 => count(seconds / 60, "minute"),
        7200..172_800 => count(seconds / 3600, "hour"),
        _ => count(seconds / 86_400, "day"),
    }
}

/// `a, b and c`. A long list ends with how many more there are.
pub fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 6;
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > SHOWN + 1 {
        let more = items.len() - SHOWN;
        items.truncate(SHOWN);
        items.push(format!("{} more", grouped(more as i64)));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// The text with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// The words of a name: `contactEmail2` gives `contact`, `email`.
pub fn of_name(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower) = (String::new(), false);
    for letter in name.chars() {
        if letter.is_uppercase() && follows_lower {
            spaced.push(' ');
        }
        follows_lower = letter.is_lowercase();
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_write_them() {
        assert_eq!(grouped(-1_234_567), "-1,234,567");
        assert_eq!(count(1, "row"), "1 row");
        assert_eq!(count(3118, "row"), "3,118 rows");
        assert_eq!([amount(100.0), amount(0.0), amount(0.12345)], ["100", "0", "0.1235"]);
        assert_eq!([percent(0.096), percent(0.25)], ["9.6%", "25%"]);
        assert_eq!(list(["a", "b", "c"]), "a, b and c");
        assert_eq!(when(Timestamp::UNIX_EPOCH), "1970-01-01 00:00 UTC");
    }

    #[test]
    fn zero_has_no_sign() {
        assert_eq!([amount(-0.0), amount(-0.00001), amount(-0.5)], ["0", "0", "-0.5"]);
        assert_eq!([percent(-0.0001), percent(-0.1)], ["0%", "-10%"]);
    }
}
