//! The environment variables that a project reads, whose values dbt compiles into its SQL.

mod parse_cache;
mod withhold;

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use countersign_base::{Result, files, scrub::Scrubber};
use rayon::prelude::*;
use regex::Regex;
use walkdir::WalkDir;

use crate::{
    artifacts::{self, MANIFEST},
    checkout::is_an_environment,
};

const CALL: &str = "env_var";
const SOURCE_EXTENSIONS: [&str; 7] = ["sql", "yml", "yaml", "py", "md", "jinja", "j2"];
const LARGEST_SOURCE: u64 = 16 * files::MIB;
/// A shorter value is far more likely a switch than a secret, and hiding it would garble text.
const SHORTEST_VALUE: usize = 6;
const SHORTEST_SECRET: usize = 4;
const SECRET_WORDS: [&str; 7] = ["KEY", "PASS", "PEPPER", "PIN", "SALT", "SECRET", "TOKEN"];
const SWITCHES: [&str; 10] = [
    "default",
    "development",
    "disabled",
    "enabled",
    "ephemeral",
    "false",
    "incremental",
    "production",
    "staging",
    "true",
];

/// In a file or inside the manifest's JSON. `whole` is missing when the name is computed.
static CALLS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x) env_var \s* \( (?: \s | \\[nrt] )* (?: var \s* = \s* )?
        (?: \\* ['"]+ (?<name> [\w.-]* ) (?<whole> \\* ['"]+ (?: \s | \\[nrt] )* [,)] )? )?"#,
    )
    .ok()
});
/// The names in a manifest that the graph is made of.
static NAMES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#""(?:unique_id|database|schema|alias|identifier)": ?"[^"]*""#).ok()
});
static TIME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^\d{4}-\d\d-\d\d(?:[ T][\d:.]+(?:Z|[+-][\d:]+)?)?$").ok());

/// Has no `Debug`, since it holds the values.
#[derive(Default)]
pub struct Variables {
    names: BTreeSet<String>,
    /// The starts of names that Jinja computes.
    prefixes: BTreeSet<String>,
    /// Whether anything calls `env_var()` at all.
    is_any_read: bool,
    /// The checkout's files that call it, by their path in the project. `None` without a checkout.
    callers: Option<BTreeMap<String, String>>,
    pub scrubber: Scrubber,
}

impl Variables {
    /// Takes the values from this process, and from dbt's record of what it parsed with.
    /// Files that cannot be read are passed over, as dbt could not compile them either.
    /// Each project is its checkout and its artifacts.
    pub fn read(projects: &[(Option<PathBuf>, Option<PathBuf>)]) -> Result<Self> {
        let mut variables = Self { callers: Some(BTreeMap::new()), ..Self::default() };
        let (mut manifests, mut cached) = (Vec::new(), Vec::new());
        for (project, artifacts) in projects.iter().map(|(a, b)| (a.as_deref(), b.as_deref())) {
            let callers = project.filter(|it| it.is_dir()).map(|it| callers_in(it, artifacts));
            let manifest =
                artifacts.and_then(|folder| artifacts::text(&folder.join(MANIFEST)).ok());
            // What cannot be searched may call it.
            variables.is_any_read |= manifest.is_none();
            callers
                .iter()
                .flat_map(BTreeMap::values)
                .chain(&manifest)
                .for_each(|text| variables.add_calls(text));
            variables.callers = variables.callers.take().zip(callers).map(|(mut all, own)| {
                own.into_iter()
                    .for_each(|(path, text)| all.entry(path).or_default().push_str(&text));
                all
            });
            cached.extend(
                artifacts
                    .filter(|_| variables.is_any_read)
                    .into_iter()
                    .flat_map(parse_cache::variables),
            );
            manifests.extend(manifest);
        }
        variables.names.extend(cached.iter().map(|(name, _)| name.clone()));
        let own = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut values: Vec<_> = own.filter(|(name, _)| variables.reads(name)).collect();
        values.extend(cached);
        values.retain(|(name, value)| !is_harmless(name, value) && !variables.spells_out(value));
        manifests.iter().for_each(|manifest| drop_names(&mut values, manifest));
        variables.scrubber = Scrubber::new(values.iter().map(|(name, value)| (&**name, &**value)))?;
        Ok(variables)
    }

    /// Only of a variable that the project reads, since the name comes from text that others can
    /// write. dbt allows none of its own secrets in a model.
    pub fn value_of(&self, name: &str) -> Option<String> {
        env::var(name).ok().filter(|_| self.reads(name) && !name.starts_with("DBT_ENV_SECRET"))
    }

    fn reads(&self, name: &str) -> bool {
        self.names.contains(name) || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    fn add_calls(&mut self, text: &str) {
        for call in CALLS.iter().flat_map(|calls| calls.captures_iter(text)) {
            self.is_any_read = true;
            let Some(name) = call.name("name").filter(|name| !name.is_empty()) else { continue };
            let list =
                if call.name("whole").is_some() { &mut self.names } else { &mut self.prefixes };
            list.insert(name.as_str().to_owned());
        }
    }

    /// As a default, or as what the value is compared with. Then it is no secret.
    fn spells_out(&self, value: &str) -> bool {
        let quoted = [format!("'{value}'"), format!("\"{value}\"")];
        let lines = self.callers.iter().flat_map(BTreeMap::values).flat_map(|text| text.lines());
        lines
            .filter(|line| line.contains(CALL))
            .any(|line| quoted.iter().any(|it| line.contains(it)))
    }
}

fn is_harmless(name: &str, value: &str) -> bool {
    let (name, value) = (name.to_ascii_uppercase(), value.trim());
    let is_secret = SECRET_WORDS.iter().any(|word| name.contains(word));
    value.len() < if is_secret { SHORTEST_SECRET } else { SHORTEST_VALUE }
        || SWITCHES.contains(&&*value.to_lowercase())
        || TIME.as_ref().is_some_and(|time| time.is_match(value))
}

/// What is part of the name of a schema or a table is there for all to see.
fn drop_names(values: &mut Vec<(String, String)>, manifest: &str) {
    if values.is_empty() {
        return;
    }
    let fields = NAMES.iter().flat_map(|names| names.find_iter(manifest));
    let names: BTreeSet<_> = fields.filter_map(|field| field.as_str().split('"').nth(3)).collect();
    let names = Vec::from_iter(names).join("\n").to_lowercase();
    values.retain(|(_, value)| !names.contains(&value.trim().to_lowercase()));
}

/// Packages are searched too. A profile's variables never reach SQL.
fn callers_in(project: &Path, artifacts: Option<&Path>) -> BTreeMap<String, String> {
    let walk = WalkDir::new(project).follow_links(true).into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_output = entry.depth() == 1 && ["target", "logs"].contains(&&*name);
        let is_foreign =
            name.starts_with('.') || ["node_modules", "profiles.yml"].contains(&&*name);
        entry.depth() == 0
            || !(is_output
                || is_foreign
                || Some(entry.path()) == artifacts
                || (entry.file_type().is_dir() && is_an_environment(entry.path())))
    });
    let is_source = |path: &Path| {
        path.extension()
            .is_some_and(|own| SOURCE_EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it)))
    };
    let paths: Vec<_> =
        walk.flatten().map(|entry| entry.into_path()).filter(|it| is_source(it)).collect();
    let caller = |path: &std::path::PathBuf| {
        let text =
            files::read_text(path, LARGEST_SOURCE).ok().filter(|text| text.contains(CALL))?;
        Some((files::relative(path, project), text))
    };
    paths.par_iter().filter_map(caller).collect()
}
