//! The `countersign` command on real PostgreSQL, DuckDB, dbt, git and keychain.

#![cfg(test)]

mod agents;
mod audit;
mod cli;
mod connections;
mod demo;
mod doctor;
mod drills;
mod formats;
mod governing;
mod graph;
mod incidents;
mod last_runs;
mod leaks;
mod manual;
mod services;
mod settings;
mod shop;
mod signing;
mod store;
mod tasks;
mod team;
mod usage;
