//! BI files on disk, read as the engine reads them and linked into a graph.

#![cfg(test)]

mod damage;
mod finding;
mod flows;
mod folders;
mod limits;
mod paginated;
mod pbix;
mod power_bi;
mod queries;
mod reports;
mod samples;
mod saving;
mod secrets;
mod superset;
mod support;
mod tableau;
mod unused;
