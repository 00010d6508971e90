//! The team's metrics, check rules, links and contacts. The ledger keeps each as text, and knows who set it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RuleKind {
    Metric,
    Check,
    Link,
    /// Where a person gets their messages.
    Contact,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct RuleChange {
    pub kind: RuleKind,
    /// It replaces the rule of its kind that has this name.
    pub name: String,
    /// As JSON. Null removes the rule.
    pub definition: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    pub kind: RuleKind,
    pub name: String,
    pub definition: String,
    pub by: String,
    pub at: Timestamp,
}

/// A rule can mute a check, or run SQL with the conductor's login. So where others can write the
/// store, an unsigned entry neither adds one nor takes one away.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Rules {
    all: Vec<Rule>,
    signed: Vec<Rule>,
    /// The store has been a team's, wherever it is now.
    pub was_shared: bool,
}

impl Rules {
    /// Oldest first.
    pub fn in_force(&self, is_shared: bool) -> &[Rule] {
        if is_shared || self.was_shared { &self.signed } else { &self.all }
    }

    /// Those that count only on a store of one machine.
    pub fn unsigned(&self) -> impl Iterator<Item = &Rule> {
        self.all.iter().filter(|rule| !self.signed.contains(rule))
    }

    /// What a member must sign for the same rules to be in force on a shared store.
    pub fn to_sign(&self) -> Vec<RuleChange> {
        let is_gone = |old: &&Rule| self.all.iter().all(|it| !it.is(old.kind, &old.name));
        let removals = self.signed.iter().filter(is_gone).map(Rule::removal);
        let kept = |rule: &Rule| RuleChange {
            definition: Some(rule.definition.clone()),
            ..rule.removal()
        };
        removals.chain(self.unsigned().map(kept)).collect()
    }

    pub(crate) fn change(
        &mut self,
        changes: &[RuleChange],
        by: &str,
        at: Timestamp,
        is_signed: bool,
    ) {
        for rules in [&mut self.all].into_iter().chain(is_signed.then_some(&mut self.signed)) {
            for RuleChange { kind, name, definition } in changes.iter().cloned() {
                let old = rules.iter().position(|rule| rule.is(kind, &name));
                let place = old.map_or(rules.len()..rules.len(), |at| at..at + 1);
                let new = definition.map(|definition| Rule {
                    kind,
                    name,
                    definition,
                    by: by.to_owned(),
                    at,
                });
                rules.splice(place, new);
            }
        }
    }
}

impl Rule {
    pub fn is(&self, kind: RuleKind, name: &str) -> bool {
        self.kind == kind && self.name == name
    }

    pub fn removal(&self) -> RuleChange {
        RuleChange { kind: self.kind, name: self.name.clone(), definition: None }
    }
}
