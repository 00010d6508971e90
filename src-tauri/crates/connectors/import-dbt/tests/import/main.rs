//! The dbt connector on artifacts that each test writes for itself.

#![cfg(test)]

mod checkout;
mod columns;
mod facts;
mod fixture;
mod fuzz;
mod last_runs;
mod leaks;
mod metrics;
mod reading;
mod uncompiled;
