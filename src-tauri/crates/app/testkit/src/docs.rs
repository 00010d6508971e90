//! The repository's generated files, and the examples in its manual.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../..").join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default().replace("\r\n", "\n")
}

/// With `REGENERATE` set, it writes the file first.
#[track_caller]
pub fn assert_generated(path: &str, content: &str) {
    let file = in_repository(path);
    if env::var_os("REGENERATE").is_some() {
        fs::write(&file, content).unwrap();
    }
    assert!(read(&file) == content, "{path} is out of date. Run this test with REGENERATE=1.");
}

/// The fenced blocks of one language on a page.
pub fn examples_on(page: &str, language: &str) -> Vec<String> {
    let text = read(&in_repository(page));
    let blocks = text.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n'))
        .map(str::to_owned)
        .collect()
}

/// The same for the README and every page in docs/.
pub fn examples(language: &str) -> Vec<String> {
    let names = fs::read_dir(in_repository("docs")).unwrap().map(|it| it.unwrap().file_name());
    let pages =
        names.map(|name| format!("docs/{}", name.display())).filter(|it| it.ends_with(".md"));
    pages.chain(["README.md".to_owned()]).flat_map(|page| examples_on(&page, language)).collect()
}

/// A Markdown table.
pub fn table<const N: usize>(
    heads: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let cell = |text: String| text.replace('|', "\\|").replace('\n', " ");
    let rows = rows.into_iter().map(|row| format!("| {} |\n", row.map(cell).join(" | ")));
    format!("| {} |\n|{}\n{}", heads.join(" | "), "---|".repeat(N), String::from_iter(rows))
}
