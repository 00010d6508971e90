//! BI files on disk, read as the engine reads them and linked into a graph.

#![cfg(test)]

mod damage;
mod finding;
mod limits;
mod power_bi;
mod queries;
mod reports;
mod samples;
mod saving;
mod secrets;
mod superset;
mod support;
mod tableau;
