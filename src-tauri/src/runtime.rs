//! The threads that both programs run the engine on.

use std::io;

use tokio::runtime::{Builder, Runtime};

/// The deepest operations need more than the 2 MiB that a thread usually gets.
pub const STACK_BYTES: usize = 16 << 20;

pub fn start() -> io::Result<Runtime> {
    Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build()
}
