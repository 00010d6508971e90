//! Which files of a target folder are read, and the limits on them.

use std::{
    hint::black_box,
    path::{Path, PathBuf},
};

use countersign_base::{
    Code, Error, Result, files,
    json_size::{JsonSize, closing_quote},
};

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const CATALOG: &str = "catalog.json";
pub(crate) const RUN_RESULTS: &str = "run_results.json";
pub(crate) const FRESHNESS: &str = "sources.json";

const MAX_BYTES: u64 = 1024 * files::MIB;
const MAX_NESTING: usize = 100;
const MAX_NON_FINITE: usize = 1_000_000;
/// A project of 20,000 models with their tests has some 200,000.
const MAX_IN_LONG_LISTS: u64 = 5_000_000;

/// The files in `artifacts` that [`Project::read`](crate::Project::read) would use.
pub fn artifact_files(artifacts: &Path) -> Vec<PathBuf> {
    let paths = [MANIFEST, CATALOG, RUN_RESULTS, FRESHNESS].map(|name| artifacts.join(name));
    paths.into_iter().filter(|path| path.exists()).collect()
}

/// The text of a JSON artifact that is within the limits.
pub(crate) fn read(path: &Path) -> Result<String> {
    let text = text(path)?;
    let size = JsonSize::of(&text);
    if size.in_long_lists > MAX_IN_LONG_LISTS {
        return Err(Error::new(
            Code::TooLarge,
            format!("{} lists more than {MAX_IN_LONG_LISTS} things.", path.display()),
            "Check that dbt wrote this file.",
        ));
    }
    // An item of a long list may be a node or a column, which ends up in the graph and the store.
    let parsed = size.values * 48 + size.objects * 100 + size.in_long_lists * 4_500;
    ensure_memory(path, text.len() as u64 * 3 + parsed)?;
    let Some(non_finite) = scan(&text) else {
        return Err(Error::new(
            Code::TooLarge,
            format!("{} is nested more than {MAX_NESTING} levels deep.", path.display()),
            "Check that dbt wrote this file.",
        ));
    };
    Ok(if non_finite.is_empty() { text } else { with_nulls(&text, &non_finite) })
}

/// The text of an artifact that is only searched.
pub(crate) fn text(path: &Path) -> Result<String> {
    let bytes = bytes(path)?;
    // Any other encoding is decoded into a copy, which may be three times as long.
    if !bytes.starts_with(b"{") || bytes.get(1) == Some(&0) || str::from_utf8(&bytes).is_err() {
        ensure_memory(path, bytes.len() as u64 * 4)?;
    }
    Ok(files::decode(bytes))
}

pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    let size = path.metadata().map_or(0, |file| file.len());
    ensure_memory(path, if size > MAX_BYTES { 0 } else { size })?;
    files::read(path, MAX_BYTES)
}

/// Running out of memory ends the process, so it is asked for first. None of it is touched.
fn ensure_memory(path: &Path, bytes: u64) -> Result<()> {
    let mut room = Vec::<u8>::new();
    let is_free = usize::try_from(bytes).is_ok_and(|bytes| room.try_reserve_exact(bytes).is_ok());
    black_box(room);
    is_free.then_some(()).ok_or_else(|| {
        Error::new(
            Code::TooLarge,
            format!(
                "Reading {} may take {} MiB of memory, which this process cannot get.",
                path.display(),
                bytes.div_ceil(files::MIB)
            ),
            "Check that dbt wrote this file, or allow Countersign more memory.",
        )
    })
}

pub(crate) fn malformed(name: &str, cause: &serde_json::Error) -> Error {
    Error::new(
        Code::Unreadable,
        format!("{name} is not as dbt writes it: {cause}."),
        "If dbt is still running, wait for it. Otherwise have dbt write the file again.",
    )
}

/// Where Python wrote a number that JSON does not have, or `None` for text nested too deeply.
fn scan(text: &str) -> Option<Vec<(usize, &'static str)>> {
    let bytes = text.as_bytes();
    let (mut at, mut depth, mut non_finite) = (0, 0_usize, Vec::new());
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = closing_quote(bytes, at + 1),
            b'[' | b'{' if depth == MAX_NESTING => return None,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            // Past that many they are left for the parser to refuse.
            b'N' | b'I' | b'-' if non_finite.len() < MAX_NON_FINITE => {
                let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
                if let Some(word) = words.find(|word| bytes[at..].starts_with(word.as_bytes())) {
                    non_finite.push((at, word));
                    at += word.len() - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    Some(non_finite)
}

fn with_nulls(text: &str, words: &[(usize, &str)]) -> String {
    let (mut fixed, mut copied) = (String::with_capacity(text.len() + words.len()), 0);
    for (at, word) in words {
        fixed.push_str(&text[copied..*at]);
        fixed.push_str("null");
        copied = at + word.len();
    }
    fixed + &text[copied..]
}
