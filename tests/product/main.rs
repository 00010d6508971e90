//! The `countersign` command on real PostgreSQL, DuckDB, dbt, git and keychain.

#![cfg(test)]

mod agents;
mod alarms;
mod audit;
mod causes;
mod changes;
mod cli;
mod connections;
mod costs;
mod demo;
mod deployment;
mod doctor;
mod drills;
mod formats;
mod governing;
mod graph;
mod history;
mod incidents;
mod last_runs;
mod leaks;
mod manual;
mod planned;
mod production;
mod projects;
mod second_thoughts;
mod services;
mod settings;
mod shop;
mod signing;
mod silent_changes;
mod store;
mod tasks;
mod team;
mod usage;
mod watching;
