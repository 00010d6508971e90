//! The smallest grant that serves a request.

mod cautions;
mod config;
mod holdings;
mod identity;
mod inherited;
mod obstacles;
mod statements;
mod verify;

use std::collections::BTreeSet;

use cautions::{gaps, inherited, nothing_to_grant, refusals, woken};
pub use config::config_file;
use countersign_base::{Code, Error, Relation, Result, words};
use countersign_graph::{Asset, Graph};
use countersign_repair::VerifiedCheck;
use countersign_sql::Dialect;
use countersign_warehouses::Warehouse;
pub use holdings::Holdings;
pub use identity::Identity;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

const MAX_TABLES: usize = 200;
const MAX_ROLE_CHARS: usize = 255;
const PRINCIPALS: [&str; 3] = ["user:", "group:", "serviceAccount:"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Grant {
    /// As the warehouse files it.
    pub role: String,
    pub reason: String,
    pub until: Timestamp,
    /// The names of the tables and dashboards that were asked for.
    pub wanted: Vec<String>,
    /// Every table that the request needs, whether or not the role can read it already.
    pub tables: Vec<Relation>,
    /// What the role gets, and so what the revoke takes. Outermost first.
    pub privileges: Vec<Privilege>,
    /// The other tables on which the role had leave to select beforehand.
    pub read_before: Vec<Relation>,
    /// Those of `tables` that it could write beforehand.
    pub written_before: Vec<Relation>,
    /// Left out while there is none, so that a grant signed without it keeps its hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub identity: Option<Identity>,
}

/// Leave to read a table or a view, or to look into a schema or a database.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub struct Privilege {
    pub on: Object,
    pub name: Relation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "GrantedObject")]
pub enum Object {
    Database,
    Schema,
    Table,
    View,
    ExternalTable,
    MaterializedView,
}

/// A warehouse, as far as grants go.
pub struct Gate<'a> {
    pub warehouse: &'a dyn Warehouse,
    /// BigQuery lists grants by region.
    pub location: Option<&'a str>,
}

pub struct Ask<'a> {
    /// As a person typed it.
    pub role: &'a str,
    pub reason: String,
    pub until: Timestamp,
    pub wanted: Vec<&'a Asset>,
}

pub struct Drafted<'a> {
    pub grant: Grant,
    pub tables: Vec<&'a Asset>,
    pub cautions: Vec<String>,
    /// Whether it opens more than its tables, now or later. The cautions say what.
    pub opens_more: bool,
    /// What [`Gate::look_for_grant`] would find now.
    pub checks: Vec<VerifiedCheck>,
}

/// The tables that an asset reads itself, or the asset if it is one. What feeds those is not needed.
pub fn tables_under<'g>(graph: &'g Graph, asset: &'g Asset) -> Vec<&'g Asset> {
    let (mut tables, mut seen, mut open) = (Vec::new(), BTreeSet::new(), vec![asset]);
    while let Some(next) = open.pop() {
        match &next.relation {
            _ if !seen.insert(&next.id) => {}
            Some(_) => tables.push(next),
            None if next.dbt.as_ref().is_some_and(|dbt| dbt.compiled_sql.is_some()) => {}
            None => open.extend(graph.parents(&next.id)),
        }
    }
    tables.sort_by_key(|table| &table.name);
    tables
}

impl Gate<'_> {
    /// `lent` are the grants that will be revoked, so what they give does not count as held.
    pub async fn draft<'a>(
        &self,
        graph: &'a Graph,
        ask: Ask<'a>,
        lent: &[&Grant],
    ) -> Result<Drafted<'a>> {
        let (role, tables) = (self.role(ask.role).await?, needed(graph, &ask.wanted)?);
        let relations = Vec::from_iter(tables.iter().filter_map(|table| table.relation.clone()));
        let needs = self.privileges_on(&relations).await?;
        let names: Vec<_> =
            needs.iter().filter(|it| it.is_a_table()).map(|it| it.name.clone()).collect();
        let holdings = self.holdings(&role, &names).await?;
        let mut grant = Grant {
            reason: ask.reason,
            until: ask.until,
            wanted: ask.wanted.iter().map(|asset| asset.name.clone()).collect(),
            read_before: Vec::new(),
            written_before: names.iter().filter(|it| holdings.writes(it)).cloned().collect(),
            identity: self.identify(&role, &names).await?,
            tables: names,
            privileges: Vec::new(),
            role,
        };
        let (loans, lent) = (lent, grant.also_given_by(lent));
        let is_its_own = |Privilege { name, .. }: &Privilege| {
            let is_direct = holdings.sources.is_direct(name) && !lent.contains(name);
            holdings.holds(name)
                && (is_direct || holdings.sources.is_inherited_for_good(name, loans))
        };
        let own: Vec<_>;
        (own, grant.privileges) = needs.into_iter().partition(is_its_own);
        if grant.privileges.is_empty() {
            return Err(nothing_to_grant(&grant, &holdings, loans));
        }
        let is_other = |it: &&Relation| !grant.tables.contains(it) && !lent.contains(it);
        grant.read_before = holdings.selectable().filter(is_other).cloned().collect();
        let mut cautions = gaps(graph, &ask.wanted);
        let (woken, later) = (woken(&grant, &holdings), self.opened_later(&grant).await?);
        let opens_more = !woken.is_empty() || !later.is_empty();
        cautions.extend(woken);
        cautions.extend(self.cautions(&grant, &own, &holdings));
        cautions.extend(inherited(&grant, &holdings, loans));
        cautions.extend(later);
        cautions.extend(refusals(&grant, &holdings));
        let checks = self.judge_grant(&grant, loans, &holdings);
        Ok(Drafted { grant, tables, cautions, opens_more, checks })
    }

    /// The grant, with whatever it relied on and the role has lost since.
    pub async fn completed(&self, grant: &Grant) -> Result<Grant> {
        let needs = self.privileges_on(&grant.tables).await?;
        let holdings = self.holdings(&grant.role, &grant.tables).await?;
        let lost = needs.into_iter().filter(|it| !holdings.holds(&it.name));
        let mut privileges = Vec::from_iter(lost.chain(grant.privileges.iter().cloned()));
        privileges.sort();
        privileges.dedup_by(|one, other| one.name == other.name);
        Ok(Grant { privileges, ..grant.clone() })
    }

    /// The grant, with those of these models that are built and that dbt gives the role by its line.
    pub async fn with_copies(&self, grant: &Grant, copies: &[&Asset]) -> Result<Grant> {
        let mut grant = grant.clone();
        for table in copies.iter().filter_map(|it| it.relation.clone()) {
            match self.privileges_on(&[table]).await.map(|mut needs| needs.pop()) {
                Ok(Some(given)) if !grant.known_tables().contains(&given.name) => {
                    grant.tables.push(given.name.clone());
                    grant.privileges.push(given);
                }
                Err(error) if error.code != Code::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(grant)
    }

    /// What is left of `grant` to revoke: what the role still holds, and no grant in `kept` needs.
    pub async fn remainder(&self, grant: &Grant, kept: &[&Grant]) -> Result<Grant> {
        let grant = &self.follow(grant).await?;
        let holdings = self.holdings(&grant.role, &grant.tables).await?;
        let (others, kept) = (kept, grant.also_given_by(kept));
        let known = grant.known_tables();
        let is_newer =
            |it: &&Relation| !known.contains(*it) && !holdings.sources.is_borrowed(it, others);
        // Leave for a schema has since come to serve other tables.
        let serves_others = |it: &Privilege| {
            !it.is_a_table()
                && holdings.selectable().filter(is_newer).any(|table| is_inside(table, &it.name))
        };
        let identity = self.identify(&grant.role, &grant.tables).await?;
        let mut rest = Grant { identity, ..grant.clone() };
        rest.privileges.retain(|it| {
            holdings.holds_any_of(&it.name)
                && !holdings.sources.is_borrowed(&it.name, others)
                && !kept.contains(&it.name)
                && !serves_others(it)
        });
        Ok(rest)
    }

    /// The name under which the warehouse files the role.
    async fn role(&self, typed: &str) -> Result<String> {
        let (typed, dialect) = (typed.trim(), self.warehouse.dialect());
        let refuse = |message: &str, hint: &str| Err(Error::new(Code::BadInput, message, hint));
        let quoted = typed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let name = quoted.unwrap_or(typed);
        if name.is_empty()
            || name.chars().count() > MAX_ROLE_CHARS
            || name.contains(char::is_control)
        {
            return refuse(
                "That cannot be a role's name.",
                "Give up to 255 characters on one line.",
            );
        }
        match dialect {
            _ if name.eq_ignore_ascii_case("public") => {
                refuse("PUBLIC is everyone.", "Name the role that needs the data.")
            }
            Dialect::Postgres => self.postgres_role(name).await,
            Dialect::BigQuery if !PRINCIPALS.iter().any(|kind| name.starts_with(kind)) => refuse(
                "BigQuery grants to a principal, and that is none.",
                "Start it with user:, group: or serviceAccount:.",
            ),
            Dialect::BigQuery => Ok(name.to_owned()),
            Dialect::Snowflake => Ok(dialect.fold(name, quoted.is_some())),
            Dialect::DuckDb => Ok(name.to_lowercase()),
            _ => refuse(
                "Countersign cannot draft grants for this warehouse.",
                "It can for PostgreSQL, Snowflake, BigQuery and DuckDB.",
            ),
        }
    }

    /// All that it takes to read the tables, outermost first.
    async fn privileges_on(&self, relations: &[Relation]) -> Result<Vec<Privilege>> {
        let shapes = self.warehouse.describe(relations).await?;
        let mut needs = BTreeSet::new();
        for (relation, shape) in relations.iter().zip(shapes) {
            let (Some(shape), Some(name)) = (shape, self.full_name(relation).await?) else {
                let message =
                    format!("The warehouse has no {relation}, or its schema is not known.");
                return Err(Error::new(
                    Code::NotFound,
                    message,
                    "Build it, or link the dashboard to its dbt model.",
                ));
            };
            if holdings::has_containers(self.warehouse.dialect()) {
                let part =
                    |on, parts| Privilege { on, name: Relation::new(&name.parts()[..parts]) };
                needs.extend([part(Object::Database, 1), part(Object::Schema, 2)]);
            }
            needs.insert(Privilege {
                on: match shape.keyword.as_deref() {
                    Some("external table") => Object::ExternalTable,
                    Some("materialized view") => Object::MaterializedView,
                    _ if shape.is_view => Object::View,
                    _ => Object::Table,
                },
                name,
            });
        }
        Ok(needs.into_iter().collect())
    }
}

impl Privilege {
    pub fn is_a_table(&self) -> bool {
        !matches!(self.on, Object::Database | Object::Schema)
    }
}

impl Grant {
    /// The tables that the role can read by this grant, and by none of `kept`.
    pub fn left_open<'g>(
        &'g self,
        holdings: &'g Holdings,
        kept: &[&'g Self],
    ) -> impl Iterator<Item = &'g Relation> {
        let borrowed = BTreeSet::from_iter(
            self.tables.iter().filter(|it| holdings.sources.is_borrowed(it, kept)),
        );
        let kept = &self.also_given_by(kept) | &borrowed;
        self.tables.iter().filter(move |table| {
            let mut given =
                self.privileges.iter().map(|it| &it.name).filter(|it| !kept.contains(it));
            holdings.reads(table) && !kept.contains(table) && given.any(|it| is_inside(table, it))
        })
    }

    /// Its tables by their own names, for a sentence.
    pub fn table_names(&self) -> String {
        listed(&self.tables)
    }

    /// What those of the grants give that are for the same role.
    fn also_given_by<'g>(&self, grants: &[&'g Self]) -> BTreeSet<&'g Relation> {
        let theirs = grants.iter().filter(|grant| grant.has_the_role_of(self));
        theirs.flat_map(|grant| &grant.privileges).map(|privilege| &privilege.name).collect()
    }

    /// Those that it needs, and those that the role had beforehand.
    fn known_tables(&self) -> BTreeSet<&Relation> {
        self.tables.iter().chain(&self.read_before).collect()
    }
}

fn needed<'a>(graph: &'a Graph, wanted: &[&'a Asset]) -> Result<Vec<&'a Asset>> {
    let mut tables: Vec<&Asset> = Vec::new();
    for asset in wanted {
        let under = tables_under(graph, asset);
        if under.is_empty() {
            let message = format!("No table is known under {}.", asset.name);
            return Err(Error::new(
                Code::NotFound,
                message,
                "Fix its unresolved links, or name the tables.",
            ));
        }
        tables.extend(under);
    }
    tables.sort_by_key(|table| &table.id);
    tables.dedup_by_key(|table| &table.id);
    match tables.len() {
        0 => Err(Error::new(
            Code::BadInput,
            "The request names nothing.",
            "Name a table or a dashboard.",
        )),
        1..=MAX_TABLES => Ok(tables),
        _ => {
            let message = format!("The request needs more than {MAX_TABLES} tables.");
            Err(Error::new(Code::TooLarge, message, "Split it up."))
        }
    }
}

fn is_inside(table: &Relation, container: &Relation) -> bool {
    table.parts().starts_with(container.parts())
}

fn listed<'r>(tables: impl IntoIterator<Item = &'r Relation>) -> String {
    words::list(tables.into_iter().map(Relation::table))
}
