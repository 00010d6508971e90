//! The context graph over dbt, the warehouse and BI: assets, their columns, and what reads what.
//!
//! This crate does no I/O and knows no file format. Importers hand it [`Fragment`]s.

mod asset;
mod copies;
mod dbt;
mod fragment;
mod gaps;
mod graph;
mod impact;
mod last_runs;
mod link;
mod loader;
mod measure;
mod note;
pub mod projects;
mod reach;
mod readers;
mod refresh;
mod resolve;
mod search;
mod twins;

pub use asset::{
    Asset, AssetId, AssetKind, AssetSummary, Column, ColumnRef, Definition, Language, Tool, Tracing,
};
pub use dbt::{DbtFacts, DbtTest, RunResult, RunStatus};
pub use fragment::{ColumnRead, Fragment, Mention, Problem, ProblemKind, Read, Skipped, Target};
pub use gaps::gaps_in_words;
pub use graph::{Direction, Graph};
pub use impact::Impact;
pub use last_runs::LastRuns;
pub use loader::loaders_in_words;
pub use measure::{Holds, Measure, MetricSql, Term};
pub use note::{Note, NoteBody};
pub use reach::{Bounds, Hit, PathStep, Reach, Reason};
pub use refresh::{Increment, Period, Periods, Refresh, RefreshPolicy};
pub use search::{SearchHit, SearchResults};
