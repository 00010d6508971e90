//! The `countersign` command.

use std::process::ExitCode;

#[tokio::main]
async fn main() -> ExitCode {
    countersign_cli::main().await
}
