//! What dbt's results say of the command that wrote them.

use std::path::Path;

use countersign_base::files;
use jiff::Timestamp;
use serde::Deserialize;

const LARGEST_RESULTS: u64 = 256 * files::MIB;

/// As much of `run_results.json` as says which command wrote it.
#[derive(Deserialize)]
pub struct LastCommand {
    metadata: Metadata,
    args: Arguments,
    results: Vec<NodeResult>,
}

#[derive(Deserialize)]
struct Metadata {
    generated_at: Timestamp,
}

#[derive(Deserialize)]
struct Arguments {
    invocation_command: String,
}

#[derive(Deserialize)]
struct NodeResult {
    status: String,
}

impl LastCommand {
    pub fn read(file: &Path) -> Option<Self> {
        serde_json::from_slice(&files::read(file, LARGEST_RESULTS).ok()?).ok()
    }

    /// Whether the rerun succeeded. `None` unless this is its last command, or one that failed.
    pub fn ends(&self, commands: &[Vec<String>], since: Timestamp) -> Option<bool> {
        let is_it =
            |command: &Vec<String>| self.args.invocation_command.ends_with(&command.join(" "));
        let place =
            commands.iter().rposition(is_it).filter(|_| self.metadata.generated_at > since)?;
        let has_failed =
            self.results.iter().any(|it| matches!(it.status.as_str(), "error" | "fail"));
        (has_failed || place + 1 == commands.len()).then_some(!has_failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_signed_command_or_a_failed_one_ends_a_rerun() {
        let commands = ["run --select a", "test --select a"]
            .map(|it| it.split(' ').map(String::from).collect());
        let ends = |command: &str, status: &str, second| {
            let last = LastCommand {
                metadata: Metadata { generated_at: Timestamp::from_second(second).unwrap() },
                args: Arguments { invocation_command: format!("dbt {command}") },
                results: vec![NodeResult { status: status.to_owned() }],
            };
            last.ends(&commands, Timestamp::from_second(10).unwrap())
        };
        assert_eq!(ends("test --select a", "pass", 20), Some(true));
        assert_eq!(ends("run --select a", "error", 20), Some(false));
        assert_eq!(ends("run --select a", "success", 20), None);
        assert_eq!(ends("run", "error", 20), None);
        assert_eq!(ends("test --select a", "pass", 5), None);
    }
}
