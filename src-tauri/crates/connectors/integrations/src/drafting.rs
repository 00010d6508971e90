//! A language model that drafts a fix: Anthropic's API, or any that follows OpenAI's.

use countersign_base::{Code, Error, Job, Result};
use countersign_connection::{
    Health, Kind, Role, Settings,
    http::{Http, Login, Request},
    kind::{CA_FILE, DRAFT_FIXES, DRAFT_TIMEOUT, required, usually},
};
use serde::Deserialize;
use serde_json::{Value, json};

pub const ANTHROPIC_KIND: Kind = Kind {
    name: "anthropic",
    label: "Anthropic",
    role: Role::Drafting,
    fields: &[
        required("model", "Model", "Its id"),
        DRAFT_FIXES,
        usually("url", "API URL", "https://api.anthropic.com"),
        CA_FILE,
        DRAFT_TIMEOUT,
    ],
    secret: Some("API key"),
    privileges: "Creating messages, and reading models.",
};

pub const OPENAI_KIND: Kind = Kind {
    name: "openai",
    label: "OpenAI-compatible",
    role: Role::Drafting,
    fields: &[
        required("model", "Model", "One that can call tools"),
        DRAFT_FIXES,
        usually("url", "API URL", "https://api.openai.com/v1"),
        CA_FILE,
        DRAFT_TIMEOUT,
    ],
    secret: Some("API key"),
    privileges: "Chat completions, and listing models.",
};

const TOOL: &str = "draft_fix";
const MAX_TOKENS: u32 = 16_000;

pub struct Drafter {
    http: Http,
    is_anthropic: bool,
    pub model: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Draft {
    pub title: String,
    pub explanation: String,
    /// Empty when the model sees no fix in the code.
    pub files: Vec<DraftedFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct DraftedFile {
    pub path: String,
    pub content: String,
}

impl Drafter {
    pub fn new(settings: &Settings, job: &Job) -> Result<Self> {
        let (url, is_anthropic) = (settings.url("url")?, settings.kind.name == "anthropic");
        let http = match is_anthropic {
            true => {
                let login = Login::Header("x-api-key", settings.require_secret()?.clone());
                Http::new(settings, url, login, job)?
                    .always_sending("anthropic-version", "2023-06-01")
            }
            // A model on the team's own machine may ask for no key.
            false => Http::new(settings, url, Login::basic_or_bearer(settings)?, job)?,
        };
        Ok(Self { http, is_anthropic, model: settings.require("model")?.to_owned() })
    }

    /// Asks nothing of the model, and so costs nothing.
    pub async fn test(&self) -> Result<Health> {
        let is_known = match self.is_anthropic {
            true => {
                let reply = self.http.send(Request::get(["v1", "models", &self.model])).await?;
                reply.status != 404 && reply.json::<Value>()?["id"].is_string()
            }
            false => {
                let list: Value = self.http.json(Request::get(["models"])).await?;
                list["data"].as_array().into_iter().flatten().any(|it| it["id"] == *self.model)
            }
        };
        Ok(match is_known {
            true => Health::good(format!("It serves {}.", self.model)),
            false => Health::bad(format!("It answers, and has no model called {}.", self.model)),
        })
    }

    pub async fn draft(&self, instructions: &str, facts: &str) -> Result<Draft> {
        let question = json!({ "role": "user", "content": facts });
        let (answer, was_cut) = if self.is_anthropic {
            let body = json!({
                "model": self.model, "max_tokens": MAX_TOKENS, "system": format!("{instructions}\n\nAnswer only by calling {TOOL}."), "messages": [question],
                "tools": [{ "name": TOOL, "description": "Hands in the fix.", "input_schema": schema() }],
                // Some models refuse a tool that is forced on them.
                "tool_choice": { "type": "auto" },
            });
            let reply: Value =
                self.http.json(Request::post(["v1", "messages"], &body).repeatable()).await?;
            let mut blocks = reply["content"].as_array().into_iter().flatten();
            let call = blocks.find(|block| block["type"] == "tool_use");
            let answer = call.and_then(|call| Draft::deserialize(&call["input"]).ok());
            (answer, reply["stop_reason"] == "max_tokens")
        } else {
            let body = json!({
                "model": self.model, "messages": [{ "role": "system", "content": instructions }, question],
                "tools": [{ "type": "function", "function": { "name": TOOL, "description": "Hands in the fix.", "parameters": schema() } }],
                "tool_choice": { "type": "function", "function": { "name": TOOL } },
            });
            let request = Request::post(["chat", "completions"], &body).repeatable();
            let choice = self.http.json::<Value>(request).await?["choices"][0].clone();
            let arguments = choice["message"]["tool_calls"][0]["function"]["arguments"].as_str();
            let answer = arguments.and_then(|text| serde_json::from_str(text).ok());
            (answer, choice["finish_reason"] == "length")
        };
        answer.filter(|_| !was_cut).ok_or_else(|| {
            let flaw = if was_cut { "was cut off" } else { "gave no draft" };
            let hint = "Choose a model that can call tools and write whole files.";
            Error::new(Code::ServiceFailed, format!("{} {flaw}.", self.model), hint)
        })
    }
}

fn schema() -> Value {
    let text = |description| json!({ "type": "string", "description": description });
    json!({
        "type": "object",
        "required": ["title", "explanation", "files"],
        "properties": {
            "title": text("What the fix does, in at most ten words"),
            "explanation": text("Why it fixes the fault, or why no change of code is right"),
            "files": { "type": "array", "items": {
                "type": "object",
                "required": ["path", "content"],
                "properties": { "path": text("As it was given"), "content": text("The whole new file") },
            } },
        },
    })
}
