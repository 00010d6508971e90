//! The dbt commands that rebuild a set of models.

use countersign_base::words;
use countersign_graph::Asset;

use crate::Rerun;

pub(crate) struct Rebuild<'a> {
    pub model: &'a Asset,
    pub is_incremental: bool,
    /// Why an incremental run is not enough.
    pub full_refresh: Option<String>,
}

const BUILD: &str = "build";
const FULL_REFRESH: &str = "--full-refresh";
/// Leaves out the tests that also read a model which a later command rebuilds.
const OWN_TESTS: &str = "--indirect-selection=buildable";
const SELECT: &str = "--select";

impl Rerun {
    /// Every word of a command but those that each rerun has. In one of ours, they name models.
    /// A command that selects nothing builds everything, and gives `*`.
    pub fn selectors(command: &[String]) -> Vec<&str> {
        let is_usual = |word: &&str| [BUILD, FULL_REFRESH, OWN_TESTS, SELECT].contains(word);
        let words = command.iter().map(String::as_str).filter(|word| !is_usual(word));
        Some(words.collect::<Vec<_>>()).filter(|words| !words.is_empty()).unwrap_or(vec!["*"])
    }

    pub fn is_full_refresh(command: &[String]) -> bool {
        command.iter().any(|word| word == FULL_REFRESH)
    }

    /// `--full-refresh` applies to all that a command selects, so the models, which come parents
    /// first, are split wherever that changes.
    pub(crate) fn of(rebuilds: &[Rebuild]) -> Self {
        let mut rerun = Self::default();
        let mut groups: Vec<(Option<bool>, Vec<String>)> = Vec::new();
        for Rebuild { model, is_incremental, full_refresh } in rebuilds {
            let selector = model.dbt.as_ref().map_or(model.name.clone(), |dbt| dbt.selector());
            let wanted = is_incremental.then_some(full_refresh.is_some());
            match groups
                .last_mut()
                .filter(|(flag, _)| flag.is_none() || wanted.is_none() || *flag == wanted)
            {
                Some((flag, selectors)) => {
                    *flag = flag.or(wanted);
                    selectors.push(selector.clone());
                }
                None => groups.push((wanted, vec![selector.clone()])),
            }
            if let Some(why) = full_refresh {
                rerun.reasons.push(format!("{} is rebuilt from scratch: {why}.", model.name));
                rerun.full_refresh.push(selector.clone());
            }
            rerun.models.push(selector);
        }
        let kept = rebuilds
            .iter()
            .filter(|rebuild| rebuild.is_incremental && rebuild.full_refresh.is_none());
        let kept = words::list(kept.map(|rebuild| &rebuild.model.name));
        rerun.reasons.extend(
            (!kept.is_empty()).then(|| format!("An incremental run is enough for {kept}.")),
        );
        for (flag, selectors) in groups {
            let mut command = vec![BUILD.to_owned()];
            command.extend((flag == Some(true)).then(|| FULL_REFRESH.to_owned()));
            command.extend([OWN_TESTS, SELECT].map(String::from));
            command.extend(selectors);
            rerun.commands.push(command);
        }
        rerun
    }
}
