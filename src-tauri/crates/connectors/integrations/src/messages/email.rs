//! Plain-text mail over SMTP. Any server but one on this machine must speak TLS.

use async_trait::async_trait;
use countersign_base::{Code, Error, Job, Result};
use countersign_connection::{
    Connector, Kind, Role, Settings,
    http::is_loopback,
    kind::{CA_FILE, DOMAINS, MIN_SEVERITY, OWNERS, TIMEOUT, optional, required},
};
use lettre::{
    AsyncSmtpTransport, AsyncTransport, Tokio1Executor,
    message::{Mailbox, header::ContentType},
    transport::smtp::{
        self,
        client::{Certificate, Tls, TlsParameters},
    },
};

use super::{Channel, Message, Unreached};

pub const KIND: Kind = Kind {
    name: "email",
    label: "Email",
    role: Role::Messages,
    fields: &[
        required("url", "Server", "smtp://mail.internal:587, or smtps:// for TLS from the start"),
        required("from", "From", "countersign@example.com"),
        required("to", "To", "Addresses, with commas between them"),
        optional("user", "User", "Empty for a server that asks for no login"),
        DOMAINS,
        OWNERS,
        MIN_SEVERITY,
        CA_FILE,
        TIMEOUT,
    ],
    secret: Some("Password"),
    privileges: "Sending as the From address.",
};

pub(crate) const CONNECTOR: Connector<dyn Channel> = Connector {
    kind: &KIND,
    open: |settings, job| Box::pin(async move { Ok(Box::new(Email::new(settings, job)?) as _) }),
};

pub(super) struct Email {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    to: Vec<Mailbox>,
    settings: Settings,
    job: Job,
}

impl Email {
    pub fn new(settings: &Settings, job: &Job) -> Result<Self> {
        let url = settings.url("url")?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let tls = || {
            let no_pem = |_| settings.mistake("has a `ca_file` with no PEM certificate in it");
            let mut tls = TlsParameters::builder(host.to_owned());
            if let Some(pem) = settings.authority()? {
                tls = tls.add_root_certificate(Certificate::from_pem(&pem).map_err(no_pem)?);
            }
            tls.build().map_err(no_pem)
        };
        let (port, tls) = match url.scheme() {
            "smtps" => (465, Tls::Wrapper(tls()?)),
            "smtp" if is_loopback(&url) && settings.get("ca_file").is_none() => (25, Tls::None),
            "smtp" => (587, Tls::Required(tls()?)),
            _ => return Err(settings.mistake("needs a URL that starts with smtp:// or smtps://")),
        };
        let mut transport = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(host)
            .port(url.port().unwrap_or(port))
            .tls(tls);
        if let Some(user) = settings.get("user") {
            transport = transport.credentials((user, settings.require_secret()?.expose()).into());
        }
        let address = |key: &str, text: &str| {
            text.trim()
                .parse()
                .map_err(|_| settings.mistake(&format!("has an invalid address in `{key}`")))
        };
        let to = settings.require("to")?.split([',', ';']).filter(|it| !it.trim().is_empty());
        Ok(Self {
            transport: transport.build(),
            from: address("from", settings.require("from")?)?,
            to: to.map(|text| address("to", text)).collect::<Result<_>>()?,
            settings: settings.clone(),
            job: job.clone(),
        })
    }

    fn failed(&self, error: &smtp::Error) -> Error {
        let mut cause = error.to_string();
        if let Some(secret) = self.settings.secret.as_ref().filter(|it| !it.expose().is_empty()) {
            cause = cause.replace(secret.expose(), "*****");
        }
        let (code, hint) = match error.status().map(u16::from) {
            Some(530 | 534 | 535) => {
                (Code::LoginRefused, "Check `user`, and replace the password.")
            }
            Some(_) => (Code::ServiceFailed, "Check the addresses, and the server's own log."),
            None => (Code::Unreachable, "Check the URL. For a private CA, set `ca_file`."),
        };
        Error::new(code, format!("The mail was not sent: {cause}."), hint)
    }

    async fn send_to(&self, recipients: &[Mailbox], message: &Message) -> Result<()> {
        let mut mail = lettre::Message::builder()
            .from(self.from.clone())
            .subject(message.short_title())
            // A mail program shows one copy of a mail that had to be sent again.
            .message_id(Some(format!("<{}@{}>", message.id, self.from.email.domain())))
            .header(ContentType::TEXT_PLAIN);
        for recipient in recipients {
            mail = mail.to(recipient.clone());
        }
        let link = message.link.iter().map(|link| ("Open it in Countersign", link.clone()));
        let lines =
            message.short_facts().chain(link).map(|(label, text)| format!("{label}: {text}\n\n"));
        let mail = mail
            .body(lines.collect::<String>())
            .map_err(|_| self.settings.mistake("has no `to`"))?;
        let sent = tokio::time::timeout(self.settings.timeout(), self.transport.send(mail));
        match self.job.unless_cancelled(async { Ok(sent.await) }).await? {
            Ok(sent) => sent.map(drop).map_err(|error| self.failed(&error)),
            Err(_) => Err(Error::new(
                Code::TimedOut,
                "The mail server did not answer in time.",
                "Check the URL and its port, or raise `timeout_seconds`.",
            )),
        }
    }
}

#[async_trait]
impl Channel for Email {
    /// One recipient whom the server refuses fails the whole mail, so it then goes to each alone.
    async fn send(&self, message: &Message) -> Result<Unreached> {
        let mut all = if message.is_personal { Vec::new() } else { self.to.clone() };
        for person in
            message.people.iter().filter_map(|it| it.email.as_ref()?.parse::<Mailbox>().ok())
        {
            if all.iter().all(|known| known.email != person.email) {
                all.push(person);
            }
        }
        if all.is_empty() && message.is_personal {
            return Ok(Vec::new());
        }
        let refusal = match self.send_to(&all, message).await {
            Err(error) if error.code == Code::ServiceFailed => error,
            outcome => return outcome.map(|()| Vec::new()),
        };
        let mut unreached = Vec::new();
        for recipient in all.chunks(1) {
            if all.len() == 1 || self.send_to(recipient, message).await.is_err() {
                unreached.push(recipient[0].email.to_string());
            }
        }
        self.job.ensure_active()?;
        // Trying a person's dead address again would hold up every later message.
        if unreached.len() == all.len() && !message.is_personal {
            Err(refusal)
        } else {
            Ok(unreached)
        }
    }
}
