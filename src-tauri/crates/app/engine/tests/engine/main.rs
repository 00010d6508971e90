//! The engine in process, with a clock that the test sets and a stand-in for dbt.
#![cfg(test)]

mod checkpoint;
mod compiling;
mod imports;
mod machine;
mod rules;
mod time;
