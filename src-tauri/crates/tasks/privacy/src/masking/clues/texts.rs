//! Addresses, names and other words that tell of a person.

use std::{
    collections::{BTreeSet, HashSet},
    net::IpAddr,
    sync::LazyLock,
};

use ipnet::IpNet;
use regex::Regex;

use super::{Name, at_least};

/// The share of values that is enough for what nothing else looks like.
pub const A_FEW: f64 = 0.002;

const FILE_ENDINGS: &str =
    "png jpg jpeg gif svg webp avif ico pdf js css json html txt csv service";

/// Common ones of many countries, without those that are ordinary words or well-known places.
const GIVEN_NAMES: &str = "aaron abdul adam adrian agnieszka ahmed aisha alan albert alberto alejandro alessandro alex alexander alexandra \
    ali alice alicia amanda amit amy ana anders andrea andreas andrew angela anil anita ann anna anne anthony antonio arthur ashley barbara \
    ben benjamin betty brandon brenda brian bruno camille carl carlos carmen carol caroline catherine charles chiara chloe chris christian \
    christina christine christopher claire claudia cynthia daniel daniela david deborah dennis diana diego dmitri donald donna dorothy \
    douglas edward elena elisabeth elizabeth emily emma eric erik eva fatima fernando francesca francesco francisco francois frank gabriel \
    gary george giovanni giulia giuseppe gregory hannah hans harry hassan heather helen henry hiroshi hugo ibrahim ingrid irina isabel \
    isabella ivan jack jacob jacques james jan jane janet jason javier jean jeffrey jennifer jeremy jerry jessica joao johan johann john \
    jonathan jorge jose joseph joshua juan julia julie justin karen karl katarzyna katherine kathleen keith kelly kenji kenneth kevin \
    kimberly klaus kyle larry lars laura lauren leon linda lisa louis luca lucas lucia luis lukas manuel marco margaret maria marie mario \
    mark marta martha martin mary matteo matthew megan mehmet melissa michael michel michelle miguel mohamed mohammed monica muhammad \
    mustafa nancy natalia nathan nicholas nicolas nicole noah olga oliver olivia omar pablo pamela paolo patricia patrick paul paula pedro \
    peter petra philip philippe pierre piotr priya rachel rafael rahul raj raymond rebecca ricardo richard robert roberto roger ronald \
    rosa ruth ryan sabine samantha samuel sandra sara sarah scott sean sebastian sergei sergio sharon simon sofia sophia sophie stefan \
    stephanie stephen steven sunil susan sven teresa thomas timothy tomasz tyler ursula victor vincent walter wei william wolfgang yuki yusuf";

const SPECIAL: &str = "christian christianity catholic protestant orthodox muslim islam jewish judaism hindu hinduism buddhist buddhism sikh \
    atheist agnostic katholisch evangelisch catholique musulman catolico catolica caucasian hispanic latino latina african_american \
    native_american pacific_islander heterosexual homosexual bisexual gay lesbian";
const ILLNESSES: &str = "diabetes asthma hypertension cancer depression epilepsy schizophrenia dementia arthritis hiv copd pneumonia \
    bipolar migraine obesity pregnant";
/// These are of a person only beside the others, or under a telling name.
const ALSO_SPECIAL: &str = "white black asian african straight anxiety";

type Pattern = LazyLock<Option<Regex>>;

fn found<'t>(pattern: &'static Pattern, text: &'t str) -> impl Iterator<Item = &'t str> {
    pattern.iter().flat_map(move |it| it.find_iter(text)).map(|it| it.as_str())
}

pub fn count_emails(values: &[&str]) -> usize {
    static EMAIL: Pattern =
        LazyLock::new(|| Regex::new(r"[\w.+-]+(?:@|%40)(?:[\w-]+\.)+[A-Za-z]{2,}").ok());
    let is_one = |it: &str| {
        let ending = it.rsplit('.').next().unwrap_or_default();
        !it.starts_with("git@")
            && FILE_ENDINGS.split(' ').all(|it| !it.eq_ignore_ascii_case(ending))
    };
    at_least(A_FEW, values, |it| {
        (it.contains('@') || it.contains("%40")) && found(&EMAIL, it).any(is_one)
    })
}

/// One machine's, as opposed to a network's.
fn ip_address(value: &str) -> Option<IpAddr> {
    let is_a_host =
        |it: &IpNet| it.addr() != it.network() || it.prefix_len() == it.max_prefix_len();
    let masked = || value.parse().ok().filter(is_a_host).map(|it| it.addr());
    value
        .parse()
        .ok()
        .or_else(masked)
        .filter(|it: &IpAddr| !it.is_unspecified() && !it.is_loopback())
}

/// Also as one number, which is how some tables keep it.
pub fn could_be_an_ip_address(value: &str) -> bool {
    ip_address(value.split(',').next().unwrap_or_default()).is_some()
        || value.parse::<u32>().is_ok_and(|it| it >= 1 << 24)
}

pub fn count_ip_addresses(values: &[&str]) -> usize {
    static ADDRESS: Pattern = LazyLock::new(|| {
        Regex::new(r"(?i-u)(?:version |[a-z]/|v)?(?:(?:[0-9]+\.){3,}[0-9]+|(?:[0-9a-f]{0,4}:){2,}[0-9a-f.]+)(?:/[0-9]+)?").ok()
    });
    // A version's parts are small, and few of an address's are.
    let is_unlike_a_version = |address: IpAddr| match address {
        IpAddr::V4(it) => {
            it.is_private()
                || (it.octets()[0] > 30 && it.octets()[0] < 224 && it.octets()[1..] != [0; 3])
        }
        IpAddr::V6(it) => it.segments()[0] >= 0x2000 || it.to_ipv4_mapped().is_some(),
    };
    let any = at_least(0.02, values, |it| found(&ADDRESS, it).any(|it| ip_address(it).is_some()));
    let sure = at_least(0.02, values, |it| {
        any > 0 && found(&ADDRESS, it).filter_map(ip_address).any(is_unlike_a_version)
    });
    if sure * 2 > any { any } else { 0 }
}

pub fn could_be_a_name(value: &str) -> bool {
    let is_a_file =
        value.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_lowercase));
    value.split_whitespace().count() <= 7
        && !is_a_file
        && !matches!(value, "true" | "false")
        && value.contains(char::is_alphabetic)
        && !value.contains(|c: char| c.is_numeric() || "_/@:=*&{}".contains(c))
}

pub fn has_a_given_name(value: &str) -> bool {
    static GIVEN: LazyLock<HashSet<&str>> =
        LazyLock::new(|| GIVEN_NAMES.split_whitespace().collect());
    could_be_a_name(value) && Name::of(value).0.split('_').any(|it| GIVEN.contains(it))
}

pub fn count_names(values: &[&str]) -> usize {
    let count = at_least(0.8, values, could_be_a_name);
    let distinct =
        Vec::from_iter(BTreeSet::from_iter(values.iter().copied().filter(|_| count > 0).take(200)));
    if at_least(0.25, &distinct, has_a_given_name) >= 4 {
        count
    } else {
        count_names_in_text(values)
    }
}

/// A given name and another capitalised word, after a word in lower case.
fn count_names_in_text(values: &[&str]) -> usize {
    static NAME: Pattern =
        LazyLock::new(|| Regex::new(r" ?\p{Ll}+:? \p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+").ok());
    let name_in = |text| {
        let mut given = found(&NAME, text).filter_map(|it| it.split_whitespace().nth(1));
        given.find(|it| has_a_given_name(it))
    };
    let names = Vec::from_iter(values.iter().filter_map(|it| name_in(it)));
    let is_often = names.len() * 20 >= values.len() && BTreeSet::from_iter(&names).len() >= 4;
    // Streets are named after people.
    if is_often && count_addresses(values) == 0 { names.len() } else { 0 }
}

pub fn could_be_an_address(value: &str) -> bool {
    value.contains(char::is_alphabetic)
        && !matches!(value, "true" | "false")
        && !value.contains('@')
}

pub fn has_a_house_number(value: &str) -> bool {
    could_be_an_address(value) && value.contains(' ') && value.contains(char::is_numeric)
}

pub fn count_addresses(values: &[&str]) -> usize {
    static STREET: Pattern = LazyLock::new(|| {
        let after = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|court|ct|way|place|close|terrace|crescent";
        let ending = "straße|strasse|str\\.|weg|gasse|allee|platz|straat|laan|gatan|vägen|vej|gade|veien|katu";
        let before = "rue|avenue|boulevard|chemin|calle|avenida|carrer|via|viale|piazza|rua|ul\\.";
        Regex::new(&format!(r"(?i)^[0-9]+[a-z]?,? (?:(?:\S+ ){{1,3}}(?:{after})(?:$|[ ,.])|(?:{before}) )|(?:{ending}) [0-9]|^(?:{before}) [^0-9]+[0-9]|(?:apt\.?|suite) [0-9]")).ok()
    });
    // As in "512 GB Flash Drive".
    let is_a_quantity = |it: &str| Name::of(it).has("gb tb mb mm cm inch rpm pack wheel speed usb");
    at_least(0.3, values, |it| {
        it.len() < 200
            && has_a_house_number(it)
            && !is_a_quantity(it)
            && found(&STREET, it).next().is_some()
    })
}

pub fn could_be_a_date(value: &str) -> bool {
    static DATE: Pattern = LazyLock::new(|| {
        Regex::new(r"^(?:[0-9]{1,4}[-./ 年][0-9A-Za-z]{1,9}[-./ 月][0-9]{1,4}|[A-Za-z]{3,9}\.? [0-9]{1,2},? [0-9]{4}|-?[0-9]{6,13}$)").ok()
    });
    found(&DATE, value).next().is_some()
}

/// Those that a text itself calls so.
pub fn count_dates_of_birth(values: &[&str]) -> usize {
    static SAID: Pattern = LazyLock::new(|| {
        Regex::new(r"(?i-u)\b(?:d\.?o\.?b|date of birth|birth ?date|born|geb|geboren)[.: ]+(?:on |am )?[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{1,4}").ok()
    });
    at_least(0.01, values, |it| found(&SAID, it).next().is_some())
}

fn is_of_a_special_category(value: &str) -> bool {
    let words = Name::of(value);
    [SPECIAL, ILLNESSES, ALSO_SPECIAL].iter().any(|it| words.has(it))
}

/// Or a code of ICD-10, which only a column's name can tell from a part number.
pub fn could_be_of_a_special_category(value: &str) -> bool {
    static CODE: Pattern =
        LazyLock::new(|| Regex::new(r"^[A-Z][0-9]{2}(?:\.?[0-9A-Z]{1,4})?$").ok());
    is_of_a_special_category(value) || found(&CODE, value).next().is_some()
}

fn tells_of_health(text: &str) -> bool {
    static SAID: Pattern = LazyLock::new(|| {
        Regex::new(r"(?i-u)\b(?:diagnos|suffer|treated|treatment|prescri|medicat|history of|patient|tested positive|has|have)").ok()
    });
    found(&SAID, text).next().is_some() && Name::of(text).has(ILLNESSES)
}

pub fn count_special_categories(values: &[&str]) -> usize {
    let labels = BTreeSet::from_iter(
        values
            .iter()
            .copied()
            .take(200)
            .filter(|it| it.len() <= 40 && it.contains(char::is_alphabetic)),
    );
    let is_telling = |it: &Name| it.has(SPECIAL) || it.has(ILLNESSES);
    let has_labels = labels.iter().map(|it| Name::of(it)).filter(is_telling).count() >= 2;
    let is_one = |it: &str| has_labels && labels.contains(it) && is_of_a_special_category(it);
    at_least(0.4, values, is_one).max(at_least(0.02, values, tells_of_health))
}
