//! The SQLite file in a `.pbix`, as the model.bim that says the same.

use std::collections::HashMap;

use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Column, Connection, Row, SqliteConnection, sqlite::SqliteOwnedBuf};

use crate::limits;

const TABLES: [&str; 12] = [
    "CalculationGroup",
    "CalculationItem",
    "Column",
    "DataSource",
    "Expression",
    "Function",
    "Measure",
    "Model",
    "Partition",
    "RefreshPolicy",
    "Relationship",
    "Table",
];
/// Each list names the values of an enumeration, from zero.
const SOURCES: &[&str] =
    &["", "query", "calculated", "none", "m", "entity", "policyRange", "calculationGroup"];
const MODES: &[&str] = &["import", "directQuery", "default", "push", "dual", "directLake"];
const PERIODS: &[&str] = &["day", "month", "quarter", "year"];
const TYPES: &[&str] =
    &["", "", "string", "", "", "", "int64", "", "double", "dateTime", "decimal", "boolean"];
const ROW_NUMBER: &str = "3";

struct Record(HashMap<String, String>);

/// Each table's records, and their places by their ids and by their owners'.
#[derive(Default)]
struct Metadata {
    records: HashMap<&'static str, Vec<Record>>,
    places: HashMap<(&'static str, &'static str), HashMap<String, Vec<usize>>>,
}

impl Record {
    /// The first of the fields that has a value. Older files call some of them otherwise.
    fn get(&self, fields: &str) -> &str {
        fields
            .split('|')
            .filter_map(|field| self.0.get(field))
            .find(|it| !it.is_empty())
            .map_or("", String::as_str)
    }

    fn named(&self, fields: &str, names: &[&'static str]) -> &'static str {
        self.get(fields).parse().ok().and_then(|at: usize| names.get(at)).unwrap_or(&"")
    }

    fn formula(&self) -> Value {
        json!({"name": self.get("Name"), "description": self.get("Description"), "expression": self.get("Expression")})
    }
}

pub fn read(file: &[u8]) -> Result<Value, sqlx::Error> {
    let metadata =
        tokio::runtime::Builder::new_current_thread().build()?.block_on(Metadata::load(file))?;
    Ok(metadata.model())
}

impl Metadata {
    async fn load(file: &[u8]) -> Result<Self, sqlx::Error> {
        let mut database = SqliteConnection::connect("sqlite::memory:").await?;
        database.deserialize(None, SqliteOwnedBuf::try_from(file)?, true).await?;
        // A view of the same name could run for ever.
        let present: Vec<String> =
            sqlx::query_scalar("select name from sqlite_master where type = 'table'")
                .fetch_all(&mut database)
                .await?;
        let mut metadata = Self::default();
        for table in TABLES.into_iter().filter(|table| present.iter().any(|it| it == table)) {
            let sql = format!("select * from \"{table}\" limit {}", limits::METADATA_RECORDS + 1);
            let rows = sqlx::query(AssertSqlSafe(sql)).fetch_all(&mut database).await?;
            if rows.len() > limits::METADATA_RECORDS {
                return Err(std::io::Error::other("it is over the size limit").into());
            }
            let records = rows.iter().map(|row| {
                let field = |it: &sqlx::sqlite::SqliteColumn| {
                    Some((it.name().to_owned(), row.try_get_unchecked(it.ordinal()).ok()?))
                };
                Record(row.columns().iter().filter_map(field).collect())
            });
            metadata.add(table, records.collect());
        }
        Ok(metadata)
    }

    fn add(&mut self, table: &'static str, records: Vec<Record>) {
        for key in ["ID", "TableID", "CalculationGroupID"] {
            let places = self.places.entry((table, key)).or_default();
            for (place, record) in records.iter().enumerate() {
                places.entry(record.get(key).to_owned()).or_default().push(place);
            }
        }
        self.records.insert(table, records);
    }

    fn all(&self, table: &str) -> &[Record] {
        self.records.get(table).map_or(&[], Vec::as_slice)
    }

    fn having(
        &self,
        table: &'static str,
        key: &'static str,
        id: &str,
    ) -> impl Iterator<Item = &Record> + use<'_> {
        let places = self.places.get(&(table, key)).and_then(|places| places.get(id));
        places.into_iter().flatten().filter_map(move |place| self.all(table).get(*place))
    }

    fn name(&self, table: &'static str, id: &str) -> &str {
        self.having(table, "ID", id)
            .next()
            .map_or("", |it| it.get("Name|ExplicitName|InferredName"))
    }

    fn model(&self) -> Value {
        // The engine keeps a table of its own for each hierarchy and relationship.
        let is_the_users =
            |table: &&Record| table.get("SystemFlags").parse().unwrap_or(0_i64) & 1 == 0;
        let formulas = |table| Value::from_iter(self.all(table).iter().map(Record::formula));
        let model = self.all("Model").first();
        json!({"model": {
            "description": model.map(|it| it.get("Description")),
            "defaultMode": model.map(|it| it.named("DefaultMode", MODES)),
            "tables": Value::from_iter(self.all("Table").iter().filter(is_the_users).map(|it| self.table(it))),
            "relationships": Value::from_iter(self.all("Relationship").iter().map(|it| self.relationship(it))),
            // Their connection strings are encrypted.
            "dataSources": Value::from_iter(self.all("DataSource").iter().map(|it| json!({"name": it.get("Name")}))),
            "expressions": formulas("Expression"),
            "functions": formulas("Function"),
        }})
    }

    fn table(&self, record: &Record) -> Value {
        let own = |table| self.having(table, "TableID", record.get("ID"));
        let columns = own("Column").filter(|it| it.get("Type|BindingType") != ROW_NUMBER);
        let mut table = json!({
            "name": record.get("Name"),
            "description": record.get("Description"),
            "columns": Value::from_iter(columns.map(column)),
            "measures": Value::from_iter(own("Measure").map(Record::formula)),
            "partitions": Value::from_iter(own("Partition").map(|it| self.partition(it))),
        });
        if let Some(policy) = own("RefreshPolicy").next() {
            table["refreshPolicy"] = json!({
                "rollingWindowGranularity": policy.named("RollingWindowGranularity", PERIODS),
                "rollingWindowPeriods": policy.get("RollingWindowPeriods"),
                "incrementalGranularity": policy.named("IncrementalGranularity", PERIODS),
                "incrementalPeriods": policy.get("IncrementalPeriods"),
                "incrementalPeriodsOffset": policy.get("IncrementalPeriodsOffset"),
                "sourceExpression": policy.get("SourceExpression"),
                "pollingExpression": policy.get("PollingExpression"),
            });
        }
        if let Some(group) = own("CalculationGroup").next() {
            let items = self.having("CalculationItem", "CalculationGroupID", group.get("ID"));
            table["calculationGroup"] =
                json!({"calculationItems": Value::from_iter(items.map(Record::formula))});
        }
        table
    }

    fn partition(&self, record: &Record) -> Value {
        let (kind, code) =
            (record.named("Type|BindingType", SOURCES), record.get("QueryDefinition"));
        let source = match kind {
            "query" => {
                json!({"query": code, "dataSource": self.name("DataSource", record.get("DataSourceID"))})
            }
            "entity" => json!({
                "type": kind,
                "entityName": code,
                "schemaName": record.get("SchemaName"),
                "expressionSource": self.name("Expression", record.get("ExpressionSourceID")),
            }),
            _ => json!({"type": kind, "expression": code}),
        };
        json!({"name": record.get("Name"), "mode": record.named("Mode", MODES), "source": source})
    }

    fn relationship(&self, record: &Record) -> Value {
        json!({
            "isActive": record.get("IsActive") != "0",
            "fromTable": self.name("Table", record.get("FromTableID|FromEndTableID")),
            "fromColumn": self.name("Column", record.get("FromColumnID|FromEndColumnID")),
            "toTable": self.name("Table", record.get("ToTableID|ToEndTableID")),
            "toColumn": self.name("Column", record.get("ToColumnID|ToEndColumnID")),
        })
    }
}

fn column(record: &Record) -> Value {
    let mut types = ["ExplicitDataType", "InferredDataType"]
        .into_iter()
        .map(|field| record.named(field, TYPES));
    json!({
        "name": record.get("ExplicitName|InferredName"),
        "description": record.get("Description"),
        "dataType": types.find(|name| !name.is_empty()).unwrap_or("unknown"),
        "sourceColumn": record.get("SourceColumn|ExplicitName|InferredName"),
        "expression": record.get("Expression"),
    })
}
