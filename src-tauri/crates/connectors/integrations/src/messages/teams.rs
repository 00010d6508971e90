//! Teams, through a Workflows webhook.

use async_trait::async_trait;
use countersign_base::{Job, Result};
use countersign_connection::{
    Connector, Kind, Role, Settings,
    http::{Http, Request},
    kind::{CA_FILE, DOMAINS, MIN_SEVERITY, OWNERS, TIMEOUT},
};
use serde_json::{Value, json};

use super::{Channel, Message, Unreached, ensure_no_web_page};

pub const KIND: Kind = Kind {
    name: "teams",
    label: "Teams",
    role: Role::Messages,
    fields: &[DOMAINS, OWNERS, MIN_SEVERITY, CA_FILE, TIMEOUT],
    secret: Some("Webhook URL"),
    privileges: "A Workflows webhook that anyone may trigger.",
};

pub(crate) const CONNECTOR: Connector<dyn Channel> = Connector {
    kind: &KIND,
    open: |settings, job| Box::pin(async move { Ok(Box::new(Teams::new(settings, job)?) as _) }),
};

pub(super) struct Teams(Http);

impl Teams {
    pub fn new(settings: &Settings, job: &Job) -> Result<Self> {
        Http::to_secret_url(settings, job).map(Self)
    }
}

#[async_trait]
impl Channel for Teams {
    async fn send(&self, message: &Message) -> Result<Unreached> {
        let people = Vec::from_iter(message.people.iter().filter_map(|it| it.email.as_deref()));
        if message.is_personal && people.is_empty() {
            return Ok(Vec::new());
        }
        // A TextBlock is Markdown, with no way to escape it. A TextRun is literal.
        let run = |text: String, weight: &str| json!({ "type": "TextRun", "text": text, "weight": weight });
        let line = |runs: Vec<Value>| json!({ "type": "RichTextBlock", "inlines": runs });
        let fact =
            |(label, text)| line(vec![run(format!("{label}: "), "bolder"), run(text, "default")]);
        let mut body = vec![line(vec![run(message.short_title(), "bolder")])];
        // As text, since a button in Teams opens only web addresses.
        let link = message.link.iter().map(|link| ("Link", link.clone()));
        body.extend(message.short_facts().chain(link).map(fact));
        let mention = |email: &&str| json!({ "type": "mention", "text": format!("<at>{email}</at>"), "mentioned": { "id": email, "name": email } });
        let entities = Vec::from_iter(people.iter().map(mention));
        body.extend(entities.iter().map(|it| json!({ "type": "TextBlock", "text": it["text"] })));
        let mut card = json!({ "type": "AdaptiveCard", "version": "1.2", "body": body });
        if !entities.is_empty() {
            card["msteams"] = json!({ "entities": entities });
        }
        let attachment = json!({
            "contentType": "application/vnd.microsoft.card.adaptive",
            "contentUrl": null,
            "content": card,
        });
        let envelope = json!({ "type": "message", "attachments": [attachment] });
        ensure_no_web_page(&self.0.send(Request::post([], &envelope)).await?).map(|()| Vec::new())
    }
}
