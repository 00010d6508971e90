//! The commands for people, domains, autonomy, the store and the audit.

use clap::Subcommand;
use countersign_api::Topic;
use countersign_ledger::{Domain, Level, Selector};
use countersign_repair::CauseKind;
use jiff::Timestamp;

use super::{Key, moment, named};

#[derive(Subcommand)]
pub enum People {
    /// Sign in someone who has asked to join
    Admit {
        /// As they read it out to you, from their `init`
        fingerprint: String,
        /// Make them an admin too
        #[arg(long)]
        admin: bool,
        /// Make them an owner of these domains
        #[arg(long, value_name = "DOMAIN", value_delimiter = ',')]
        owns: Vec<String>,
        #[command(flatten)]
        key: Key,
    },
    /// Turn down a request to join
    Decline { fingerprint: String },
    /// Make someone an admin
    Admin {
        name: String,
        /// Take the role away instead
        #[arg(long)]
        remove: bool,
        #[command(flatten)]
        key: Key,
    },
    /// Revoke someone's keys. What they signed and nobody has acted on lapses
    Revoke {
        name: String,
        #[command(flatten)]
        key: Key,
    },
    /// Replace your key. What you have signed still counts
    Rotate {
        #[command(flatten)]
        key: Key,
        #[command(flatten)]
        new: NewKey,
    },
    /// Name the offline key that can replace a lost admin key
    RecoveryKey {
        public_key: String,
        #[command(flatten)]
        key: Key,
    },
    /// Become an admin with a new key, on the strength of the recovery key
    Recover {
        #[arg(long)]
        name: String,
        #[arg(long, value_name = "FILE")]
        recovery_key: String,
        #[command(flatten)]
        new: NewKey,
    },
}

#[derive(clap::Args)]
pub struct NewKey {
    /// An OpenSSH key file, in place of a new key in the keychain
    #[arg(long, value_name = "FILE")]
    pub new_key: Option<String>,
    /// Ask for the new key's passphrase
    #[arg(long)]
    pub passphrase: bool,
}

#[derive(Subcommand)]
pub enum Domains {
    /// Define a domain, or change the settings that you give
    Set {
        name: String,
        #[command(flatten)]
        settings: DomainSettings,
        #[command(flatten)]
        key: Key,
    },
    /// Remove a domain. Its assets go to the default one
    Remove {
        name: String,
        #[command(flatten)]
        key: Key,
    },
}

#[derive(clap::Args)]
pub struct DomainSettings {
    /// Such as group:finance, tag:pii, path:models/marts or name:fct_*. Give it once for each
    #[arg(long = "select", value_name = "SELECTOR")]
    pub selectors: Vec<Selector>,
    /// Give it once for each
    #[arg(long = "owner", value_name = "NAME")]
    pub owners: Vec<String>,
    /// How many owners must sign
    #[arg(long)]
    pub quorum: Option<u32>,
    /// Who hears of a request that expires
    #[arg(long, value_name = "CONTACT")]
    pub escalation: Option<String>,
    #[arg(long)]
    pub lifetime_hours: Option<u32>,
    /// How many fixes of a class must verify in a row before it can go above L2
    #[arg(long)]
    pub proven_after: Option<u32>,
}

#[derive(Subcommand)]
pub enum Autonomy {
    /// Sign for a higher level. It takes the domain's quorum
    Raise {
        #[command(flatten)]
        setting: LevelSetting,
        #[command(flatten)]
        key: Key,
    },
    /// Lower a level. Anyone may
    Lower(LevelSetting),
}

#[derive(clap::Args)]
pub struct LevelSetting {
    /// L0 to L4
    #[arg(value_parser = level)]
    pub level: Level,
    #[arg(long, default_value = Domain::DEFAULT)]
    pub domain: String,
    /// A kind of cause, such as duplicate_delivery. Without it, the whole domain
    #[arg(long, value_parser = named::<CauseKind>)]
    pub class: Option<CauseKind>,
}

#[derive(Subcommand)]
pub enum Store {
    /// Move the whole store to an empty PostgreSQL database, for a team
    Move {
        /// A postgres:// URL without its password
        url: String,
        #[command(flatten)]
        password: Password,
        #[command(flatten)]
        key: Key,
    },
    /// Open a team's store from this machine
    Join {
        /// Left out when countersign.toml names it
        url: Option<String>,
        #[command(flatten)]
        password: Password,
    },
    /// Write the whole store to a new file
    Backup { file: String },
    /// Replace the whole store with a backup. An admin signs for it
    Restore {
        #[arg(id = "backup", value_name = "FILE")]
        file: String,
        #[command(flatten)]
        key: Key,
    },
    /// Trust a ledger that is sound, but is not the one that this machine saw before
    Accept(Key),
}

#[derive(clap::Args)]
pub struct Password {
    /// Ask for a password, and keep it in the keychain
    #[arg(long = "password", conflicts_with = "password_env")]
    pub is_asked_for: bool,
    /// The environment variable that holds the password
    #[arg(long, value_name = "NAME")]
    pub password_env: Option<String>,
}

#[derive(clap::Args)]
pub struct Audit {
    /// Words that must all occur
    pub words: Vec<String>,
    /// incident, decision, run, policy or note
    #[arg(long, value_parser = named::<Topic>)]
    pub topic: Option<Topic>,
    #[arg(long)]
    pub actor: Option<String>,
    #[arg(long)]
    pub incident: Option<String>,
    #[arg(long, value_parser = moment)]
    pub since: Option<Timestamp>,
    #[arg(long, value_parser = moment)]
    pub until: Option<Timestamp>,
    #[arg(long, default_value_t = 100)]
    pub limit: usize,
    /// Write every match to this file
    #[arg(long, value_name = "FILE")]
    pub csv: Option<String>,
    /// Show how long incidents took to resolve instead
    #[arg(long, conflicts_with = "csv")]
    pub times: bool,
}

fn level(text: &str) -> Result<Level, String> {
    let number = text.trim().trim_start_matches(['l', 'L']);
    serde_json::from_value(format!("L{number}").into()).map_err(|_| "write L0 to L4".to_owned())
}
