//! Which files of a target folder are read, and the limits on them.

use std::path::{Path, PathBuf};

use countersign_base::{Code, Error, Result, files};

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const CATALOG: &str = "catalog.json";
pub(crate) const RUN_RESULTS: &str = "run_results.json";
pub(crate) const FRESHNESS: &str = "sources.json";

const MAX_BYTES: u64 = 1024 * files::MIB;
const MAX_NESTING: usize = 100;

/// The files in `artifacts` that [`Project::read`](crate::Project::read) would use.
pub fn artifact_files(artifacts: &Path) -> Vec<PathBuf> {
    let paths = [MANIFEST, CATALOG, RUN_RESULTS, FRESHNESS].map(|name| artifacts.join(name));
    paths.into_iter().filter(|path| path.exists()).collect()
}

/// The text of a JSON artifact that is within the limits.
pub(crate) fn read(path: &Path) -> Result<String> {
    let text = files::read_text(path, MAX_BYTES)?;
    let Some(non_finite) = scan(&text) else {
        return Err(Error::new(
            Code::TooLarge,
            format!("{} is nested more than {MAX_NESTING} levels deep.", path.display()),
            "Check that dbt wrote this file.",
        ));
    };
    Ok(if non_finite.is_empty() { text } else { with_nulls(&text, &non_finite) })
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
            b'N' | b'I' | b'-' => {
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

fn closing_quote(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes.get(at) {
            None | Some(b'"') => return at,
            Some(b'\\') => at += 2,
            Some(_) => at += 1,
        }
    }
}

fn with_nulls(text: &str, words: &[(usize, &str)]) -> String {
    let (mut mended, mut copied) = (String::with_capacity(text.len() + words.len()), 0);
    for (at, word) in words {
        mended.push_str(&text[copied..*at]);
        mended.push_str("null");
        copied = at + word.len();
    }
    mended + &text[copied..]
}
