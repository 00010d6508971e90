mod calendar;
mod catalog;
mod checks;
mod connections;
mod graph;
mod production;
#[cfg(test)]
mod reference;
mod review;
mod tasks;
mod team;

use std::path::PathBuf;

pub use calendar::Calendar;
pub use catalog::Catalog;
pub use checks::*;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
pub use connections::Connections;
use countersign_api::LineRef;
use countersign_ledger::DiffSide;
pub use graph::*;
use jiff::{Timestamp, civil, tz::TimeZone};
pub use production::{Gate, Production};
pub use review::Review;
use serde::de::DeserializeOwned;
pub use tasks::*;
pub use team::*;

/// Makes sure that the data under a dashboard is right.
///
/// Exit 0: fine. 1: findings. 2: an error or a refusal.
#[derive(Parser)]
#[command(name = "countersign", version)]
pub struct Args {
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// Replay a past moment. Commands that sign or act refuse it
    #[arg(long, value_name = "TIME", global = true, value_parser = moment)]
    pub at: Option<Timestamp>,
    #[command(subcommand)]
    pub command: Command,
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "countersign", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[derive(Subcommand)]
pub enum Command {
    /// Build the demo in a new folder, up to its pending proposals
    Demo {
        dir: String,
        /// Go on to sign, rerun and write the receipts
        #[arg(long)]
        play: bool,
    },
    /// Find the dbt project and BI files here, and write countersign.toml
    Setup {
        /// Leave the warehouse in profiles.yml unconnected
        #[arg(long)]
        no_warehouse: bool,
        /// Whose public holidays to expect, such as US or DE-BY. Otherwise it is inferred
        #[arg(long, value_name = "CODE")]
        country: Option<String>,
        #[command(flatten)]
        production: Production,
    },
    /// Show where production is, or name it
    Production(Production),
    /// Test and save the warehouse connection
    Connect {
        /// A postgres:// URL without its password, or a DuckDB file
        address: String,
        #[command(flatten)]
        password: Password,
    },
    /// List the connections with their last status, or change them
    Connections {
        #[command(subcommand)]
        command: Option<Connections>,
    },
    /// Show the workspace and its owners
    Status,
    /// Look at all that Countersign needs here. Exit 1 if something is broken
    Doctor,
    /// Print the script that completes commands in a shell
    Completions { shell: Shell },
    /// Make your signing key. The first person founds the workspace, and the rest ask to join
    Init {
        #[arg(long)]
        name: String,
        #[command(flatten)]
        key: Key,
        /// Ask for a passphrase to protect a new key
        #[arg(long)]
        passphrase: bool,
    },
    /// Add a member as an owner of the default domain, with the public key that their `init` printed
    AddOwner {
        name: String,
        public_key: String,
        #[command(flatten)]
        key: Key,
    },
    /// List people and their keys, or change them
    People {
        #[command(subcommand)]
        command: Option<People>,
    },
    /// List the domains and their owners, or change them
    Domains {
        #[command(subcommand)]
        command: Option<Domains>,
    },
    /// Show each level with its track record, or change one
    Autonomy {
        #[command(subcommand)]
        command: Option<Autonomy>,
    },
    /// Pause automation on every machine
    Stop {
        #[arg(long)]
        reason: Option<String>,
    },
    /// Resume automation
    Resume(Key),
    /// Share, back up and restore the store
    #[command(subcommand)]
    Store(Store),

    /// Read dbt artifacts and BI files into the graph
    Sync,
    /// List every asset and edge
    Graph,
    /// List what could not be read or linked
    Problems,
    /// Search assets, columns and docs
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long, default_value_t = 20)]
        limit: usize,
    },
    /// List the assets, with filters
    Catalog(Catalog),
    /// Show what has happened to an asset, and the dashboards that it reaches
    Story { asset: String },
    /// Read the nulls, the distinct values and the range of each column
    Profile { asset: String },
    /// Show an asset with its checks, notes and trust score
    Asset { asset: String },
    /// List everything downstream
    BlastRadius(Trace),
    /// List everything upstream
    Lineage(Trace),
    /// Record on an asset what no file says
    Note {
        #[command(subcommand)]
        note: Note,
        #[command(flatten)]
        key: Key,
    },

    /// Run checks and metrics, and open and update incidents
    Check {
        /// Read every table whole, changed or not
        #[arg(long)]
        sweep: bool,
        /// Only show what a first check would read
        #[arg(long, conflicts_with = "sweep")]
        estimate: bool,
    },
    /// Show the holidays and special days that baselines go by, or change them
    Calendar {
        #[command(subcommand)]
        command: Option<Calendar>,
    },
    /// Add, tune, mute or remove a check
    Rule {
        #[command(flatten)]
        rule: Rule,
        /// Remove the rule, and any mute of it
        #[arg(long, conflicts_with = "mute")]
        remove: bool,
        #[command(flatten)]
        key: Key,
    },
    /// Show how often each check has alarmed and was right, and which to mute
    Alarms,
    #[command(subcommand, about = "List, define and backtest metrics")]
    Metrics(Metrics),

    /// Say of each dashboard whether it is right
    Overview,
    /// Show what each open incident waits for
    Inbox,
    /// List the open incidents
    Incidents {
        /// Closed ones too
        #[arg(long)]
        all: bool,
    },
    /// Show an incident with its signals and timeline
    Incident { incident: String },
    /// Trace an incident to its cause
    Diagnose { incident: String },
    /// Name the segments that account for a metric's change
    Explain(Bucket),
    /// Open an incident for a number that looks wrong, and trace it
    Investigate(Bucket),
    /// Show a few rows of a finding, with sensitive columns masked
    Rows {
        /// An incident or a proposal
        id: String,
        /// The finding's number in the evidence
        finding: usize,
    },
    /// Have one of a proposal's options rehearsed
    Choose { proposal: String, option: usize },
    /// Comment on an incident or a proposal
    Comment {
        id: String,
        text: String,
        /// Start a thread on a line of the proposal's new text, such as models/orders.sql:12
        #[arg(long, value_name = "PATH:LINE", value_parser = line_of)]
        on: Option<LineRef>,
        /// Answer in this thread
        #[arg(long, conflicts_with = "on")]
        thread: Option<String>,
    },
    /// Mark a thread of a proposal as resolved
    Resolve { proposal: String, thread: String },
    /// Give incidents to a member, or without --to to nobody
    Assign {
        #[arg(required = true)]
        incidents: Vec<String>,
        #[arg(long)]
        to: Option<String>,
    },
    /// Say that you have seen incidents, so that no reminder is sent
    Acknowledge {
        #[arg(required = true)]
        incidents: Vec<String>,
    },
    /// Fold incidents into another that has the same cause
    MergeIncidents {
        #[arg(required = true)]
        incidents: Vec<String>,
        #[arg(long)]
        into: String,
    },
    /// Open a closed incident again, and take back what closing it accepted
    Reopen {
        incident: String,
        #[arg(long)]
        reason: Option<String>,
    },
    /// List where people get their messages, or set that for one. Without an address, it is removed
    Contacts {
        name: Option<String>,
        #[arg(long, requires = "name")]
        email: Option<String>,
        /// A Slack member ID
        #[arg(long, requires = "name")]
        slack: Option<String>,
        #[command(flatten)]
        key: Key,
    },
    /// Put an incident aside. Zero hours wakes it
    Snooze {
        incident: String,
        #[arg(long, default_value_t = 24)]
        hours: u32,
    },
    /// Close an incident, and accept what still fails
    Close {
        incident: String,
        /// Needed unless it is closed as expected
        #[arg(long, required_unless_present = "expected")]
        reason: Option<String>,
        /// The data was right, and the baseline learns from it
        #[arg(long)]
        expected: bool,
    },

    /// Write and rehearse the fix. The checkout is left untouched
    Propose { incident: String },
    /// List the proposals
    Proposals,
    /// Show a proposal with all that a signature covers, or review a branch
    Review(Review),
    /// Rehearse an edit as a new proposal, which another owner signs
    Revise {
        proposal: String,
        /// A path in the dbt project, and the file that holds its new content
        #[arg(required = true, value_name = "PATH=FILE")]
        edits: Vec<String>,
    },
    /// Propose to take back a fix that has been rerun
    Undo { proposal: String },
    /// Sign a proposal
    Approve {
        proposal: String,
        /// The digest that `review` shows
        #[arg(long)]
        digest: String,
        #[command(flatten)]
        key: Key,
    },
    /// Turn a proposal down
    Reject {
        proposal: String,
        #[arg(long)]
        reason: String,
    },
    /// Send a proposal back for a revision
    RequestChanges {
        proposal: String,
        #[arg(long)]
        reason: String,
    },
    /// Commit a signed fix to the checkout, or push it as a branch where production has its own
    Merge { proposal: String },
    /// For CI: pass a branch that carries a fix only as it was signed, and print the repair as a script
    Gate(Gate),
    /// For CI: say that a repair's commands have been run
    Ran {
        /// Otherwise each signed fix that the checked-out commit holds
        proposal: Option<String>,
        /// One of them failed
        #[arg(long)]
        failed: bool,
        /// The dbt project whose repairs have run, unless it is the one under [dbt]
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// Take incidents as far as policy and signatures allow
    Conduct { incident: Option<String> },
    /// Check and conduct on a schedule and after each load, and log to stderr as JSON lines
    Watch {
        /// Do one round, and end
        #[arg(long)]
        once: bool,
    },
    /// Serve the workspace to a coding agent over MCP, on stdin and stdout
    Mcp {
        /// Offer only the tools that change nothing
        #[arg(long)]
        read_only: bool,
        /// Offer only these tools
        #[arg(long, value_name = "TOOLS", value_delimiter = ',')]
        allow: Vec<String>,
    },
    /// Tell the watch that a load has finished
    Loaded,
    /// Record that a BI asset has been refreshed
    Confirm {
        proposal: String,
        /// Needed when several wait
        asset: Option<String>,
        /// The BI owner, when you record their word
        #[arg(long)]
        by: Option<String>,
        #[arg(long)]
        note: Option<String>,
    },

    /// Measure what the warehouse and dbt cost, and list what would cost less
    #[command(args_conflicts_with_subcommands = true)]
    Spend {
        /// The period, up to 180
        #[arg(long, default_value_t = 30)]
        days: u32,
        #[command(subcommand)]
        command: Option<Spend>,
    },
    /// List the grants as the warehouse has them now, or ask for one
    Access {
        #[command(subcommand)]
        command: Option<Access>,
    },
    /// Scan for sensitive columns, or propose to mask one
    Masking {
        #[command(subcommand)]
        command: Option<Masking>,
    },
    /// List the moves between warehouses, plan one, or compare tables
    #[command(alias = "migrations")]
    Migration {
        #[command(subcommand)]
        command: Option<Migration>,
    },

    /// List and verify the receipts
    Receipts,
    /// Copy a receipt into a folder
    Export { proposal: String, dir: String },
    /// Copy every receipt into a folder
    ExportAll { dir: String },
    /// Search the whole history
    Audit(Audit),
    /// Check the ledger, or one exported receipt
    Verify { receipt_dir: Option<String> },
}

#[derive(clap::Args)]
pub struct Key {
    /// An OpenSSH key file, in place of the keychain's key
    #[arg(long = "key", value_name = "FILE", global = true, id = "key")]
    pub file: Option<String>,
}

fn moment(text: &str) -> Result<Timestamp, String> {
    let in_utc = || {
        text.parse::<civil::DateTime>().ok().and_then(|time| TimeZone::UTC.to_timestamp(time).ok())
    };
    let is_sane = |time: &Timestamp| (0..10_000_000_000).contains(&time.as_second());
    text.parse()
        .ok()
        .or_else(in_utc)
        .filter(is_sane)
        .ok_or_else(|| "write a time such as 2026-09-28T02:41:00Z".to_owned())
}

fn line_of(text: &str) -> Result<LineRef, String> {
    let line = text.rsplit_once(':').and_then(|(path, number)| {
        Some(LineRef { path: path.to_owned(), side: DiffSide::New, number: number.parse().ok()? })
    });
    line.ok_or_else(|| "write it as models/orders.sql:12".to_owned())
}

fn named<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_value(text.to_lowercase().into()).map_err(|error| error.to_string())
}
