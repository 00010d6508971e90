use clap::Subcommand;
use countersign_detect::Expect;
use jiff::civil::Date;

use super::named;

#[derive(Subcommand)]
pub enum Calendar {
    /// Choose whose public holidays to expect
    Country {
        /// Such as US or DE-BY, or none. Leave it out to have it inferred
        code: Option<String>,
    },
    /// Add a sale, a shutdown or the like, in place of any of that name
    Add {
        name: String,
        /// Such as 2026-11-27
        from: Date,
        to: Option<Date>,
        /// They come on the same dates each year
        #[arg(long)]
        yearly: bool,
        /// more or less. Otherwise either is normal
        #[arg(long, value_parser = named::<Expect>)]
        expect: Option<Expect>,
    },
    /// Remove special days
    Remove { name: String },
}
