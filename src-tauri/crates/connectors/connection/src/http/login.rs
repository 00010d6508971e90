//! The ways in which a client proves who it is.

use base64::{Engine, engine::general_purpose::STANDARD};
use countersign_base::{Code, Error, Result};
use countersign_system::Secret;
use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::sync::Mutex;

use super::{Http, Request};
use crate::Settings;

const AUTHORIZATION: &str = "authorization";

pub enum Login {
    None,
    Header(&'static str, Secret),
    /// A bearer token that is asked for at each request: newly signed, or from a vendor's library.
    Fetched(Box<dyn Fn() -> BoxFuture<'static, Result<Secret>> + Send + Sync>),
    Session(Box<Session>),
}

/// A token that is fetched when it is first needed, and again when the service refuses it.
pub struct Session {
    issuer: Http,
    sign_in: Box<dyn Fn() -> Result<Request> + Send + Sync>,
    /// A JSON pointer into the issuer's reply.
    token_at: &'static str,
    /// Without it, the token is a bearer's.
    header: Option<&'static str>,
    /// The issuer's reply.
    issued: Mutex<Option<Value>>,
}

impl Login {
    pub fn bearer(token: &Secret) -> Self {
        let (name, value) = as_bearer(token);
        Self::Header(name, value)
    }

    /// Basic with a `user`, a bearer token with only a secret, and otherwise none.
    pub fn basic_or_bearer(settings: &Settings) -> Result<Self> {
        let Some(user) = settings.get("user") else {
            return Ok(settings.secret.as_ref().map_or(Self::None, Self::bearer));
        };
        Ok(Self::basic(user, settings.require_secret()?.expose()))
    }

    pub fn basic(user: &str, password: &str) -> Self {
        let pair = Secret::new(format!("{user}:{password}"));
        Self::Header(
            AUTHORIZATION,
            Secret::new(format!("Basic {}", STANDARD.encode(pair.expose()))),
        )
    }

    pub fn session(issuer: Http, request: Request, token_at: &'static str) -> Self {
        Self::session_by(issuer, move || Ok(request.clone()), token_at)
    }

    /// For a sign-in that goes stale, and so must be made anew each time.
    pub fn session_by(
        issuer: Http,
        sign_in: impl Fn() -> Result<Request> + Send + Sync + 'static,
        token_at: &'static str,
    ) -> Self {
        let (sign_in, issued) = (Box::new(sign_in), Mutex::default());
        Self::Session(Box::new(Session { issuer, sign_in, token_at, header: None, issued }))
    }

    /// The header that carries the credential. A token is fetched or signed if need be.
    pub(super) async fn header(&self) -> Result<Option<(&'static str, Secret)>> {
        Ok(Some(match self {
            Self::None => return Ok(None),
            Self::Header(name, value) => (name, value.clone()),
            Self::Fetched(fetch) => as_bearer(&fetch().await?),
            Self::Session(session) => {
                let token = Box::pin(session.issued(session.token_at)).await?;
                session.header.map_or(as_bearer(&token), |name| (name, token))
            }
        }))
    }

    /// Sends a session's token bare, in a header of the service's own.
    #[must_use]
    pub fn in_header(mut self, name: &'static str) -> Self {
        if let Self::Session(session) = &mut self {
            session.header = Some(name);
        }
        self
    }
}

fn as_bearer(token: &Secret) -> (&'static str, Secret) {
    (AUTHORIZATION, Secret::new(format!("Bearer {}", token.expose().trim())))
}

impl Session {
    pub(super) async fn end(&self) {
        *self.issued.lock().await = None;
    }

    /// Callers take turns, so a service that allows one session gets one sign-in.
    pub(super) async fn issued(&self, pointer: &str) -> Result<Secret> {
        let mut issued = self.issued.lock().await;
        if issued.is_none() {
            let reply = self.issuer.send((self.sign_in)()?.repeatable()).await?;
            *issued = Some(reply.json().map_err(|error| match reply.status {
                400 => Error { code: Code::LoginRefused, ..error },
                _ => error,
            })?);
        }
        issued
            .as_ref()
            .and_then(|reply| reply.pointer(pointer)?.as_str())
            .map(Secret::new)
            .ok_or_else(|| {
                let message = format!("{} gave no token.", self.issuer.service);
                Error::new(Code::LoginRefused, message, "Check the connection's URL and login.")
            })
    }
}
