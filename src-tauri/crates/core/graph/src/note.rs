//! What people record on an asset because no file says it.

use countersign_base::{Code, Error, Result, words};
use jiff::{Span, Timestamp, Zoned, civil::Time, tz::TimeZone};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::AssetId;

const MAX_TEXT_CHARS: usize = 10_000;
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Note {
    pub id: String,
    pub asset: AssetId,
    pub author: String,
    pub at: Timestamp,
    pub body: NoteBody,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum NoteBody {
    Text {
        text: String,
    },
    Owner {
        name: String,
    },
    /// A dashboard or app that reads the asset. It joins the graph as an asset of its own.
    Link {
        name: String,
        url: String,
    },
    /// The asset reads `parent`. `mends` is the message of the unresolved link that this settles.
    Reads {
        parent: AssetId,
        mends: Option<String>,
    },
    /// Each refresh reloads only this many days.
    RefreshWindow {
        days: u32,
    },
    /// When refreshes start. `weekdays` counts from Monday as 1, and is empty for every day.
    Schedule {
        times: Vec<Time>,
        weekdays: Vec<i8>,
        timezone: String,
    },
    /// When the dashboard is mailed out, in the same terms.
    Mailing {
        times: Vec<Time>,
        weekdays: Vec<i8>,
        timezone: String,
    },
    CacheTimeout {
        seconds: u32,
    },
    /// The dashboard is shown inside another site or product.
    Embedded,
    /// A scan took the column for `holds`, and a person says that it was wrong.
    NotSensitive {
        column: String,
        holds: String,
        reason: String,
    },
}

impl NoteBody {
    pub fn validate(&self) -> Result<()> {
        let refuse = |message: &str, hint: &str| Err(Error::new(Code::BadInput, message, hint));
        match self {
            Self::Text { text }
            | Self::Owner { name: text }
            | Self::Link { name: text, .. }
            | Self::NotSensitive { reason: text, .. }
                if text.trim().is_empty() || text.chars().count() > MAX_TEXT_CHARS =>
            {
                refuse("The note is empty or too long.", "Write between 1 and 10,000 characters.")
            }
            Self::Link { url, .. } if !is_web_address(url) => refuse(
                "The link is not a plain web address.",
                "Start it with https:// or http://, and leave out any user name or password.",
            ),
            Self::RefreshWindow { days } if !(1..=36_500).contains(days) => {
                refuse("The refresh window is out of range.", "Give between 1 and 36,500 days.")
            }
            Self::Schedule { times, .. } | Self::Mailing { times, .. } if times.is_empty() => {
                refuse("The schedule has no time of day.", "Give at least one, such as 06:00.")
            }
            Self::Schedule { weekdays, .. } | Self::Mailing { weekdays, .. }
                if weekdays.iter().any(|d| !(1..=7).contains(d)) =>
            {
                refuse("The schedule has an unknown weekday.", "Count from Monday as 1 to 7.")
            }
            Self::Schedule { timezone, .. } | Self::Mailing { timezone, .. }
                if TimeZone::get(timezone).is_err() =>
            {
                refuse(
                    &format!("There is no time zone called {timezone}."),
                    "Use an IANA name, such as Europe/Oslo or UTC.",
                )
            }
            _ => Ok(()),
        }
    }

    /// The next time of a schedule or a mailing, in its own zone.
    pub fn next_after(&self, now: Timestamp) -> Option<Zoned> {
        let (Self::Schedule { times, weekdays, timezone }
        | Self::Mailing { times, weekdays, timezone }) = self
        else {
            return None;
        };
        let zone = TimeZone::get(timezone).ok()?;
        let week = zone.to_datetime(now).date().series(Span::new().days(1)).take(8);
        week.filter(|day| {
            weekdays.is_empty() || weekdays.contains(&day.weekday().to_monday_one_offset())
        })
        .flat_map(|day| times.iter().map(move |time| day.to_datetime(*time)))
        .filter_map(|local| local.to_zoned(zone.clone()).ok())
        .filter(|time| time.timestamp() > now)
        .min()
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Text { text } => text.clone(),
            Self::Owner { name } => format!("Owned by {name}"),
            Self::Link { name, url } => format!("Read by {name} ({url})"),
            Self::Reads { parent, .. } => format!("Reads {parent}"),
            Self::RefreshWindow { days } => {
                format!("Each refresh reloads the last {}", words::count(*days, "day"))
            }
            Self::Schedule { times, weekdays, timezone }
            | Self::Mailing { times, weekdays, timezone } => {
                let times = words::list(times.iter().map(|t| t.strftime("%H:%M").to_string()));
                let named = (1..).zip(WEEKDAYS).filter(|(number, _)| weekdays.contains(number));
                let days = match weekdays.is_empty() {
                    true => "every day".to_owned(),
                    false => format!("on {}", words::list(named.map(|(_, name)| name))),
                };
                let what = if matches!(self, Self::Mailing { .. }) {
                    "Is mailed out"
                } else {
                    "Refreshes"
                };
                format!("{what} {days} at {times} {timezone}")
            }
            Self::CacheTimeout { seconds } => {
                format!("Cached for {}", words::duration(i64::from(*seconds)))
            }
            Self::NotSensitive { column, holds, reason } => {
                format!("{column} holds no {holds}: {reason}")
            }
            Self::Embedded => "Embedded in another site or product".to_owned(),
        }
    }
}

fn is_web_address(url: &str) -> bool {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"));
    let host = rest.and_then(|rest| rest.split(['/', '?', '#']).next()).unwrap_or_default();
    !host.is_empty() && !host.contains('@') && !url.contains(char::is_whitespace)
}
