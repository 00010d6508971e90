//! Whether a grant or its revoke has been applied, and no more than that.

use countersign_base::{Code, Relation, Result};
use countersign_repair::VerifiedCheck;
use countersign_sql::Dialect;

use super::{Gate, Grant, Holdings, listed};

impl Gate<'_> {
    /// `others` are the other grants that have been signed, whose tables are no surplus.
    pub async fn look_for_grant(
        &self,
        grant: &Grant,
        others: &[&Grant],
    ) -> Result<Vec<VerifiedCheck>> {
        // Until it is applied there is nothing to follow, and its tables count by their names alone.
        let grant = &match self.follow(grant).await {
            Err(error) if error.code == Code::Ambiguous => grant.clone(),
            followed => Grant { role: followed?.role, ..grant.clone() },
        };
        Ok(self.judge_grant(grant, others, &self.holdings(&grant.role, &grant.tables).await?))
    }

    pub(super) fn judge_grant(
        &self,
        grant: &Grant,
        others: &[&Grant],
        holdings: &Holdings,
    ) -> Vec<VerifiedCheck> {
        let role = &grant.role;
        let reads = |table: &Relation| {
            let does = holdings.reads_whole(table);
            let detail = match holdings.obstacle(table) {
                Some(cause) => format!("It cannot, because {cause}."),
                None if does => "It can.".to_owned(),
                None => "It cannot.".to_owned(),
            };
            VerifiedCheck::new(format!("{role} can read {table}"), does, detail)
        };
        let mut checks: Vec<_> = grant.tables.iter().map(reads).collect();
        let names = grant.privileges.iter().map(|it| &it.name);
        let borrowed = listed(names.filter(|it| holdings.sources.is_borrowed(it, others)));
        checks.extend((!borrowed.is_empty()).then(|| {
            let detail = format!("It has {borrowed} only by a group's grant, which will end.");
            VerifiedCheck::new(format!("{role} has a grant of its own"), false, detail)
        }));
        let written = grant
            .tables
            .iter()
            .filter(|it| holdings.writes(it) && !grant.written_before.contains(it));
        checks.push(none_of(
            format!("{role} has gained no right to write them"),
            "It can write",
            written,
        ));
        // BigQuery cannot list what one principal holds.
        if self.warehouse.dialect() != Dialect::BigQuery {
            let (known, signed) = (grant.known_tables(), grant.also_given_by(others));
            let is_allowed = |it: &Relation| {
                known.contains(it)
                    || signed.contains(it)
                    || holdings.sources.is_borrowed(it, others)
            };
            let surplus = holdings.selectable().filter(|it| holdings.reads(it) && !is_allowed(it));
            checks.push(none_of(
                format!("{role} has gained no other table"),
                "It can also read",
                surplus,
            ));
        }
        checks
    }

    /// `kept` are the grants that run on, by which a group may still let the role in.
    pub async fn look_for_revoke(
        &self,
        grant: &Grant,
        kept: &[&Grant],
    ) -> Result<Vec<VerifiedCheck>> {
        let grant = &self.follow(grant).await?;
        let (role, holdings) = (&grant.role, self.holdings(&grant.role, &grant.tables).await?);
        let sees_all = !matches!(self.warehouse.dialect(), Dialect::Snowflake | Dialect::BigQuery);
        let checks = grant.privileges.iter().map(|privilege| {
            let (name, is_gone) = (&privilege.name, !holdings.holds_any_of(&privilege.name));
            let how = holdings.sources.in_words(name, kept);
            if let Some(how) = how.as_ref().filter(|_| holdings.sources.is_borrowed(name, kept)) {
                return VerifiedCheck::new(
                    format!("{role} has no grant of its own on {name}"),
                    true,
                    format!("It has none. It still has access {how}."),
                );
            }
            let failing = how.map_or("It still has access.".to_owned(), |how| {
                format!("It still has access {how}.")
            });
            let verb = if privilege.is_a_table() { "read" } else { "use" };
            let (label, passing) = match sees_all {
                true => (format!("{role} can no longer {verb} {name}"), "It cannot."),
                false => (
                    format!("{role} has no grant of its own on {name}"),
                    "It has none. What it may inherit was not looked at.",
                ),
            };
            VerifiedCheck::new(label, is_gone, if is_gone { passing } else { &failing })
        });
        Ok(checks.collect())
    }
}

fn none_of<'r>(
    label: String,
    otherwise: &str,
    tables: impl Iterator<Item = &'r Relation>,
) -> VerifiedCheck {
    match listed(tables).as_str() {
        "" => VerifiedCheck::new(label, true, "It has not."),
        tables => VerifiedCheck::new(label, false, format!("{otherwise} {tables}.")),
    }
}
