//! The values that dbt last parsed the project with, which it keeps to know when to parse again.
//!
//! The file is MessagePack, as large as the manifest, and its layout changes with each release.
//! So it is searched for one map of strings, and not decoded.

use std::{path::Path, sync::LazyLock};

use regex::bytes::Regex;

use crate::artifacts;

const FILE: &str = "partial_parse.msgpack";
/// What dbt records for a variable that was not set.
const UNSET: &str = "DBT_DEFAULT_PLACEHOLDER";

static KEY: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?-u)\xA8env_vars").ok());

pub(super) fn variables(artifacts: &Path) -> Vec<(String, String)> {
    let bytes = artifacts::bytes(&artifacts.join(FILE)).unwrap_or_default();
    // Each file has the same key, with something other than a map of strings.
    let keys = KEY.iter().flat_map(|key| key.find_iter(&bytes));
    let pairs = keys.filter_map(|key| map(&mut &bytes[key.end()..])).flatten();
    pairs.filter(|(_, value)| value != UNSET).collect()
}

fn map(rest: &mut &[u8]) -> Option<Vec<(String, String)>> {
    let length = match number(rest, 1)? {
        marker @ 0x80..=0x8f => marker & 0x0f,
        0xde => number(rest, 2)?,
        _ => return None,
    };
    (0..length).map(|_| string(rest).zip(string(rest))).collect()
}

fn string(rest: &mut &[u8]) -> Option<String> {
    let length = match number(rest, 1)? {
        marker @ 0xa0..=0xbf => marker & 0x1f,
        0xd9 => number(rest, 1)?,
        0xda => number(rest, 2)?,
        _ => return None,
    };
    String::from_utf8(rest.split_off(..length)?.to_vec()).ok()
}

fn number(rest: &mut &[u8], bytes: usize) -> Option<usize> {
    Some(rest.split_off(..bytes)?.iter().fold(0, |number, byte| (number << 8) | usize::from(*byte)))
}
