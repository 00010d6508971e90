//! A grant as lines of dbt config at the end of a model's file, so that a rebuild gives it again.

use std::collections::{BTreeMap, BTreeSet};

use countersign_base::{Code, Error, Relation, Result, words};
use countersign_graph::{Asset, AssetKind, Graph};
use countersign_sql::Dialect;

use super::{Gate, Grant, holdings::VIEWER, identity::postgres_id};

const GRANTED: &str = "{# Countersign grants this until";
const KEPT: &str = "{# Countersign lists these, since dbt revokes whoever is not listed. #}";

/// The grantees of each privilege.
type Grantees = BTreeMap<String, BTreeSet<String>>;

/// The model's file, if it can take config.
pub fn config_file(model: &Asset, dialect: Dialect) -> Option<&str> {
    let is_own = model.kind == AssetKind::Model && model.dbt.as_ref()?.in_root_project;
    let path = model.path.as_deref().filter(|_| is_own && dialect != Dialect::DuckDb);
    path.filter(|path| path.to_lowercase().ends_with(".sql"))
}

impl Grant {
    pub fn gives(&self, table: &Asset) -> bool {
        self.given_as(table).is_some()
    }

    /// Whether or not the role could read it already.
    pub fn needs(&self, table: &Asset) -> bool {
        table.relation.iter().any(|own| self.tables.iter().any(|it| own.may_equal(it)))
    }

    /// The other models that have its line, since a file was renamed or copied.
    /// Two grants to a role may end in the same minute, so the models of `others` are none.
    pub fn copies<'g>(&self, graph: &'g Graph, others: &[&Self]) -> Vec<&'g Asset> {
        let has_its_line = |model: &&Asset| {
            model.definition.iter().flat_map(|it| it.code.lines()).any(|it| self.is_its_line(it))
        };
        let is_unexplained = |model: &&Asset| {
            !others.iter().chain([&self]).any(|it| it.has_the_role_of(self) && it.gives(model))
        };
        let is_marked = |it: &&Asset| it.definition.iter().any(|it| it.code.contains(GRANTED));
        graph.assets().filter(is_marked).filter(has_its_line).filter(is_unexplained).collect()
    }

    fn given_as(&self, model: &Asset) -> Option<&Relation> {
        let mut given = self.privileges.iter().filter(|it| it.is_a_table()).map(|it| &it.name);
        given.find(|it| model.relation.as_ref().is_some_and(|own| own.may_equal(it)))
    }

    fn mark(&self) -> String {
        format!("{GRANTED} {}. #}}", words::when(self.until))
    }

    fn is_its_line(&self, line: &str) -> bool {
        line.contains(&self.mark()) && self.is_named_in(line)
    }

    /// Whether the code has dbt give the role anything, however it is quoted and laid out.
    pub fn is_named_in(&self, code: &str) -> bool {
        let bare = |text: &str| text.replace('"', "'").replace('\\', "").to_lowercase();
        let code = Vec::from_iter(bare(code).split_whitespace().map(str::to_owned)).join(" ");
        let is_hooked =
            |dialect| code.contains(&bare(&format!("}}}} to {}'", self.grantee(dialect))));
        code.split_once("grants")
            .is_some_and(|(_, rest)| rest.contains(&bare(&literal(&self.role))))
            || [Dialect::Postgres, Dialect::Snowflake].into_iter().any(is_hooked)
    }

    fn hook(&self, dialect: Dialect) -> String {
        format!(
            "post_hook={}",
            literal(&format!("grant select on {{{{ this }}}} to {}", self.grantee(dialect)))
        )
    }

    /// The file without this grant's line. The last grant takes the list of the others along.
    pub fn out_of(&self, file: &str) -> String {
        let rest =
            Vec::from_iter(file.split_inclusive('\n').filter(|line| !self.is_its_line(line)));
        let has_others = rest.iter().any(|line| line.contains(GRANTED) && line.contains("grants="));
        rest.into_iter().filter(|line| has_others || !line.contains(KEPT)).collect()
    }
}

impl Gate<'_> {
    /// The model's file with the grant in it, for builds of `target` or else of any. `lent` are the other signed grants.
    pub async fn with_grant(
        &self,
        grant: &Grant,
        lent: &[&Grant],
        model: &Asset,
        file: &str,
        target: Option<&str>,
    ) -> Result<String> {
        let (dialect, is_there) =
            (self.warehouse.dialect(), file.lines().any(|line| grant.is_its_line(line)));
        let Some(table) = grant.given_as(model).filter(|_| !is_there) else {
            return Ok(file.to_owned());
        };
        // A post-hook is rendered again, so no quoting would keep it text.
        if grant.role.contains('{') {
            return Err(Error::new(
                Code::BadInput,
                "dbt would read the role's name as Jinja.",
                "Grant to a role without a brace in its name.",
            ));
        }
        let select = if dialect == Dialect::BigQuery { VIEWER } else { "select" };
        // The manifest may be older than another grant's lines.
        let has_config = file.contains(KEPT) || model.dbt.iter().any(|it| !it.grantees.is_empty());
        let mut others = match has_config {
            true => Grantees::new(),
            false => self.grantees(table).await?,
        };
        let is_lent = |role: &String| {
            lent.iter().chain([&grant]).any(|it| it.role == *role && it.gives(model))
        };
        others.entry(select.to_owned()).or_default().retain(|it| !is_lent(it));
        others.retain(|_, roles| !roles.is_empty());
        // dbt revokes by bare names, so with one that needs quotes its own config would fail the build.
        let is_plain = |role: &String| {
            dialect == Dialect::BigQuery || role == "PUBLIC" || dialect.quote_ident(role) == *role
        };
        let mut lines = Vec::new();
        if others.values().flatten().chain([&grant.role]).all(is_plain) {
            lines.extend((!others.is_empty()).then(|| (config(&others), KEPT.to_owned())));
            lines.push((
                config(&[(select.to_owned(), [grant.role.clone()].into())].into()),
                grant.mark(),
            ));
        } else {
            lines.push((grant.hook(dialect), grant.mark()));
        }
        let end = if file.contains("\r\n") { "\r\n" } else { "\n" };
        let line = |(setting, mark): (String, String)| match target {
            Some(target) => format!(
                "{{% if target.name == {} %}}{{{{ config({setting}) }}}}{{% endif %}} {mark}{end}",
                literal(target)
            ),
            None => format!("{{{{ config({setting}) }}}} {mark}{end}"),
        };
        Ok(format!(
            "{file}{}{}",
            if file.ends_with('\n') { "" } else { end },
            String::from_iter(lines.into_iter().map(line))
        ))
    }

    /// Everyone but the owner who holds something on the table.
    async fn grantees(&self, table: &Relation) -> Result<Grantees> {
        let dialect = self.warehouse.dialect();
        let place = format!(
            "object_schema = {} and object_name = {}",
            dialect.literal(table.schema().unwrap_or_default()),
            dialect.literal(table.table())
        );
        let sql = match dialect {
            Dialect::Postgres => format!(
                "select lower(leave.privilege_type), coalesce(r.rolname, 'PUBLIC')
                from pg_catalog.pg_class c, aclexplode(c.relacl) leave left join pg_catalog.pg_roles r on r.oid = leave.grantee
                where c.oid = {} and leave.grantor = c.relowner and leave.grantee <> c.relowner",
                postgres_id(table)
            ),
            Dialect::BigQuery => format!("select privilege_type, grantee from {} where {place}", self.bigquery_privileges(table)?),
            _ => format!(
                "select lower(privilege_type), grantee from {}.information_schema.object_privileges where privilege_type <> 'OWNERSHIP' and {place}",
                dialect.quote_ident(table.database().unwrap_or_default())
            ),
        };
        let mut found = Grantees::new();
        for row in self.warehouse.query(&sql).await?.rows {
            let [privilege, role] = [0, 1].map(|at| row.text(at).unwrap_or_default().to_owned());
            found.entry(privilege).or_default().insert(role);
        }
        Ok(found)
    }
}

/// A plus adds to what the project grants already.
fn config(grantees: &Grantees) -> String {
    let entry = |(privilege, roles): (&String, &BTreeSet<String>)| {
        format!(
            "{}: [{}]",
            literal(&format!("+{privilege}")),
            Vec::from_iter(roles.iter().map(|it| literal(it))).join(", ")
        )
    };
    format!("grants={{{}}}", Vec::from_iter(grantees.iter().map(entry)).join(", "))
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}
