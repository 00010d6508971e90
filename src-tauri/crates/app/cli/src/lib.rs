//! The command line. It turns arguments into operations and replies into text, and decides nothing.

mod args;
mod commands;
mod reply;
mod show;
mod terminal;
mod watch;

use std::{
    env,
    io::{self, IsTerminal},
    process::ExitCode,
};

use args::{Args, Command};
use clap::Parser;
use countersign_api::Client;
use countersign_base::{Code, Error, Result};
use countersign_engine::{Engine, Host};
use reply::Reply;

pub async fn main() -> ExitCode {
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(usage) if usage.use_stderr() && env::args_os().any(|arg| arg == "--json") => {
            let text = usage.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            return Reply::refusal(
                &Error::new(Code::BadInput, cause, "See `countersign --help`."),
                true,
            );
        }
        Err(usage) => usage.exit(),
    };
    let as_json = args.json;
    match run(args).await {
        Ok(reply) => reply.print(),
        Err(error) => Reply::refusal(&error, as_json),
    }
}

async fn run(args: Args) -> Result<Reply> {
    if let Some(folder) = &args.folder {
        env::set_current_dir(folder).map_err(|error| Error::io("open", folder, &error))?;
    }
    let is_attended = io::stdin().is_terminal() && io::stderr().is_terminal();
    let host = Host { replay_at: args.at, ..Host::from_environment(is_attended) };
    host.start_log(matches!(args.command, Command::Watch { once: false }));
    let job = terminal::job(!args.json);
    let on_interrupt = job.clone();
    tokio::spawn(async move {
        if tokio::signal::ctrl_c().await.is_ok() {
            on_interrupt.cancel();
        }
        if tokio::signal::ctrl_c().await.is_ok() {
            std::process::exit(130);
        }
    });
    let client = Client(Engine::new(host.clone(), Some(".".into())));
    let outcome = commands::Session { client: &client, job: &job, as_json: args.json, host: &host }
        .run(args.command)
        .await;
    terminal::clear_progress();
    // Freeing a large graph takes longer than anything else that is left to do.
    std::mem::forget(client);
    outcome
}
