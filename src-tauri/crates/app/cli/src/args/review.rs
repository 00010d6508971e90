use countersign_review::ChangeVerdict;

use super::named;

#[derive(clap::Args)]
pub struct Review {
    #[arg(required_unless_present_any = ["base", "pull"], conflicts_with_all = ["base", "pull"])]
    pub proposal: Option<String>,
    /// Review the working tree against this branch or commit
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Review this branch or commit in place of the working tree
    #[arg(long, value_name = "REF", requires = "base")]
    pub head: Option<String>,
    /// A GitHub pull request. Without --base, it is fetched and reviewed
    #[arg(long, value_name = "NUMBER")]
    pub pull: Option<u32>,
    /// Keep one comment on the pull request up to date
    #[arg(long, requires = "pull")]
    pub comment: bool,
    /// The dbt project. Otherwise the one that the change is in
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
    /// Show the range and the top values of each column that differs
    #[arg(long)]
    pub values: bool,
    /// Show a few of the rows that differ
    #[arg(long)]
    pub samples: bool,
    /// Compare only the rows from this day on
    #[arg(long, value_name = "DATE")]
    pub since: Option<jiff::civil::Date>,
    /// Compare large tables whole, and not on their last 30 days
    #[arg(long, conflicts_with = "since")]
    pub whole: bool,
    /// Ask the owners to sign the branch on its numbers, for this reason
    #[arg(long, value_name = "REASON", conflicts_with_all = ["proposal", "comment", "values", "samples"])]
    pub propose: Option<String>,
    /// The verdicts that fail a pipeline: breaking, exposes_data, unknown, changes_numbers or risky
    #[arg(long, value_name = "VERDICTS", value_delimiter = ',', value_parser = named::<ChangeVerdict>)]
    #[arg(default_value = "breaking,exposes_data,unknown,changes_numbers")]
    pub fail_on: Vec<ChangeVerdict>,
}
