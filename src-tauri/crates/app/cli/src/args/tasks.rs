//! The commands for spend, access, masking and migrations.

use clap::Subcommand;
use countersign_privacy::masking::Method;
use jiff::Timestamp;

use super::{Key, moment, named};

#[derive(Subcommand)]
pub enum Spend {
    /// Propose one of the savings that the last measurement found
    Fix { saving: String },
}

#[derive(Subcommand)]
pub enum Access {
    /// Draft the smallest grant that lets a role read tables, or all under a dashboard
    Request {
        #[arg(required = true)]
        assets: Vec<String>,
        /// On BigQuery, a principal such as group:analysts@example.com
        #[arg(long)]
        role: String,
        #[arg(long)]
        reason: String,
        /// How long it lasts
        #[arg(long, required_unless_present = "until", conflicts_with = "until")]
        days: Option<u16>,
        /// When it expires
        #[arg(long, value_name = "TIME", value_parser = moment)]
        until: Option<Timestamp>,
    },
    /// Propose to revoke a grant before it expires
    Revoke { proposal: String },
}

#[derive(Subcommand)]
pub enum Masking {
    /// Propose to mask a column, as a dbt diff or a warehouse policy
    Propose {
        asset: String,
        column: String,
        /// redact or hash. The default is to hash only what is joined on
        #[arg(long, value_parser = named::<Method>)]
        method: Option<Method>,
        /// Draft a Snowflake masking policy, and no diff
        #[arg(long)]
        policy: bool,
        /// A role that goes on seeing the values under the policy
        #[arg(long, value_name = "ROLE", requires = "policy")]
        exempt: Vec<String>,
    },
    /// Say that a finding is wrong, so that it no longer fails the scan. `note remove` takes it back
    Dismiss {
        asset: String,
        column: String,
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        key: Key,
    },
}

#[derive(Subcommand)]
pub enum Migration {
    /// Plan the waves, and propose the first
    Plan {
        /// Tables or dashboards, each with all that feeds it. The default is every table
        assets: Vec<String>,
        #[command(flatten)]
        ends: Ends,
        /// A schema that gets another name
        #[arg(long = "schema", value_name = "OLD=NEW", value_parser = renaming)]
        schemas: Vec<(String, String)>,
    },
    /// Compare the tables of the waves that have been proposed, or of one wave
    Check {
        migration: String,
        #[arg(long)]
        wave: Option<usize>,
    },
    /// Propose again a wave or a clearance that was turned down or has lapsed
    Next { migration: String },
    /// Compare one table, outside any plan
    Compare {
        /// An asset, or a dotted name in the warehouse
        table: String,
        #[command(flatten)]
        ends: Ends,
        /// Its dotted name on the other side, if that differs
        #[arg(long)]
        to_table: Option<String>,
        /// The key's columns, if neither dbt nor the warehouse declares one
        #[arg(long, value_delimiter = ',')]
        key: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct Ends {
    /// The default is the workspace's warehouse
    #[arg(long, value_name = "CONNECTION")]
    pub from: Option<String>,
    #[arg(long, value_name = "CONNECTION")]
    pub to: String,
}

fn renaming(text: &str) -> Result<(String, String), String> {
    let (old, new) = text.split_once('=').ok_or("write it as OLD=NEW")?;
    Ok((old.trim().to_owned(), new.trim().to_owned()))
}
