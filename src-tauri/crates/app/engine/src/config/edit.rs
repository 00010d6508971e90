//! Changes `countersign.toml`, and keeps its comments and line ends.

use std::path::{Path, PathBuf};

use countersign_base::{Code, Error, Result, files};
use countersign_system::Secret;
use serde::Serialize;
use toml_edit::{Array, DocumentMut, Item, Table};

use super::file::{Config, FILE, SharedStore};

pub(crate) struct ConfigFile {
    path: PathBuf,
    document: DocumentMut,
    uses_crlf: bool,
}

impl ConfigFile {
    pub fn open(root: &Path) -> Result<Self> {
        let path = root.join(FILE);
        let text =
            if path.exists() { files::read_exactly(&path, files::MIB)? } else { String::new() };
        Config::parse(&text)?;
        let document = files::unix_lines(&text)
            .parse()
            .map_err(|_| Error::internal("a valid file could not be edited"))?;
        Ok(Self { path, document, uses_crlf: text.contains("\r\n") })
    }

    pub fn set_dbt(&mut self, key: &str, value: &str) {
        self.document.entry("dbt").or_insert(toml_edit::table())[key] = toml_edit::value(value);
    }

    pub fn set_in_project(&mut self, project: &str, key: &str, value: &str) {
        if project.is_empty() {
            return self.set_dbt(key, value);
        }
        let mut projects = Table::new();
        projects.set_implicit(true);
        let projects = self.document.entry("projects").or_insert(projects.into());
        projects[project].or_insert(toml_edit::table())[key] = toml_edit::value(value);
    }

    pub fn unset_dbt(&mut self, key: &str) {
        self.document
            .get_mut("dbt")
            .and_then(Item::as_table_like_mut)
            .and_then(|dbt| dbt.remove(key));
    }

    pub fn set_connection(&mut self, name: &str, connection: &impl Serialize) -> Result<()> {
        let mut connections = Table::new();
        connections.set_implicit(true);
        let connections = self.document.entry("connections").or_insert(Item::Table(connections));
        let mut table = connections
            .get(name)
            .cloned()
            .and_then(|item| item.into_table().ok())
            .unwrap_or_default();
        fill(&mut table, connection)?;
        ensure_no_secrets(&table)?;
        connections[name] = Item::Table(table);
        Ok(())
    }

    /// Also wherever `[dbt]` names it.
    pub fn remove_connection(&mut self, name: &str) {
        if let Some(connections) =
            self.document.get_mut("connections").and_then(Item::as_table_like_mut)
        {
            connections.remove(name);
        }
        if let Some(dbt) = self.document.get_mut("dbt").and_then(Item::as_table_like_mut) {
            for key in ["warehouse", "orchestrator", "artifacts_from"] {
                if dbt
                    .get(key)
                    .and_then(Item::as_str)
                    .is_some_and(|it| it.eq_ignore_ascii_case(name))
                {
                    dbt.remove(key);
                }
            }
        }
    }

    pub fn set_table(&mut self, name: &str, settings: &impl Serialize) -> Result<()> {
        let old = self.document.get(name).cloned().and_then(|item| item.into_table().ok());
        let mut table = old.unwrap_or_default();
        fill(&mut table, settings)?;
        ensure_no_secrets(&table)?;
        // A heading with nothing under it is left out.
        table.set_implicit(table.is_empty());
        self.document[name] = Item::Table(table);
        Ok(())
    }

    /// Replaces the entry at `index` of a `[[list]]`, or adds one.
    pub fn put(&mut self, list: &str, index: Option<usize>, entry: &impl Serialize) -> Result<()> {
        let tables = self.list(list)?;
        if let Some(table) = index.and_then(|index| tables.get_mut(index)) {
            return fill(table, entry);
        }
        let mut table = Table::new();
        fill(&mut table, entry)?;
        tables.push(table);
        Ok(())
    }

    pub fn remove(&mut self, list: &str, index: usize) -> Result<()> {
        self.list(list)?.remove(index);
        Ok(())
    }

    /// Makes a `[[list]]` that holds `old` hold `new`. An entry that stays keeps its place and its comment.
    pub fn replace<T: Serialize + PartialEq>(
        &mut self,
        list: &str,
        old: &[T],
        new: &[T],
    ) -> Result<()> {
        // An entry that is changed where it stands keeps its comments.
        if old.len() == new.len() {
            let mut changed =
                new.iter().enumerate().filter(|(place, entry)| old[*place] != **entry);
            return changed.try_for_each(|(place, entry)| self.put(list, Some(place), entry));
        }
        for (place, _) in old.iter().enumerate().rev().filter(|(_, entry)| !new.contains(entry)) {
            self.remove(list, place)?;
        }
        new.iter()
            .filter(|entry| !old.contains(entry))
            .try_for_each(|entry| self.put(list, None, entry))
    }

    /// Refuses a result that could not be read back.
    pub fn save(self) -> Result<()> {
        let text = self.document.to_string();
        Config::parse(&text)?;
        files::write(&self.path, if self.uses_crlf { text.replace('\n', "\r\n") } else { text })
    }

    fn list(&mut self, name: &str) -> Result<&mut toml_edit::ArrayOfTables> {
        let item = self.document.entry(name).or_insert(toml_edit::array());
        if item.is_array() {
            *item = Item::ArrayOfTables(
                std::mem::take(item).into_array_of_tables().unwrap_or_default(),
            );
        }
        let refusal = || {
            Error::new(
                Code::BadConfig,
                format!("`{name}` in {FILE} is not a list."),
                format!("Write each as [[{name}]]."),
            )
        };
        item.as_array_of_tables_mut().ok_or_else(refusal)
    }
}

fn ensure_no_secrets(table: &Table) -> Result<()> {
    table.iter().filter_map(|(_, item)| item.as_str()).try_for_each(ensure_no_secret)
}

/// Settings that are at their default are left out. A changed one keeps its comment.
fn fill(table: &mut Table, entry: &impl Serialize) -> Result<()> {
    let text = toml::to_string(entry).map_err(Error::internal)?;
    let mut new: DocumentMut = text.parse().map_err(Error::internal)?;
    new.retain(|_, item| {
        item.as_bool() != Some(false) && !item.as_array().is_some_and(Array::is_empty)
    });
    table.retain(|key, _| new.contains_key(key));
    for (key, item) in new.iter() {
        let mut item = item.clone();
        if let Some((old, new)) = table.get(key).and_then(Item::as_value).zip(item.as_value_mut()) {
            new.decor_mut().clone_from(old.decor());
        }
        table[key] = item;
    }
    Ok(())
}

/// Addresses are written to files, so this comes before anything is done with one.
pub(crate) fn ensure_no_secret(address: &str) -> Result<()> {
    match Secret::is_in(address) {
        false => Ok(()),
        true => Err(Error::new(
            Code::BadConfig,
            "The address holds a password, and no file may hold one.",
            "Take it out of the URL. Keep it in the keychain, or in an environment variable.",
        )),
    }
}

pub(crate) fn name_store(root: &Path, shared: &SharedStore) -> Result<()> {
    let mut file = ConfigFile::open(root)?;
    file.set_table("store", shared)?;
    file.save()
}
