//! A small company on real PostgreSQL, dbt and git. Its model `fct` feeds the metric `takings`.

use std::{fs, path::PathBuf};

use countersign_testkit::Postgres;
use serde_json::Value;
use tempfile::TempDir;

use crate::cli::{Cli, items, succeed};

/// Just after the last healthy load.
pub const HEALTHY: &str = "2026-03-16T03:00:00Z";
/// Just after the loads that [`NEXT_DAYS`] makes.
pub const LATER: &str = "2026-03-19T03:00:00Z";
pub const NEXT_DAYS: &str = "call land('2026-03-16 02:00', '2026-03-19 02:00');";
pub const REPEATED_HOURS: &str =
    "call repeat('2026-03-18 18:00', '2026-03-18 22:00', '2026-03-18 22:30');";

pub const STAGING: (&str, &str) =
    ("models/stg.sql", "select * from {{ source('raw', 'payments') }}\n");
pub const APPENDING: (&str, &str) = (
    "models/fct.sql",
    "{{ config(materialized='incremental') }}

select payment_id, account_id, paid_at, amount, loaded_at
from {{ ref('stg') }}
{% if is_incremental() %}
where loaded_at > (select max(loaded_at) from {{ this }})
{% endif %}
",
);

pub struct Shop {
    pub cli: Cli,
    pub warehouse: Postgres,
    pub project: PathBuf,
    _folder: TempDir,
}

impl Shop {
    /// Built and checked while healthy. `sql` runs before the first build.
    pub fn open(files: &[(&str, &str)], sql: &str) -> Self {
        Self::open_at(files, sql, &["--at", HEALTHY])
    }

    /// With payments up to this minute, for what runs by the real clock. While `raw.sabotage` has
    /// a row, each build halves the amounts. No rehearsal runs a hook, so only verification sees it.
    pub fn live() -> Self {
        let project = "name: shop\nprofile: shop\non-run-end: >\n  \
             update analytics.fct set amount = amount / 2 where exists (select from raw.sabotage)\n";
        let sql = "create table raw.sabotage (); truncate raw.payments;
             call land(date_trunc('day', localtimestamp) - interval '35 days', localtimestamp);";
        Self::open_at(&[STAGING, APPENDING, ("dbt_project.yml", project)], sql, &[])
    }

    /// Some hours of a live shop's payments land again, and dbt takes them in.
    pub fn load_duplicates(&self) {
        self.load(
            "call repeat(localtimestamp - interval '8 hours', localtimestamp - interval '4 hours',
                         localtimestamp)",
        );
    }

    /// Takes a live shop's fix out again, and rebuilds it without duplicates.
    pub fn start_over(&self) {
        let first = self.git(&["rev-list", "--max-parents=0", "HEAD"]);
        self.git(&["reset", "--quiet", "--hard", first.trim()]);
        self.warehouse.sql(
            "delete from raw.sabotage;
             delete from raw.payments where loaded_at <> paid_at + interval '1 minute'",
        );
        self.dbt(&["build", "--full-refresh"]);
    }

    pub fn duplicates(&self) -> i64 {
        self.count("select payment_id from analytics.fct group by 1 having count(*) > 1")
    }

    fn open_at(files: &[(&str, &str)], sql: &str, at: &[&str]) -> Self {
        let (folder, warehouse) = (TempDir::new().unwrap(), Postgres::start());
        let shop = Self {
            cli: Cli::new(folder.path()),
            project: folder.path().join("dbt"),
            warehouse,
            _folder: folder,
        };
        let config = format!(
            "# The shop\n[dbt]\nproject = 'dbt'\n\n[connections.main]\nkind = 'postgres'\nurl = '{}'\n\n\
             [[metrics]]\nname = 'takings'\nasset = 'fct'\nvalue = 'sum(amount)'\ntime = 'paid_at'\n",
            shop.warehouse.reader_url()
        );
        shop.write("../countersign.toml", &config);
        shop.write("dbt_project.yml", "name: shop\nprofile: shop\n");
        shop.write("profiles.yml", &shop.warehouse.dbt_profile("shop"));
        shop.write(".gitignore", "target/\nlogs/\n.user.yml\n");
        shop.write("models/sources.yml", "version: 2\nsources:\n  - name: raw\n    tables:\n      - name: payments\n      - name: accounts\n");
        shop.git(&["init", "--quiet"]);
        shop.commit(files, "2026-01-01T00:00:00Z");
        shop.warehouse.sql(include_str!("shop.sql").to_owned() + sql);
        shop.dbt(&["build"]);
        let report = shop.cli.json(&[at, &["check"]].concat());
        assert_eq!(items(&report["incidents"]).len(), 0, "{report:#}");
        shop
    }

    pub fn write(&self, path: &str, content: &str) {
        let file = self.project.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    pub fn commit(&self, files: &[(&str, &str)], at: &str) {
        files.iter().for_each(|(path, content)| self.write(path, content));
        self.git(&["add", "--all"]);
        let mut commit = self.cli.command("git");
        commit.current_dir(&self.project).env("GIT_COMMITTER_DATE", at);
        succeed(commit.args([
            "-c",
            "user.name=Engineer",
            "-c",
            "user.email=engineer@example.invalid",
            "commit",
            "-qm",
            "Change the models",
            "--date",
            at,
        ]));
    }

    pub fn git(&self, args: &[&str]) -> String {
        succeed(self.cli.command("git").current_dir(&self.project).args(args))
    }

    pub fn dbt_command(&self, args: &[&str]) -> std::process::Command {
        let mut command = self.cli.command("dbt");
        command
            .current_dir(&self.project)
            .env("DO_NOT_TRACK", "1")
            .args(args)
            .arg("--no-version-check");
        command
    }

    #[track_caller]
    pub fn dbt(&self, args: &[&str]) {
        succeed(&mut self.dbt_command(args));
    }

    pub fn load(&self, sql: &str) {
        self.warehouse.sql(sql);
        self.dbt(&["build"]);
    }

    pub fn check(&self, at: &str) -> Value {
        self.cli.json(&["--at", at, "check"])
    }

    pub fn count(&self, query: &str) -> i64 {
        self.warehouse.sql(format!("select count(*) from ({query}) as found")).parse().unwrap()
    }
}
