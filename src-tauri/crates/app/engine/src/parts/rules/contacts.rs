//! Where people get their messages. It is a rule of the team, since whoever changes it reads them.

use std::collections::BTreeMap;

use countersign_api::{Contact, SaveContact};
use countersign_base::{Job, Result};
use countersign_ledger::RuleKind;

use super::{TeamRules, signing::change_of};

impl TeamRules {
    /// Every member and every owner of a BI asset, and whoever else has an address.
    pub async fn contacts(&self, job: &Job) -> Result<Vec<Contact>> {
        let (history, graph) =
            (self.ledger.history_to_show().await?, self.catalog.graph(job).await?);
        let members = history.policy().people.active().map(|member| &member.name);
        let owners = graph.assets().filter(|it| it.is_consumer()).flat_map(|it| &it.owners);
        let saved = self.saved_contacts().await?;
        let names = members.chain(owners).chain(saved.iter().map(|it| &it.name));
        let all = BTreeMap::from_iter(names.map(|name| (key_of(name), contact_of(name, &saved))));
        Ok(all.into_values().collect())
    }

    /// Those of the people who have an address.
    pub async fn contacts_of(&self, names: &[String]) -> Result<Vec<Contact>> {
        let saved = self.saved_contacts().await?;
        let all =
            BTreeMap::from_iter(names.iter().map(|name| (key_of(name), contact_of(name, &saved))));
        Ok(all.into_values().filter(|it| it.email.is_some() || it.slack.is_some()).collect())
    }

    pub async fn save_contact(&self, SaveContact { contact, signer }: SaveContact) -> Result<()> {
        let given =
            |text: Option<String>| text.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let contact = Contact {
            name: contact.name.trim().to_owned(),
            email: given(contact.email),
            slack: given(contact.slack),
        };
        contact.validate()?;
        let addresses =
            Vec::from_iter(contact.email.iter().chain(&contact.slack).cloned()).join(" and ");
        let summary = match addresses.as_str() {
            "" => format!("Removed the addresses of {}", contact.name),
            _ => format!("{} gets messages at {addresses}", contact.name),
        };
        let change = change_of(
            RuleKind::Contact,
            &key_of(&contact.name),
            (!addresses.is_empty()).then_some(&contact),
        )?;
        self.commit_rules(vec![change], summary, signer).await
    }

    async fn saved_contacts(&self) -> Result<Vec<Contact>> {
        Ok(self
            .teams(RuleKind::Contact, Contact::validate)
            .await?
            .into_iter()
            .map(|(contact, _)| contact)
            .collect())
    }
}

fn key_of(name: &str) -> String {
    name.trim().to_lowercase()
}

/// dbt and BI files often name an owner by their address, alone or in angle brackets.
fn contact_of(name: &str, saved: &[Contact]) -> Contact {
    saved.iter().find(|it| key_of(&it.name) == key_of(name)).cloned().unwrap_or_else(|| {
        let address = name.rsplit('<').next().unwrap_or(name).trim_end_matches('>').trim();
        let contact =
            Contact { name: name.to_owned(), email: Some(address.to_owned()), slack: None };
        if contact.validate().is_ok() { contact } else { Contact { email: None, ..contact } }
    })
}
