use clap::Subcommand;
use countersign_baseline::{Grain, Sensitivity};
use countersign_detect::CheckKind;
use jiff::Timestamp;

use super::{Key, moment, named};

#[derive(clap::Args)]
#[group(skip)]
pub struct Rule {
    pub asset: String,
    /// unique, nulls, volume, freshness, schema, completeness, run, test, metric or sql
    #[arg(value_parser = named::<CheckKind>)]
    pub kind: CheckKind,
    #[arg(long, value_delimiter = ',')]
    pub columns: Vec<String>,
    #[arg(long)]
    pub mute: bool,
    /// A share from 0 to 1
    #[arg(long)]
    pub tolerance: Option<f64>,
    #[arg(long)]
    pub max_age_hours: Option<f64>,
    #[arg(long)]
    pub name: Option<String>,
    /// A query whose rows are failures. {table} stands for the asset
    #[arg(long)]
    pub sql: Option<String>,
}

#[derive(Subcommand)]
pub enum Metrics {
    /// Show each metric's newest value and range
    List,
    /// Define a metric, or change the one of that name
    Add {
        #[command(flatten)]
        metric: Metric,
        #[command(flatten)]
        key: Key,
    },
    /// List metrics to watch, from dbt's semantic layer and the measures that dashboards read
    Suggest {
        /// Watch these suggestions
        #[arg(long, value_name = "NAMES", value_delimiter = ',')]
        add: Option<Vec<String>>,
        /// Watch every suggestion
        #[arg(long, conflicts_with = "add")]
        add_all: bool,
        #[command(flatten)]
        key: Key,
    },
    /// Show a metric without saving it
    Preview(Metric),
    /// Stop watching a metric
    Remove {
        metric: String,
        #[command(flatten)]
        key: Key,
    },
    /// Give a value to a metric that is not read from the warehouse
    Push {
        metric: String,
        #[arg(value_parser = moment)]
        time: Timestamp,
        #[arg(allow_negative_numbers = true)]
        value: f64,
        #[arg(long)]
        segment: Option<String>,
    },
    /// Accept a change as lasting
    NewNormal {
        metric: String,
        #[arg(long)]
        segment: Option<String>,
        #[arg(long, value_parser = moment)]
        since: Option<Timestamp>,
    },
    /// Judge each row of a CSV on the rows before it
    Backtest {
        file: String,
        /// The zone of times that name none
        #[arg(long)]
        timezone: Option<String>,
        /// Whose public holidays to expect, or none. Otherwise it is inferred
        #[arg(long, value_name = "CODE")]
        country: Option<String>,
        /// low, normal or high
        #[arg(long, value_parser = named::<Sensitivity>)]
        sensitivity: Option<Sensitivity>,
    },
}

#[derive(clap::Args)]
pub struct Metric {
    pub name: String,
    pub asset: String,
    /// An aggregate, such as sum(amount). Leave it out to push values in
    #[arg(long)]
    pub value: Option<String>,
    #[arg(long)]
    pub time: Option<String>,
    /// hour, day or week
    #[arg(long, default_value = "day", value_parser = named::<Grain>)]
    pub grain: Grain,
    #[arg(long)]
    pub by: Option<String>,
    #[arg(long = "where")]
    pub filter: Option<String>,
    #[arg(long)]
    pub timezone: Option<String>,
    /// low, normal or high
    #[arg(long, value_parser = named::<Sensitivity>)]
    pub sensitivity: Option<Sensitivity>,
}

/// A time without a zone is UTC.
#[derive(Debug, clap::Args)]
pub struct Bucket {
    pub metric: String,
    /// Any moment in the bucket. A date is a day in the metric's own zone
    #[arg(long)]
    pub time: String,
    /// A value of the metric's `by`
    #[arg(long)]
    pub segment: Option<String>,
}
