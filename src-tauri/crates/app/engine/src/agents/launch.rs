//! How a client starts the workspace's MCP server.

use std::{env, path::Path};

use countersign_api::McpLaunch;

use super::Agents;

const PROGRAM: &str = "countersign";

impl Agents {
    pub fn mcp_launch(&self) -> McpLaunch {
        let file = format!("{PROGRAM}{}", env::consts::EXE_SUFFIX);
        let beside = env::current_exe().ok().and_then(|own| own.parent().map(Path::to_owned));
        let path = env::var_os("PATH").unwrap_or_default();
        let mut places = beside.into_iter().chain(env::split_paths(&path)).map(|it| it.join(&file));
        let found = places.find(|program| program.is_file());
        McpLaunch {
            is_installed: found.is_some(),
            command: found.map_or(PROGRAM.to_owned(), |program| program.display().to_string()),
            args: vec!["-C".to_owned(), self.env.root.display().to_string(), "mcp".to_owned()],
        }
    }
}
