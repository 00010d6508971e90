//! The team's own connections, on an agent's behalf. An address in a request only picks one of them.

use countersign_api::{IngestionRef, SendMessage, SentMessage};
use countersign_base::{Code, Error, Job, Result};
use countersign_connection::Settings;
use countersign_integrations::{
    kafka::{ConnectorStatus, KafkaConnect},
    messages::{self, Message},
};
use countersign_ledger::Event;

use super::Agents;
use crate::{config::kind_named, host::random_id, refusals::typed_text};

impl Agents {
    pub async fn ingestion_status(
        &self,
        request: IngestionRef,
        job: &Job,
    ) -> Result<ConnectorStatus> {
        let is_at = |settings: &Settings, url: &str| {
            settings.get("url").is_some_and(|own| is_same_url(own, url))
        };
        let found = self.connections_of("kafka_connect", |_, it| {
            request.url.as_ref().is_none_or(|url| is_at(it, url))
        });
        let mut outcome = Err(Error::internal("there was no connection to ask"));
        for (_, settings) in found.await? {
            outcome = KafkaConnect::new(&settings, job)?.status(&request.connector).await;
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    pub async fn send_message(&self, request: SendMessage, job: &Job) -> Result<SentMessage> {
        let (text, actor) = (typed_text(&request.text)?, self.identity.actor().await?);
        let wanted = request.channel.as_deref().map(|name| name.trim().trim_start_matches('#'));
        let is_named = |name: &str, settings: &Settings| {
            let channel = settings.get("channel").map(|own| own.trim_start_matches('#'));
            [Some(name), channel]
                .iter()
                .flatten()
                .any(|own| wanted.is_some_and(|it| it.eq_ignore_ascii_case(own)))
        };
        let mut found = self
            .connections_of(&request.kind, |name, settings| match &request.webhook {
                Some(url) => {
                    settings.secret.as_ref().is_some_and(|own| is_same_url(own.expose(), &url.0))
                }
                // Only the service knows a webhook's channel.
                None => is_named(name, settings) || settings.get("channel").is_none(),
            })
            .await?;
        found.sort_by_key(|(name, settings)| !is_named(name, settings));
        let (connection, settings) = found.swap_remove(0);
        let title = request.title.filter(|title| !title.trim().is_empty());
        let message = Message {
            id: format!("agent-{}", random_id()?),
            title: title.map_or(format!("From {actor}"), |title| format!("{actor}: {title}")),
            facts: vec![("Message", text.clone())],
            ..Message::default()
        };
        let entry = self.env.entry(
            &actor,
            None,
            format!("Began to send to {connection}: {text}"),
            Event::Noted,
        );
        self.store.commit(entry.into()).await?;
        let sent = async { messages::connect(&settings, job).await?.send(&message).await };
        self.connections.noting(&connection, sent.await).await?;
        Ok(SentMessage {
            channel: settings.get("channel").map(str::to_owned),
            at: self.env.now(),
            connection,
        })
    }

    /// At least one. The error never repeats what was asked for, which may be a secret.
    async fn connections_of(
        &self,
        kind: &str,
        is_meant: impl Fn(&str, &Settings) -> bool,
    ) -> Result<Vec<(String, Settings)>> {
        let (kind, mut found) = (kind_named(kind)?, Vec::new());
        for (name, _) in
            self.env.config()?.connections.iter().filter(|(_, entry)| entry.kind == kind.name)
        {
            let settings = self.connections.settings_of(name).await?;
            found.extend(is_meant(name, &settings).then(|| (name.clone(), settings)));
        }
        if found.is_empty() {
            let message = format!(
                "The workspace has no {} connection that fits, so nothing was sent.",
                kind.label
            );
            return Err(Error::new(
                Code::NotFound,
                message,
                "Leave the address out, or have a person add the connection.",
            ));
        }
        Ok(found)
    }
}

fn is_same_url(ours: &str, theirs: &str) -> bool {
    ours.trim().trim_end_matches('/') == theirs.trim().trim_end_matches('/')
}
