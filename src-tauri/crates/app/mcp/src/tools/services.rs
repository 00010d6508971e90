//! Kafka Connect, Slack and Teams, through the team's own connections.

use countersign_api::{IngestionRef, Passphrase, SendMessage};
use countersign_base::Result;
use countersign_integrations::kafka;

use super::Context;
use crate::shapes::{arguments, replies};

const PREVIEW_CHARS: usize = 100;

arguments! {
    pub struct ConnectorName {
        #[serde(alias = "connector", alias = "name")]
        connector_name: String,
        /// Refused unless it is a configured connection's.
        connect_url: Option<String>,
    }

    pub struct SlackAlert {
        /// A connection's channel, or its name.
        channel: Option<String>,
        message: String,
        /// Refused unless it is a configured connection's.
        webhook_url: Option<String>,
    }

    pub struct TeamsAlert {
        title: Option<String>,
        message: String,
        /// Refused unless it is a configured connection's.
        webhook_url: Option<String>,
    }
}

replies! {
    pub struct ConnectorStatus {
        name: String,
        #[serde(rename = "type")]
        kind: Option<String>,
        connector: Part,
        tasks: Vec<Part>,
    }

    struct Part {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<u32>,
        state: String,
        #[serde(rename = "worker_id")]
        worker_id: Option<String>,
        /// Only the exception's class, since its message may quote a row or a password.
        #[serde(skip_serializing_if = "Option::is_none")]
        trace: Option<String>,
    }

    pub struct SentToSlack {
        sent: bool,
        provider: &'static str,
        /// Null for a webhook, whose channel only Slack knows.
        channel: Option<String>,
        connection: String,
        message_preview: String,
    }

    pub struct SentToTeams {
        sent: bool,
        provider: &'static str,
        title: Option<String>,
        timestamp: String,
    }
}

pub async fn get_connector_status(
    context: &Context<'_>,
    request: ConnectorName,
) -> Result<ConnectorStatus> {
    let wanted =
        IngestionRef { connector: request.connector_name.clone(), url: request.connect_url };
    let status = context.client.ingestion_status(wanted, context.job).await?;
    let part = |kafka::Part { id, state, worker_id, trace }| Part { id, state, worker_id, trace };
    Ok(ConnectorStatus {
        name: request.connector_name,
        kind: status.kind,
        connector: part(status.connector),
        tasks: status.tasks.into_iter().map(part).collect(),
    })
}

pub async fn send_slack_alert(context: &Context<'_>, alert: SlackAlert) -> Result<SentToSlack> {
    let message_preview = alert.message.chars().take(PREVIEW_CHARS).collect();
    let (kind, webhook) = ("slack".to_owned(), alert.webhook_url.map(Passphrase));
    let request =
        SendMessage { kind, webhook, channel: alert.channel, title: None, text: alert.message };
    let sent = context.client.send_message(request, context.job).await?;
    Ok(SentToSlack {
        sent: true,
        provider: "slack",
        channel: sent.channel,
        connection: sent.connection,
        message_preview,
    })
}

pub async fn send_teams_alert(context: &Context<'_>, alert: TeamsAlert) -> Result<SentToTeams> {
    let (kind, webhook) = ("teams".to_owned(), alert.webhook_url.map(Passphrase));
    let request = SendMessage {
        kind,
        webhook,
        channel: None,
        title: alert.title.clone(),
        text: alert.message,
    };
    let sent = context.client.send_message(request, context.job).await?;
    Ok(SentToTeams {
        sent: true,
        provider: "teams",
        title: alert.title,
        timestamp: sent.at.to_string(),
    })
}
