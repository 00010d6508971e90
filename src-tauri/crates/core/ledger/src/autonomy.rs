//! How far Countersign may go by itself in each domain, and the record that earns it more.

use std::{collections::BTreeMap, fmt};

use countersign_base::{Code, Error, Result, words};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Domain, Domains, People, Signature};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS,
)]
pub enum Level {
    /// Manual: reads when asked.
    L0,
    /// Observe: checks, and logs what it would do.
    L1,
    /// Propose: waits for a signature.
    #[default]
    L2,
    /// Act reversibly: reruns without a signature, and commits no fix.
    L3,
    /// Autonomous: commits the fix as well.
    L4,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// What came of Countersign's own fixes of one class in one domain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TrackRecord {
    pub verified: u32,
    pub failed: u32,
    pub undone: u32,
    /// Verified since the last failure or undo.
    pub in_a_row: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Stop {
    pub by: String,
    pub at: Timestamp,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Verified,
    Failed,
    Undone,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Autonomy {
    /// By domain, and then by [`key_of`] the class.
    settings: BTreeMap<String, BTreeMap<String, Setting>>,
    pub stop: Option<Stop>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Setting {
    level: Level,
    /// The signatures that raised it. A level above L2 lasts only while they count.
    backing: Vec<Signature>,
    /// Signatures for a raise that lacks its quorum.
    votes: Vec<(Level, Signature)>,
    record: TrackRecord,
}

impl Setting {
    fn lower(&mut self, level: Level) {
        self.level = self.level.min(level);
        self.votes.clear();
    }
}

impl Autonomy {
    /// What is set for the class, or without one for the whole domain.
    pub fn setting(&self, domain: &str, class: Option<&str>) -> Level {
        self.get(domain, class).map(|setting| setting.level).unwrap_or_default()
    }

    /// What holds for the class: a domain below L2 caps every class in it.
    pub fn level(&self, domain: &str, class: Option<&str>) -> Level {
        match (self.setting(domain, None), self.setting(domain, class)) {
            (Level::L2, own) => own,
            (cap, own) => cap.min(own),
        }
    }

    pub fn record(&self, domain: &str, class: &str) -> TrackRecord {
        self.get(domain, Some(class)).map(|setting| setting.record).unwrap_or_default()
    }

    /// Who has signed for which level, where that is not enough yet.
    pub fn votes(&self, domain: &str, class: Option<&str>) -> &[(Level, Signature)] {
        self.get(domain, class).map_or(&[], |setting| &setting.votes)
    }

    pub(crate) fn backing(&self, domain: &str, class: &str) -> &[Signature] {
        self.get(domain, Some(class)).map_or(&[], |setting| &setting.backing)
    }

    pub fn pause_in_force(&self) -> Result<&Stop> {
        self.stop.as_ref().ok_or_else(|| {
            Error::new(Code::WrongState, "Automation is not paused.", "There is nothing to do.")
        })
    }

    pub fn ensure_running(&self) -> Result<()> {
        let Some(stop) = &self.stop else { return Ok(()) };
        Err(Error::new(
            Code::Stopped,
            format!("{} paused automation: {}", stop.by, stop.reason),
            "An owner or an admin resumes it with `countersign resume`. A signed fix still runs \
             when you name its incident.",
        ))
    }

    /// Counts one owner's signature, and raises the level once the domain's quorum agrees.
    pub(crate) fn vote(
        &mut self,
        domain: &Domain,
        class: Option<&str>,
        level: Level,
        vote: Signature,
    ) -> Result<()> {
        self.ensure_raisable(domain, class, level)?;
        let setting = self.entry(&domain.name, class);
        setting.votes.retain(|(_, earlier)| earlier.by.name != vote.by.name);
        setting.votes.push((level, vote));
        let agreed = setting.votes.iter().filter(|(theirs, _)| *theirs == level);
        let agreed: Vec<_> = agreed.map(|(_, vote)| vote.clone()).collect();
        if agreed.len() >= domain.quorum as usize {
            (setting.level, setting.backing, setting.votes) = (level, agreed, Vec::new());
        }
        Ok(())
    }

    fn ensure_raisable(&self, domain: &Domain, class: Option<&str>, level: Level) -> Result<()> {
        let refuse = |code, message: String, hint: &str| Err(Error::new(code, message, hint));
        let (name, now) = (&domain.name, self.setting(&domain.name, class));
        if level <= now {
            let hint = "Lowering a level takes no signature.";
            return refuse(Code::WrongState, format!("It is at {now} already."), hint);
        }
        if level <= Level::L2 {
            return Ok(());
        }
        let Some(class) = class else {
            let message = format!("{level} is for one class of fix, and never for a whole domain.");
            return refuse(Code::BadInput, message, "Name the class.");
        };
        if self.setting(name, None) < Level::L2 {
            let message = format!("The domain {name} is below L2, which caps its classes.");
            return refuse(Code::WrongState, message, "Raise the domain to L2 first.");
        }
        let in_a_row = self.record(name, class).in_a_row;
        if in_a_row < domain.proven_after {
            let message = format!(
                "{class} has no proven record in {name}: {} in a row, of the {} needed.",
                words::count(in_a_row, "verified rerun"),
                domain.proven_after
            );
            return refuse(Code::Unproven, message, "Sign more of its fixes at L2 first.");
        }
        Ok(())
    }

    /// Lowering a whole domain also takes its classes out of L3 and L4.
    pub(crate) fn lower(&mut self, domain: &str, class: Option<&str>, level: Level) {
        self.entry(domain, class).lower(level);
        if class.is_none() {
            self.curb(domain);
        }
    }

    /// Takes every class of the domain out of L3 and L4.
    pub(crate) fn curb(&mut self, domain: &str) {
        let classes = self.settings.get_mut(domain).into_iter().flat_map(BTreeMap::values_mut);
        classes.for_each(|setting| setting.lower(Level::L2));
    }

    pub(crate) fn forget(&mut self, domain: &str) {
        self.settings.remove(domain);
    }

    /// Whatever goes wrong ends the run of successes, and with it any level above L2.
    pub(crate) fn note(&mut self, domain: &str, class: &str, outcome: Outcome) {
        let setting = self.entry(domain, Some(class));
        let record = &mut setting.record;
        match outcome {
            Outcome::Verified => record.verified += 1,
            Outcome::Failed => record.failed += 1,
            Outcome::Undone => record.undone += 1,
        }
        if outcome == Outcome::Verified {
            record.in_a_row += 1;
        } else {
            record.in_a_row = 0;
            setting.lower(Level::L2);
        }
    }

    /// Drops the signatures of those who are no longer owners, and the levels that rested on them.
    pub(crate) fn settle(&mut self, people: &People, domains: &Domains) {
        let all = self
            .settings
            .iter_mut()
            .flat_map(|(name, classes)| classes.values_mut().map(move |it| (name, it)));
        for (name, setting) in all {
            let Ok(domain) = domains.named(name) else { continue };
            let counts = |vote: &Signature| {
                people.honours(&vote.by.public_key) && domain.owners.contains(&vote.by.name)
            };
            setting.backing.retain(counts);
            setting.votes.retain(|(_, vote)| counts(vote));
            if setting.backing.len() < domain.quorum as usize {
                setting.level = setting.level.min(Level::L2);
            }
        }
    }

    fn get(&self, domain: &str, class: Option<&str>) -> Option<&Setting> {
        self.settings.get(domain)?.get(&key_of(class))
    }

    fn entry(&mut self, domain: &str, class: Option<&str>) -> &mut Setting {
        self.settings.entry(domain.to_owned()).or_default().entry(key_of(class)).or_default()
    }
}

/// No class stands for the whole domain.
fn key_of(class: Option<&str>) -> String {
    class.map_or(String::new(), |class| format!("class {class}"))
}
