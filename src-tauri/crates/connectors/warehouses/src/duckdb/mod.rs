//! DuckDB, through its own program, on a copy of the file. One process a query means that stopping
//! a query is killing a process.

mod catalog;
mod shell;
mod snapshot;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use countersign_base::{Code, Job, Relation, Result};
use countersign_connection::{
    Connector, Kind, Role, Settings,
    kind::{DAILY_ROWS, QUERY_TIMEOUT, required},
};
use countersign_sql::{Dialect, single_query};
use countersign_system::python;

use self::{
    shell::{Access, LOCK_PATIENCE, Shell},
    snapshot::Snapshots,
};
use super::{ColumnShape, MAX_ROWS, Row, Rows, TableShape, Warehouse, WriteMarker, failure};

pub const KIND: Kind = Kind {
    name: "duckdb",
    label: "DuckDB",
    role: Role::Warehouse,
    fields: &[required("path", "File", "warehouse.duckdb"), DAILY_ROWS, QUERY_TIMEOUT],
    secret: None,
    privileges: "Read access to the file.",
};

pub(crate) const CONNECTOR: Connector<dyn Warehouse> = Connector {
    kind: &KIND,
    open: |settings, _| Box::pin(async move { Ok(Box::new(DuckDb::of(settings)?) as _) }),
};

#[derive(Debug, Clone)]
pub struct DuckDb {
    shell: Shell,
    snapshots: Arc<Snapshots>,
    timeout: Duration,
}

impl DuckDb {
    fn of(settings: &Settings) -> Result<Self> {
        let file = settings.folder.join(settings.require("path")?.replace('\\', "/"));
        let program =
            settings.program.clone().ok_or_else(|| settings.mistake("has no shell to run"))?;
        Ok(Self::new(program, file, settings.query_timeout()))
    }

    /// `timeout` is for each query. Nothing is opened until the first one.
    pub fn new(program: PathBuf, file: PathBuf, timeout: Duration) -> Self {
        let snapshots = Arc::new(Snapshots::of(file.clone()));
        Self { shell: Shell { program: python::native_duckdb(program), file }, snapshots, timeout }
    }

    /// Runs a script that may write, and creates the file if need be. This is the only writer, and
    /// it is for the demo's own database: the script is trusted as it stands.
    pub async fn execute_for_setup(
        program: &Path,
        file: &Path,
        sql: &str,
        job: &Job,
    ) -> Result<()> {
        let duckdb = Self::new(program.to_owned(), file.to_owned(), Duration::MAX);
        job.unless_cancelled(duckdb.shell.run(Access::Write, sql, duckdb.timeout)).await.map(drop)
    }

    async fn read(&self, script: &str) -> Result<String> {
        let snapshot = self.snapshots.current(LOCK_PATIENCE.min(self.timeout)).await?;
        self.shell.run(Access::Read(&snapshot.file), script, self.timeout).await
    }

    /// The catalog lists a view's columns as they were when it was made. These are today's.
    /// `None` when one of the views can no longer be read.
    async fn columns_of(&self, views: &[&Relation]) -> Result<Option<Vec<Vec<ColumnShape>>>> {
        let describe = |view: &&Relation| {
            description_of(&format!("select * from {}", Dialect::DuckDb.relation(view)))
        };
        let script = Vec::from_iter(views.iter().map(describe)).join("\n.print\n");
        let output = match self.read(&script).await {
            Err(error) if error.code == Code::QueryFailed => return Ok(None),
            output => output?,
        };
        let lines = Vec::from_iter(output.lines());
        let each = lines.split(|line| line.is_empty()).map(|view| columns(view.iter().copied()));
        each.collect::<Result<_>>().map(Some)
    }
}

#[async_trait]
impl Warehouse for DuckDb {
    fn dialect(&self) -> Dialect {
        Dialect::DuckDb
    }

    async fn query(&self, sql: &str) -> Result<Rows> {
        let sql = single_query(sql, Dialect::DuckDb)?;
        // As a table, a query has its duplicate column names changed, so they are asked for apart.
        let script = format!(
            "{}\n.print\nselect columns(*)::varchar from {} limit {};",
            description_of(sql),
            as_table(sql),
            MAX_ROWS + 1
        );
        let output = self.read(&script).await?;
        let mut lines = output.lines();
        let columns = columns(lines.by_ref().take_while(|line| !line.is_empty()))?;
        // An empty result prints an empty line.
        let lines = lines.filter(|line| !line.is_empty());
        if lines.clone().count() > MAX_ROWS {
            return Err(failure::too_many_rows());
        }
        Ok(Rows {
            columns: columns.into_iter().map(|column| column.name).collect(),
            rows: lines.map(shell::row).collect::<Result<_>>()?,
        })
    }

    async fn describe(&self, tables: &[Relation]) -> Result<Vec<Option<TableShape>>> {
        // DuckDB counts no writes, so a change to the file is one to every table in it.
        let epoch = self.snapshots.current(LOCK_PATIENCE.min(self.timeout)).await?.version();
        let listed = self.query(&catalog::tables(tables)).await?;
        let mut shapes = super::catalog::shapes(tables.len(), &listed)?;
        for shape in shapes.iter_mut().flatten() {
            shape.stamp = Some(WriteMarker { epoch: epoch.clone(), ..WriteMarker::default() });
        }
        let found =
            tables.iter().zip(&mut shapes).filter_map(|(name, it)| Some((name, it.as_mut()?)));
        let (names, views): (Vec<_>, Vec<_>) = found.filter(|(_, shape)| shape.is_view).unzip();
        if !views.is_empty() {
            let mut together = self.columns_of(&names).await?.into_iter().flatten();
            for (name, view) in names.iter().zip(views) {
                let columns = match together.next() {
                    None => self.columns_of(&[name]).await?.and_then(|mut only| only.pop()),
                    columns => columns,
                };
                // A broken view keeps its old columns, and its scan says what is wrong.
                if let Some(columns) = columns {
                    view.columns = columns;
                }
            }
        }
        Ok(shapes)
    }

    async fn describe_query(&self, sql: &str) -> Result<Vec<ColumnShape>> {
        let sql = single_query(sql, Dialect::DuckDb)?;
        columns(self.read(&description_of(sql)).await?.lines())
    }
}

/// `sql` as a table. In hex it gives the shell no line that could be taken for a dot command, and
/// `query` has DuckDB's own parser refuse anything but one SELECT.
fn as_table(sql: &str) -> String {
    format!("query(decode(from_hex('{}')))", hex::encode(sql))
}

fn description_of(sql: &str) -> String {
    format!("select column_name, column_type from {};", as_table(&format!("describe {sql}")))
}

fn columns<'a>(description: impl Iterator<Item = &'a str>) -> Result<Vec<ColumnShape>> {
    let column = |row: Row| {
        let [name, data_type] = [0, 1].map(|index| row.text(index).unwrap_or_default().to_owned());
        ColumnShape::new(name, data_type)
    };
    description.map(|line| shell::row(line).map(column)).collect()
}
