//! What a team says in `countersign.toml` about its holidays and its own special days.

use countersign_base::{Code, Error, Result};
use countersign_baseline::{Calendar, Country, Event, Holidays};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use ts_rs::TS;

/// A sale, a shutdown or the like. Baselines learn nothing from these days.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct SpecialDays {
    /// What the team calls them.
    pub name: String,
    /// The first day, such as `2026-11-27`.
    #[schemars(with = "String")]
    #[serde(deserialize_with = "date")]
    pub from: Date,
    /// The last day. Otherwise the first is the only one.
    #[schemars(with = "Option<String>")]
    #[serde(default, deserialize_with = "optional_date")]
    pub to: Option<Date>,
    /// They come on the same dates each year.
    #[serde(default)]
    pub yearly: bool,
    /// `more` or `less`. Otherwise either is normal. With `less`, so is nothing at all, and no load is due.
    #[schemars(with = "Option<String>")]
    pub expect: Option<Expect>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    #[serde(alias = "More", alias = "MORE")]
    More,
    #[serde(alias = "Less", alias = "LESS")]
    Less,
}

/// TOML has dates of its own, and people quote them as often as not.
fn date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Date, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    text.trim().parse().map_err(|_| de::Error::custom("this is no date in the form 2026-11-27"))
}

fn optional_date<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    #[derive(Deserialize)]
    struct Given(#[serde(deserialize_with = "date")] Date);
    Ok(Option::<Given>::deserialize(deserializer)?.map(|it| it.0))
}

impl SpecialDays {
    fn event(&self) -> Result<Event> {
        let last = self.to.unwrap_or(self.from);
        let flaw = match last.duration_since(self.from).as_hours() / 24 {
            ..0 => "end before they begin",
            365.. => "last a year or more",
            _ => {
                let (may_rise, may_fall) =
                    (self.expect != Some(Expect::Less), self.expect != Some(Expect::More));
                return Ok(Event {
                    first: self.from,
                    last,
                    is_yearly: self.yearly,
                    may_rise,
                    may_fall,
                });
            }
        };
        Err(Error::new(
            Code::BadConfig,
            format!("The special days {} {flaw}.", self.name),
            "Correct `from` or `to`.",
        ))
    }
}

/// Without a `country`, that of the first of `zones` is assumed until a series shows another.
pub fn calendar<'z>(
    country: Option<&str>,
    days: &[SpecialDays],
    zones: impl IntoIterator<Item = &'z str>,
) -> Result<Calendar> {
    let holidays = match country.map(str::trim).filter(|code| !code.is_empty()) {
        None => Holidays::Inferred(zones.into_iter().find_map(Country::of_zone)),
        Some(code) if code.eq_ignore_ascii_case("none") => Holidays::Ignored,
        Some(code) => Holidays::Of(Country::named(code).ok_or_else(|| {
            let hint = "Use an ISO 3166 code such as US, GB or DE-BY, or `none`. `countersign calendar` lists them.";
            Error::new(Code::BadConfig, format!("No public holidays are known for {code}."), hint)
        })?),
    };
    Ok(Calendar { holidays, events: days.iter().map(SpecialDays::event).collect::<Result<_>>()? })
}
