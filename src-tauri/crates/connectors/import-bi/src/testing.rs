//! What the crate's tests share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Runs `test` with as much stack as a source has while it is read.
pub fn with_reader_stack(test: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(crate::source::STACK_BYTES);
        thread.spawn_scoped(scope, test).unwrap().join().unwrap();
    });
}
