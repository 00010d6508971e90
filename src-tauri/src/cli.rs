//! The `countersign` command.

use std::{io, panic, process::ExitCode, thread};

use tokio::runtime::Runtime;

fn main() -> io::Result<ExitCode> {
    // A new thread has 2 MiB of stack on every platform. The main one has only 1 MiB on Windows.
    thread::spawn(|| Ok(Runtime::new()?.block_on(Box::pin(countersign_cli::main()))))
        .join()
        .unwrap_or_else(|cause| panic::resume_unwind(cause))
}
