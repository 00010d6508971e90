//! What marks a column as sensitive: its tags, its name and the form of its values.

use countersign_base::words;
use countersign_graph::Asset;
use countersign_sql::Dialect;
use countersign_warehouses::TypeClass;

pub(super) struct Class {
    pub holds: &'static str,
    /// Words of a column's name, joined by `_`.
    names: &'static str,
    /// It keeps to what every warehouse's regular expressions share.
    pub pattern: Option<&'static str>,
    /// The share of values that must match.
    pub share: f64,
}

const fn named(holds: &'static str, names: &'static str) -> Class {
    Class { holds, names, pattern: None, share: 0.5 }
}

pub(super) const SECRETS: &str = "secrets";
pub(super) const TAGGED: &str = "data that is tagged as sensitive";

pub(super) static CLASSES: [Class; 12] = [
    // Also inside free text, where a few are enough.
    Class {
        pattern: Some("[A-Za-z0-9._+-]+@[A-Za-z0-9-]+[.][A-Za-z]{2,}"),
        share: 0.01,
        ..named("email addresses", "email e_mail emailaddress")
    },
    Class {
        pattern: Some(
            "^([+][1-9][0-9 ()-]{6,18}[0-9]|[(]?[0-9]{3}[)]?[ .-][0-9]{3}[ .-][0-9]{4})$",
        ),
        ..named("phone numbers", "phone telephone mobile_number msisdn")
    },
    Class {
        pattern: Some("^[0-9]{3}-[0-9]{2}-[0-9]{4}$"),
        ..named("identity numbers", "ssn social_security passport national_id tax_id")
    },
    Class {
        pattern: Some("^((4[0-9]{3}|5[1-5][0-9]{2}|6011)([ -]?[0-9]{4}){3}|3[47][0-9]{13})$"),
        ..named("card numbers", "card_number credit_card cardnumber cvv")
    },
    Class {
        pattern: Some("^[A-Z]{2}[0-9]{2}( ?[A-Z0-9]){4}( ?[0-9]){7}( ?[A-Z0-9]){0,19}$"),
        ..named("bank accounts", "iban bank_account")
    },
    Class {
        pattern: Some("^([0-9]{1,3}[.]){3}[0-9]{1,3}$"),
        ..named("IP addresses", "ip_address ip_addr client_ip remote_addr")
    },
    named(
        "people's names",
        "first_name last_name full_name given_name family_name surname firstname lastname",
    ),
    named("home addresses", "street home_address billing_address shipping_address address_line"),
    named("dates of birth", "dob birth_date birthdate date_of_birth birthday"),
    named(
        "origin, faith or health",
        "race ethnicity religion birthplace sexual_orientation disability",
    ),
    named("pay", "salary wage"),
    named(SECRETS, "password api_key access_token secret_key"),
];

const TAGS: &str = "pii phi pci sensitive confidential restricted personal gdpr";
/// With one of these, the column is about the thing, and does not hold it.
const ABOUT: &str = "is has count total flag type status verified sent opened opt consent domain hash hashed masked";

impl Class {
    pub fn of_name(column: &str, class: Option<TypeClass>) -> Option<&'static Self> {
        let words = words::of_name(column);
        let joined = format!("_{}_", words.join("_"));
        let is_about = words.iter().any(|word| ABOUT.split(' ').any(|it| it == word))
            || words.last().is_some_and(|last| last == "at")
            || class == Some(TypeClass::Boolean);
        let fits = |name: &str| {
            joined.contains(&format!("_{name}_"))
                && (name.ends_with("_id") || !joined.ends_with("_id_"))
        };
        CLASSES.iter().find(|class| !is_about && class.names.split(' ').any(fits))
    }
}

pub(super) fn sensitive_tag<'a>(asset: &'a Asset, column: &str) -> Option<&'a String> {
    let is_sensitive = |tag: &&String| {
        let words = words::of_name(tag);
        words.iter().any(|word| TAGS.split(' ').any(|it| it == word))
            && !words.iter().any(|word| ["no", "non", "not"].contains(&word.as_str()))
    };
    asset.column(column)?.tags.iter().find(is_sensitive)
}

/// Whether a column is sensitive by its tags or its name, without a look at the warehouse.
pub fn is_marked(asset: Option<&Asset>, column: &str) -> bool {
    asset.is_some_and(|asset| sensitive_tag(asset, column).is_some())
        || Class::of_name(column, None).is_some()
}

pub(crate) fn marked_columns(asset: &Asset) -> impl Iterator<Item = &String> {
    asset.columns.iter().map(|column| &column.name).filter(|name| is_marked(Some(asset), name))
}

/// The condition that some part of a text matches.
pub(super) fn matching(dialect: Dialect, text: &str, pattern: &str) -> String {
    let literal = dialect.literal(pattern);
    match dialect {
        Dialect::DuckDb => format!("regexp_matches({text}, {literal})"),
        Dialect::BigQuery => format!("regexp_contains({text}, {literal})"),
        Dialect::Trino => format!("regexp_like({text}, {literal})"),
        // It matches only the whole text.
        Dialect::Snowflake => {
            format!("regexp_like({text}, {}, 's')", dialect.literal(&format!(".*({pattern}).*")))
        }
        _ => format!("{text} ~ {literal}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_by_its_words_however_they_are_joined() {
        let holds = |name| Class::of_name(name, None).map(|class| class.holds);
        for name in ["email", "CONTACT_EMAIL", "contactEmail2", "E-Mail Address"] {
            assert_eq!(holds(name), Some("email addresses"), "{name}");
        }
        assert_eq!(holds("tax_id"), Some("identity numbers"));
        for name in ["email_id", "has_email", "email_sent_at", "microphone", "product_name"] {
            assert_eq!(holds(name), None, "{name}");
        }
    }
}
