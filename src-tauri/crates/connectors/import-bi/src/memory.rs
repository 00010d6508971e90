//! Bounds what parsing costs. A flat file of tiny things takes a hundred times its size in memory,
//! so its things are counted before any parser sees them.

use countersign_base::{Code, Error, Result, files::MIB, json_size::JsonSize};
use serde_json::Value;

use crate::limits;

/// How many more bytes of memory one source may take, by a generous estimate.
#[derive(Clone, Copy)]
pub struct MemoryBudget(u64);

/// The text is held as it was read, as it was parsed, and in the assets that quote it.
const PER_BYTE: u64 = 3;
const PER_SIGN: u64 = 60;

/// Any text may be a query or a formula, in which a sign brings a token or two.
fn cost_in_code(byte: u8) -> u64 {
    match byte {
        b',' | b'(' | b'[' | b'{' | b'+' | b'*' | b'|' => PER_SIGN,
        _ => PER_BYTE,
    }
}

impl MemoryBudget {
    pub fn new() -> Self {
        Self(limits::PARSED_BYTES)
    }

    pub fn take_for_xml(&mut self, text: &str, label: &str) -> Result<()> {
        // A tag may have text before it, and a dot starts a part of a name.
        let cost = |byte| match byte {
            b'<' => 250,
            b'=' => 80,
            b'.' => PER_SIGN,
            _ => cost_in_code(byte),
        };
        self.take(text.bytes().map(cost).sum(), label)
    }

    pub fn take_for_json(&mut self, text: &str, label: &str) -> Result<()> {
        let JsonSize { values, objects, .. } = JsonSize::of(text);
        self.take(
            text.bytes().map(cost_in_code).sum::<u64>() + values * 200 + objects * 1_000,
            label,
        )
    }

    pub fn take_for_tmdl(&mut self, text: &str, label: &str) -> Result<()> {
        // A tab in an expression becomes four spaces.
        let cost = |byte| match byte {
            b'\n' => 500,
            b'\t' => 8 * PER_BYTE,
            _ => cost_in_code(byte),
        };
        self.take(text.bytes().map(cost).sum(), label)
    }

    fn take(&mut self, bytes: u64, label: &str) -> Result<()> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            Error::new(
                Code::TooLarge,
                format!(
                    "{label} holds too many things: reading it could take more than the limit of \
                     {} MiB of memory.",
                    limits::PARSED_BYTES / MIB
                ),
                "Check that it is the right file, or split it.",
            )
        })?;
        Ok(())
    }
}

/// JSON that a file keeps inside a string. It is parsed beside that file, so it gets less room.
pub fn inner_json(text: &str) -> Option<Value> {
    MemoryBudget(limits::PARSED_BYTES / 4).take_for_json(text, "").ok()?;
    serde_json::from_str(text).ok()
}
