//! Domains: which assets belong together, and who signs for them.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use countersign_base::{Code, Error, Result, words};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use wildmatch::WildMatch;

use crate::People;

const MAX_SELECTORS: usize = 100;
const MAX_TEXT_CHARS: usize = 200;
const LIFETIME_HOURS: RangeInclusive<u32> = 1..=24 * 30;
const PROVEN_AFTER: RangeInclusive<u32> = 1..=100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Domain {
    pub name: String,
    /// An asset belongs when any of them selects it. The default domain has none.
    pub selectors: Vec<Selector>,
    /// Members' names.
    pub owners: Vec<String>,
    /// How many owners must sign a fix, or a raise of a level.
    pub quorum: u32,
    /// Who hears of a request that nobody answered. When empty, the admins.
    pub escalation: String,
    pub lifetime_hours: u32,
    /// How many fixes of a class must verify in a row before it can go above L2.
    pub proven_after: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Selector {
    pub by: SelectBy,
    /// `*` and `?` are wildcards, and case does not count. A path selects all that is under it.
    pub pattern: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SelectBy {
    Group,
    Tag,
    Path,
    Name,
}

/// What selectors can see of an asset, or of a file that defines none.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: String,
    pub group: Option<String>,
    pub tags: Vec<String>,
    pub path: Option<String>,
}

impl Domain {
    /// Holds every asset that no other domain selects.
    pub const DEFAULT: &str = "default";

    pub fn new(name: &str) -> Self {
        Self {
            name: name.trim().to_lowercase(),
            selectors: Vec::new(),
            owners: Vec::new(),
            quorum: 1,
            escalation: String::new(),
            lifetime_hours: 72,
            proven_after: 3,
        }
    }

    pub fn is_default(&self) -> bool {
        self.name == Self::DEFAULT
    }

    pub fn lifetime(&self) -> SignedDuration {
        SignedDuration::from_hours(self.lifetime_hours.into())
    }

    /// With its name in lower case, and each owner named once, as the ledger names them.
    pub fn tidied(mut self, people: &People) -> Result<Self> {
        self.name = self.name.trim().to_lowercase();
        self.escalation = self.escalation.trim().to_owned();
        let owners = self.owners.iter().map(|name| Ok(people.named(name)?.name.clone()));
        self.owners = owners.collect::<Result<_>>()?;
        self.owners.sort();
        self.owners.dedup();
        Ok(self)
    }

    fn ensure_valid(&self, people: &People) -> Result<()> {
        let is_line = |text: &str| {
            text.chars().count() <= MAX_TEXT_CHARS && !text.chars().any(char::is_control)
        };
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | ' ');
        let is_pattern = |selector: &Selector| {
            is_line(&selector.pattern) && !plain(&selector.pattern).is_empty()
        };
        let rules = [
            (
                !self.name.is_empty() && is_line(&self.name) && self.name.chars().all(is_word),
                "A domain's name is letters, digits, spaces, - and _.",
            ),
            (
                self.is_default() || !self.selectors.is_empty(),
                "A domain needs a selector, such as tag:finance.",
            ),
            (
                !self.is_default() || self.selectors.is_empty(),
                "The default domain takes no selector: it holds what no other domain selects.",
            ),
            (
                self.selectors.len() <= MAX_SELECTORS && self.selectors.iter().all(is_pattern),
                "A domain has at most 100 selectors, each of 1 to 200 characters.",
            ),
            (!self.owners.is_empty(), "A domain needs an owner."),
            (
                (1..=self.owners.len()).contains(&(self.quorum as usize)),
                "The quorum is from 1 to the number of owners.",
            ),
            (is_line(&self.escalation), "The escalation contact is one line of 200 characters."),
            (LIFETIME_HOURS.contains(&self.lifetime_hours), "A request lives 1 to 720 hours."),
            (PROVEN_AFTER.contains(&self.proven_after), "A class is proven after 1 to 100 fixes."),
            (self.clone().tidied(people)? == *self, "The domain names an owner twice."),
        ];
        match rules.into_iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => Err(Error::new(Code::BadInput, rule, "Correct it, and save again.")),
            None => Ok(()),
        }
    }
}

impl Selector {
    pub fn selects(&self, target: &Target) -> bool {
        let pattern = WildMatch::new(&plain(&self.pattern));
        let matches = |text: &String| pattern.matches(&plain(text));
        match self.by {
            SelectBy::Group => target.group.iter().any(matches),
            SelectBy::Tag => target.tags.iter().any(matches),
            SelectBy::Name => matches(&target.name),
            SelectBy::Path => target.path.as_deref().map(plain).is_some_and(|path| {
                let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
                pattern.matches(&path) || folders.any(|folder| pattern.matches(folder))
            }),
        }
    }
}

/// One spelling of a name or a path, however it was typed.
fn plain(text: &str) -> String {
    let text = text.trim().replace('\\', "/").to_lowercase();
    text.trim_start_matches("./").trim_matches('/').to_owned()
}

impl SelectBy {
    const ALL: [Self; 4] = [Self::Group, Self::Tag, Self::Path, Self::Name];

    fn word(self) -> &'static str {
        match self {
            Self::Group => "group",
            Self::Tag => "tag",
            Self::Path => "path",
            Self::Name => "name",
        }
    }
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let selector = text.split_once(':').and_then(|(word, pattern)| {
            let is_meant = |by: &SelectBy| by.word().eq_ignore_ascii_case(word.trim());
            let by = SelectBy::ALL.into_iter().find(is_meant)?;
            Some(Self { by, pattern: pattern.trim().to_owned() })
        });
        selector.ok_or_else(|| {
            let message = "A selector starts with group:, tag:, path: or name:.";
            Error::new(Code::BadInput, message, "Write one such as tag:finance.")
        })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.by.word(), self.pattern)
    }
}

/// The default domain comes first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Domains(Vec<Domain>);

impl Default for Domains {
    fn default() -> Self {
        Self(vec![Domain::new(Domain::DEFAULT)])
    }
}

impl Domains {
    pub fn all(&self) -> &[Domain] {
        &self.0
    }

    pub fn named(&self, name: &str) -> Result<&Domain> {
        self.0.iter().find(|domain| domain.name == name.trim().to_lowercase()).ok_or_else(|| {
            let names = words::list(self.0.iter().map(|domain| &domain.name));
            let message = format!("There is no domain called \"{name}\".");
            Error::new(Code::NotFound, message, format!("The domains are {names}."))
        })
    }

    /// Every domain that holds one of `targets`. There is always at least one.
    pub fn of(&self, targets: &[Target]) -> Vec<&Domain> {
        let holds = |domain: &Domain, target| domain.selectors.iter().any(|s| s.selects(target));
        let is_unclaimed = |target| !self.0.iter().any(|domain| holds(domain, target));
        let is_needed = |domain: &&Domain| match domain.is_default() {
            true => targets.is_empty() || targets.iter().any(is_unclaimed),
            false => targets.iter().any(|target| holds(domain, target)),
        };
        self.0.iter().filter(is_needed).collect()
    }

    /// The shortest lifetime among the domains of `targets`.
    pub fn lifetime(&self, targets: &[Target]) -> SignedDuration {
        self.of(targets).into_iter().map(Domain::lifetime).min().unwrap_or_default()
    }

    /// Gives the domain that it replaces.
    pub(crate) fn set(&mut self, domain: Domain, people: &People) -> Result<Option<Domain>> {
        domain.ensure_valid(people)?;
        match self.0.iter_mut().find(|old| old.name == domain.name) {
            Some(old) => return Ok(Some(std::mem::replace(old, domain))),
            None => self.0.push(domain),
        }
        Ok(None)
    }

    /// Gives the name that it had.
    pub(crate) fn remove(&mut self, name: &str) -> Result<String> {
        let domain = self.named(name)?.clone();
        if domain.is_default() {
            let message = "The default domain cannot be removed.";
            return Err(Error::new(Code::BadInput, message, "Change its owners instead."));
        }
        self.0.retain(|other| *other != domain);
        Ok(domain.name)
    }

    pub(crate) fn add_owner(&mut self, name: &str, owner: &str, people: &People) -> Result<()> {
        let mut domain = self.named(name)?.clone();
        domain.owners.push(owner.to_owned());
        let domain = domain.tidied(people)?;
        self.0
            .iter_mut()
            .filter(|old| old.name == domain.name)
            .for_each(|old| *old = domain.clone());
        Ok(())
    }

    /// The quorums stay, so losing an owner never makes a domain easier to sign for.
    pub(crate) fn remove_owner(&mut self, owner: &str) {
        self.0.iter_mut().for_each(|domain| domain.owners.retain(|name| name != owner));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_match_however_they_are_typed() {
        let target = Target {
            name: "fct_orders".into(),
            group: Some("Finance".into()),
            tags: vec!["daily".into(), "pii".into()],
            path: Some("models\\marts\\fct_orders.sql".into()),
        };
        let selects = |text: &&str| text.parse::<Selector>().unwrap().selects(&target);
        let hits =
            ["group:finance", "TAG: PII", "name:fct_*", "path:./Models/marts/", "path:*.sql"];
        let misses = ["group:fin", "tag:finance", "name:fct", "path:models/mart", "path:marts"];
        assert_eq!(hits.iter().find(|text| !selects(text)), None);
        assert_eq!(misses.iter().find(|text| selects(text)), None);
        assert!("finance".parse::<Selector>().is_err());
    }
}
