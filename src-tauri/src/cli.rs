//! The `countersign` command.

mod runtime;

use std::{io, panic, process::ExitCode, thread};

fn main() -> io::Result<ExitCode> {
    // The main thread's stack is the platform's choice, and on Windows only 1 MiB.
    thread::Builder::new()
        .stack_size(runtime::STACK_BYTES)
        .spawn(|| Ok(runtime::start()?.block_on(countersign_cli::main())))?
        .join()
        .unwrap_or_else(|cause| panic::resume_unwind(cause))
}
