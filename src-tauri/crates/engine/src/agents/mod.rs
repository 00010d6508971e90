//! What a coding agent may ask for. None of it signs, raises a level or lifts the stop.

mod attempts;
mod inspect;
mod measurements;
mod services;

use std::{env, path::Path};

use countersign_api::{Incident, McpLaunch};
use countersign_detect::CheckResult;

use crate::workspace::Workspace;

const PROGRAM: &str = "countersign";
const MARK: &str = " (agent)";
/// How the subject of a signal starts when no check of ours raised it.
const REPORTED: &str = "reported/";
/// The same, for a number that somebody wants looked into. No check clears it.
pub(crate) const ASKED: &str = "reported/asked/";
const MAX_NAME_CHARS: usize = 40;

/// A client names itself, so it is marked as an agent and can pose as nobody.
pub(crate) fn name_of(name: &str) -> String {
    let is_plain = |c: &char| c.is_alphanumeric() || " .-_".contains(*c);
    let name: String = name.chars().filter(is_plain).take(MAX_NAME_CHARS).collect();
    let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("Unnamed");
    format!("{name}{MARK}")
}

pub(crate) fn is_an_agent(name: &str) -> bool {
    name.ends_with(MARK)
}

/// Whether the incident rests, even in part, on somebody's word for what a number should be.
pub(crate) fn is_hearsay(incident: &Incident) -> bool {
    incident.signals.iter().any(|signal| is_reported(&signal.check))
}

pub(crate) fn is_reported(signal: &CheckResult) -> bool {
    signal.subject().starts_with(REPORTED)
}

impl Workspace {
    pub fn mcp_launch(&self) -> McpLaunch {
        let file = format!("{PROGRAM}{}", env::consts::EXE_SUFFIX);
        let beside = env::current_exe().ok().and_then(|own| own.parent().map(Path::to_owned));
        let path = env::var_os("PATH").unwrap_or_default();
        let mut places = beside.into_iter().chain(env::split_paths(&path)).map(|it| it.join(&file));
        let found = places.find(|program| program.is_file());
        McpLaunch {
            is_installed: found.is_some(),
            command: found.map_or(PROGRAM.to_owned(), |program| program.display().to_string()),
            args: vec!["-C".to_owned(), self.root.display().to_string(), "mcp".to_owned()],
        }
    }
}
