use clap::Subcommand;
use jiff::civil;

#[derive(clap::Args)]
pub struct Trace {
    pub asset: String,
    #[arg(long)]
    pub column: Option<String>,
    /// Stop after this many hops
    #[arg(long)]
    pub depth: Option<usize>,
}

#[derive(Subcommand)]
pub enum Note {
    /// Free text
    Text { asset: String, text: String },
    /// Who owns it
    Owner { asset: String, name: String },
    /// A dashboard or app that reads it
    Link { asset: String, name: String, url: String },
    /// A table that it reads
    Reads { asset: String, table: String },
    /// How many days each refresh reloads
    Window { asset: String, days: u32 },
    /// When it is refreshed
    Schedule(Times),
    /// When it is mailed out
    Mailing(Times),
    /// How long its results are cached
    Cache { asset: String, seconds: u32 },
    /// It is shown inside another site or product
    Embedded { asset: String },
    /// Delete a note
    Remove { note: String },
}

#[derive(clap::Args)]
pub struct Times {
    pub asset: String,
    /// Such as 06:00
    #[arg(required = true)]
    pub times: Vec<civil::Time>,
    /// From Monday as 1. Every day by default
    #[arg(long, value_delimiter = ',')]
    pub weekdays: Vec<i8>,
    #[arg(long, default_value = "UTC")]
    pub timezone: String,
}
