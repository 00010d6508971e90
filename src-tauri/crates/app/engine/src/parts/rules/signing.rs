//! Commits a change to the team's rules, with a signature where the store is shared.

use countersign_api::Signer;
use countersign_base::{Code, Error, Result};
use countersign_ledger::{Event, PolicyChange, Rule, RuleChange, RuleKind};
use countersign_store::Batch;
use serde::Serialize;

use super::TeamRules;
use crate::config::{ConfigFile, FILE};

impl TeamRules {
    pub async fn commit_rules(
        &self,
        changes: Vec<RuleChange>,
        summary: String,
        signer: Option<Signer>,
    ) -> Result<()> {
        if self.must_sign().await? {
            return self.sign_rules(&changes, &summary, signer, &|| Ok(Batch::default())).await;
        }
        let entry = self.env.entry(
            &self.identity.actor().await?,
            None,
            summary,
            Event::RulesChanged { changes },
        );
        self.ledger.commit_and_pin(entry.into()).await
    }

    /// `records` are committed with the entry.
    pub async fn sign_rules(
        &self,
        changes: &[RuleChange],
        summary: &str,
        signer: Option<Signer>,
        records: &(dyn Fn() -> Result<Batch> + Sync),
    ) -> Result<()> {
        self.env.host.ensure_may_act()?;
        let (history, Signer { key_file, passphrase }) =
            (self.ledger.history().await?, signer.unwrap_or_default());
        history.founded()?;
        let key = self
            .identity
            .signing_key(&history, key_file.as_deref(), passphrase.as_ref())
            .await
            .map_err(|error| match error.code {
                Code::NoKey | Code::NotInteractive => Error {
                    message: format!(
                        "The store is shared, so this change must be signed. {}",
                        error.message
                    ),
                    ..error
                },
                _ => error,
            })?;
        let summary = self.scrubbing.fit_to_send(summary).await?;
        let signed = self.ledger.decide(|history| {
            let (change, mut batch) = (
                PolicyChange::SetRules { changes: changes.to_vec(), summary: summary.clone() },
                records()?,
            );
            batch.log(history.sign_change(change, &key, self.env.now())?);
            Ok(batch)
        });
        signed.await.map(drop)
    }

    /// Before a store is shared, its rules are signed. Where nobody can sign, they go into countersign.toml.
    pub async fn prepare_rules_for_sharing(&self, signer: Option<Signer>) -> Result<()> {
        let history = self.ledger.history().await?;
        let (rules, has_key_file) =
            (&history.policy().rules, signer.iter().any(|it| it.key_file.is_some()));
        if rules.to_sign().is_empty() {
            return Ok(());
        }
        match self
            .sign_rules(&rules.to_sign(), "Signed the rules, to share the store", signer, &|| {
                Ok(Batch::default())
            })
            .await
        {
            Err(Error {
                code: Code::NoOwner | Code::NoKey | Code::NotInteractive | Code::KeychainUnavailable,
                ..
            }) if !has_key_file => {}
            signed => return signed,
        }
        let (own, all, mut file) =
            (self.env.config()?, self.team_config().await?, ConfigFile::open(&self.env.root)?);
        file.replace("metrics", &own.metrics, &all.metrics)?;
        file.replace("checks", &own.checks, &all.checks)?;
        file.save()?;
        let changes = rules.unsigned().map(Rule::removal).collect();
        self.commit_rules(changes, format!("Moved the rules into {FILE}, to share the store"), None)
            .await
    }
}

/// Without a definition, it removes the rule.
pub fn change_of(
    kind: RuleKind,
    name: &str,
    definition: Option<&impl Serialize>,
) -> Result<RuleChange> {
    let definition = definition.map(serde_json::to_string).transpose().map_err(Error::internal)?;
    Ok(RuleChange { kind, name: name.to_owned(), definition })
}
