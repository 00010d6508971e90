//! Reads Tableau, Power BI and Superset files into graph fragments.
//!
//! [`find`] lists the sources under a path, and [`BiSource::read`] turns one into assets, the
//! warehouse tables that they read, and problems. Tying those tables to dbt is the graph's job.
//!
//! Nothing here connects to anything, or runs a query or a template. Whatever may read a table
//! that cannot be identified becomes a problem, so lineage is never lost in silence.

mod draft;
mod find;
mod formulas;
mod limits;
mod measures;
mod memory;
mod namespace;
mod paths;
mod powerbi;
mod quoting;
mod rows;
mod secrets;
mod source;
mod sql;
mod superset;
mod tableau;
#[cfg(test)]
mod testing;
mod texts;
mod unread;
mod xml;

pub use find::{Found, find};
pub use source::BiSource;
