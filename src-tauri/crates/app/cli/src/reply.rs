//! What a command prints, and its exit code.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use countersign_base::Error;

use crate::terminal::printable;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Fine = 0,
    Findings = 1,
    Refused = 2,
}

pub struct Reply {
    pub text: String,
    pub exit: Exit,
}

impl Reply {
    pub fn print(self) -> ExitCode {
        let line_end = if self.text.is_empty() { "" } else { "\n" };
        match write!(io::stdout(), "{}{line_end}", self.text.trim_end()) {
            // A reader such as `head` may leave early.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                ExitCode::from(Exit::Refused as u8)
            }
            _ => ExitCode::from(self.exit as u8),
        }
    }

    pub fn refusal(error: &Error, as_json: bool) -> ExitCode {
        if as_json {
            return Self {
                text: serde_json::json!({ "error": error }).to_string(),
                exit: Exit::Refused,
            }
            .print();
        }
        writeln!(
            io::stderr(),
            "{}",
            printable(&format!("error: {}\n hint: {}", error.message, error.hint))
        )
        .ok();
        ExitCode::from(Exit::Refused as u8)
    }
}
