//! Alerts, approval requests, escalations and receipts, by chat and mail.
//!
//! A message's facts quote users' files. Each channel sends them in a form that has no markup.

mod email;
mod slack;
mod teams;

use async_trait::async_trait;
use countersign_base::{Code, Error, Job, Result, scrub::Scrubber, words};
use countersign_connection::{Connector, Health, Settings, http::Reply};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// With eight facts, a message stays well inside every channel's limits.
const MAX_FACT_CHARS: usize = 500;

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Message {
    /// The same each time that this message is tried. It has only letters, digits and dashes.
    pub id: String,
    pub title: String,
    /// Each with its label, which is our own text.
    pub facts: Vec<(&'static str, String)>,
    /// A `countersign://` link of our own making.
    pub link: Option<String>,
    /// Those who must hear of it in person.
    pub people: Vec<Contact>,
    /// It goes to `people` alone, and not to the channel's own readers.
    pub is_personal: bool,
}

/// Where a person gets their messages.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields = nullable)]
pub struct Contact {
    /// A member's name, or an owner's as the dbt or BI files give it.
    pub name: String,
    /// Teams knows people by it too.
    pub email: Option<String>,
    /// A member ID, such as U024BE7LH.
    pub slack: Option<String>,
}

impl Contact {
    /// Both addresses go into markup, so each must be exactly what it claims to be.
    pub fn validate(&self) -> Result<()> {
        let is_mail = |text: &String| {
            text.parse::<lettre::Address>().is_ok()
                && !text.contains(['<', '>', '"', '&', '*', '[', '`'])
        };
        let is_id = |text: &String| {
            text.starts_with(['U', 'W'])
                && text.len() > 2
                && text.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
        };
        let (message, hint) = match self {
            Self { name, .. } if name.trim().is_empty() => {
                ("The contact has no name.", "Give a member's or an owner's name.")
            }
            Self { email: Some(email), .. } if !is_mail(email) => {
                ("That is no email address.", "Write one such as finance@example.com.")
            }
            Self { slack: Some(id), .. } if !is_id(id) => (
                "That is no Slack member ID.",
                "In the person's Slack profile, choose Copy member ID.",
            ),
            _ => return Ok(()),
        };
        Err(Error::new(Code::BadInput, message, hint))
    }
}

/// The addresses that refused a message which others took.
pub type Unreached = Vec<String>;

#[async_trait]
pub trait Channel: Send + Sync {
    async fn send(&self, message: &Message) -> Result<Unreached>;

    /// No channel can be tested without saying something in it.
    async fn test(&self) -> Result<Health> {
        let message = Message {
            id: format!("test-{}", jiff::Timestamp::now().as_millisecond()),
            title: "A test from Countersign".to_owned(),
            facts: vec![("What to do", "Nothing. The connection works.".to_owned())],
            ..Message::default()
        };
        Ok(health_of(&self.send(&message).await?, "It accepted a test message."))
    }
}

pub fn health_of(unreached: &Unreached, otherwise: &str) -> Health {
    match unreached.is_empty() {
        true => Health::good(otherwise),
        false => Health::bad(format!("It could not reach {}.", words::list(unreached))),
    }
}

/// A new one is a module, and a line here.
pub(crate) static ALL: &[Connector<dyn Channel>] =
    &[slack::CONNECTOR, teams::CONNECTOR, email::CONNECTOR];

pub async fn connect(settings: &Settings, job: &Job) -> Result<Box<dyn Channel>> {
    Connector::open(ALL, settings, job).await
}

/// A login page or a proxy answers 200 too, and passes nothing on.
fn ensure_no_web_page(reply: &Reply) -> Result<()> {
    match reply.bytes()?.trim_ascii_start().starts_with(b"<") {
        true => Err(Error::new(
            Code::ServiceFailed,
            "The address answered with a web page, so it is no webhook.",
            "Copy the webhook's URL again, and replace the secret.",
        )),
        false => Ok(()),
    }
}

/// On one line, so that no text can pose as another fact.
fn clipped(text: &str, limit: usize) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(limit - 1) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

impl Message {
    #[must_use]
    pub fn scrubbed_by(mut self, scrubber: &Scrubber) -> Self {
        let facts = self.facts.iter_mut().map(|(_, text)| text);
        facts.chain([&mut self.title]).for_each(|text| scrubber.in_place(text));
        self
    }

    fn short_title(&self) -> String {
        clipped(&self.title, 150)
    }

    fn short_facts(&self) -> impl Iterator<Item = (&'static str, String)> {
        let said = self.facts.iter().filter(|(_, text)| !text.trim().is_empty());
        said.map(|(label, text)| (*label, clipped(text, MAX_FACT_CHARS)))
    }
}
