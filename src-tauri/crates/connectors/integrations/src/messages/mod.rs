//! Alerts, approval requests, escalations and receipts, by chat and mail.
//!
//! A message's facts quote users' files. Each channel sends them in a form that has no markup.

mod email;
mod slack;
mod teams;

use async_trait::async_trait;
use countersign_base::{Job, Result, scrub::Scrubber};
use countersign_connection::{Connector, Health, Settings};

/// With six facts, a message stays well inside every channel's limits.
const MAX_FACT_CHARS: usize = 500;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    /// The same each time that this message is tried. It has only letters, digits and dashes.
    pub id: String,
    pub title: String,
    /// Each with its label, which is our own text.
    pub facts: Vec<(&'static str, String)>,
    /// A `countersign://` link of our own making.
    pub link: Option<String>,
    /// People who must hear of it. Mail also goes to those that are addresses.
    pub contacts: Vec<String>,
}

#[async_trait]
pub trait Channel: Send + Sync {
    async fn send(&self, message: &Message) -> Result<()>;

    /// No channel can be tested without saying something in it.
    async fn test(&self) -> Result<Health> {
        let message = Message {
            id: format!("test-{}", jiff::Timestamp::now().as_millisecond()),
            title: "A test from Countersign".to_owned(),
            facts: vec![("What to do", "Nothing. The connection works.".to_owned())],
            link: None,
            contacts: Vec::new(),
        };
        self.send(&message).await.map(|()| Health::good("It accepted a test message."))
    }
}

/// A new one is a module, and a line here.
pub(crate) static ALL: &[Connector<dyn Channel>] =
    &[slack::CONNECTOR, teams::CONNECTOR, email::CONNECTOR];

pub async fn connect(settings: &Settings, job: &Job) -> Result<Box<dyn Channel>> {
    Connector::open(ALL, settings, job).await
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
