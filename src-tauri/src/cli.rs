//! The `countersign` command.

#[tokio::main]
async fn main() -> std::process::ExitCode {
    countersign_cli::main().await
}
