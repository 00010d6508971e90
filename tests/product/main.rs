//! The `countersign` command on real PostgreSQL, DuckDB, dbt, git and keychain.

#![cfg(test)]

mod cli;
mod demo;
mod drills;
mod incidents;
mod shop;
mod signing;

#[test]
fn the_windows_types_are_those_of_the_engine() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/ui/src/api/bindings.ts");
    let current = countersign_api::typescript();
    if std::env::var_os("UPDATE_BINDINGS").is_some() {
        std::fs::write(path, &current).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == current,
        "Run this test with UPDATE_BINDINGS=1."
    );
}
