//! Slack, through an incoming webhook or a bot's token.

use async_trait::async_trait;
use countersign_base::{Code, Error, Job, Result};
use countersign_connection::{
    Connector, Kind, Role, Settings,
    http::{Http, Login, Request},
    kind::{CA_FILE, DOMAINS, MIN_SEVERITY, OWNERS, TIMEOUT, optional, usually},
};
use serde_json::{Value, json};

use super::{Channel, Message, Unreached, ensure_no_web_page};

pub const KIND: Kind = Kind {
    name: "slack",
    label: "Slack",
    role: Role::Messages,
    fields: &[
        optional("channel", "Channel", "For a bot token. Empty for a webhook"),
        usually("url", "API URL", "https://slack.com/api"),
        DOMAINS,
        OWNERS,
        MIN_SEVERITY,
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("Webhook URL or bot token"),
    privileges: "An incoming webhook, or a bot with chat:write that is in the channel.",
};

pub(crate) const CONNECTOR: Connector<dyn Channel> = Connector {
    kind: &KIND,
    open: |settings, job| Box::pin(async move { Ok(Box::new(Slack::new(settings, job)?) as _) }),
};

pub(super) struct Slack {
    http: Http,
    /// `None` for a webhook, which has its own.
    channel: Option<String>,
}

impl Slack {
    pub fn new(settings: &Settings, job: &Job) -> Result<Self> {
        let channel = settings.get("channel").map(str::to_owned);
        let http = match channel {
            Some(_) => Http::new(
                settings,
                settings.url("url")?,
                Login::bearer(settings.require_secret()?),
                job,
            )?,
            None => Http::to_secret_url(settings, job)?,
        };
        Ok(Self { http, channel })
    }
}

#[async_trait]
impl Channel for Slack {
    /// A bot writes to each person. A webhook cannot, and mentions them in its channel.
    async fn send(&self, message: &Message) -> Result<Unreached> {
        let members = Vec::from_iter(message.people.iter().filter_map(|it| it.slack.as_deref()));
        let Some(channel) = &self.channel else {
            if !message.is_personal || !members.is_empty() {
                ensure_no_web_page(
                    &self.http.send(Request::post([], &payload(message, &members))).await?,
                )?;
            }
            return Ok(Vec::new());
        };
        if !message.is_personal {
            self.post(channel, message).await?;
        }
        let mut unreached = Vec::new();
        for member in members {
            match self.post(member, message).await {
                Err(error) if message.is_personal && error.code != Code::ServiceFailed => {
                    return Err(error);
                }
                outcome => unreached.extend(outcome.err().map(|_| member.to_owned())),
            }
        }
        Ok(unreached)
    }
}

impl Slack {
    async fn post(&self, channel: &str, message: &Message) -> Result<()> {
        let mut body = payload(message, &[]);
        body["channel"] = json!(channel);
        let reply = self.http.send(Request::post(["chat.postMessage"], &body)).await?;
        let answer: Value = reply.json()?;
        // A failure is a 200 too.
        let said = match answer["error"].as_str() {
            _ if answer["ok"] == true => return Ok(()),
            said => reply.quote(said.unwrap_or("no reason")),
        };
        let is_login =
            ["auth", "token", "scope", "inactive"].iter().any(|word| said.contains(word));
        Err(Error::new(
            if is_login { Code::LoginRefused } else { Code::ServiceFailed },
            format!("Slack refused the message: {said}."),
            "Check the token and the channel, and invite the bot into it.",
        ))
    }
}

fn payload(message: &Message, mentions: &[&str]) -> Value {
    let plain = |text: String| json!({ "type": "plain_text", "text": text, "emoji": false });
    let section = |text: Value| json!({ "type": "section", "text": text });
    let mut blocks = vec![json!({ "type": "header", "text": plain(message.short_title()) })];
    blocks.extend(
        message.short_facts().map(|(label, text)| section(plain(format!("{label}: {text}")))),
    );
    blocks.extend(message.link.iter().map(|link| {
        let text = format!("<{}|Open it in Countersign>", escaped(link));
        section(json!({ "type": "mrkdwn", "text": text, "verbatim": true }))
    }));
    if !mentions.is_empty() {
        let text =
            Vec::from_iter(mentions.iter().map(|id| format!("<@{}>", escaped(id)))).join(" ");
        blocks.push(section(json!({ "type": "mrkdwn", "text": text, "verbatim": true })));
    }
    json!({
        "text": escaped(&message.short_title()),
        "mrkdwn": false,
        "unfurl_links": false,
        "blocks": blocks,
    })
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
