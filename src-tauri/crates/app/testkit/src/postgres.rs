use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use tempfile::{NamedTempFile, TempDir};

use crate::{
    free_port,
    programs::{find, output},
};

/// Members of `password_users` must give their password. Everyone else is trusted.
const ACCESS: &str = "host all +password_users 127.0.0.1/32 scram-sha-256
host all all 127.0.0.1/32 trust
";

const SETTINGS: &str = "
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
fsync = off
synchronous_commit = off
full_page_writes = off
jit = off
shared_preload_libraries = 'pg_stat_statements'
";

const ROLES: &str = "create database warehouse;
create role reader login in role pg_read_all_data;
create role password_users;";

/// A scratch server with the database `warehouse`, its owner `postgres`, and the role `reader`,
/// which may read everything and write nothing.
pub struct Postgres {
    folder: TempDir,
    programs: PathBuf,
    /// PostgreSQL refuses to run as root, so root runs it as the `postgres` user.
    is_root: bool,
    port: u16,
}

impl Postgres {
    pub fn start() -> Self {
        let mut server = Self {
            folder: TempDir::with_prefix("countersign-postgres-").unwrap(),
            programs: programs(),
            is_root: cfg!(unix) && output(Command::new("id").arg("-u")) == "0",
            port: 0,
        };
        server.create_cluster();
        // Another test may take a free port before the server does.
        let started = (0..5).any(|_| {
            server.port = free_port();
            let mut start = server.as_server_user("pg_ctl");
            start.args(["start", "--wait", "--log=log", "-o", &format!("-p {}", server.port)]);
            start.output().unwrap().status.success()
        });
        let log = || fs::read_to_string(server.folder.path().join("log")).unwrap_or_default();
        assert!(started, "PostgreSQL did not start:\n{}", log());
        server.psql("postgres", ROLES);
        server
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Runs a script as the superuser. Gives its rows, one a line, with `|` between the values.
    pub fn sql(&self, sql: impl AsRef<str>) -> String {
        self.psql("warehouse", sql.as_ref())
    }

    /// An idle session under an application's name. It ends with the child's input.
    pub fn session_of(&self, application: &str) -> Child {
        let mut psql = Command::new(self.programs.join("psql"));
        psql.arg("--no-psqlrc").arg(self.owner_url()).env("PGAPPNAME", application);
        let session = psql.stdin(Stdio::piped()).spawn().unwrap();
        let count = format!(
            "select count(*) from pg_stat_activity where application_name = '{application}'"
        );
        crate::wait_until("the session is open", || self.sql(&count) != "0");
        session
    }

    pub fn reader_url(&self) -> String {
        self.url("reader", "warehouse")
    }

    pub fn owner_url(&self) -> String {
        self.url("postgres", "warehouse")
    }

    /// Adds a reading role that must give `password`. The URL that it returns does not hold it.
    pub fn password_url(&self, role: &str, password: &str) -> String {
        let password = password.replace('\'', "''");
        self.sql(format!(
            "create role {role} login password '{password}' in role password_users, pg_read_all_data"
        ));
        self.url(role, "warehouse")
    }

    /// Makes the database `name`, owned by a role of that name which must give `password`.
    pub fn database_with_password(&self, name: &str, password: &str) -> String {
        self.password_url(name, password);
        self.sql(format!("create database {name} owner {name}"));
        self.url(name, name)
    }

    /// Turns TLS on, and gives the file of the certificate, which is its own authority.
    pub fn serve_tls(&self) -> PathBuf {
        let (key, certificate) = crate::self_signed(&self.folder.path().join("data"));
        if self.is_root {
            output(Command::new("chown").arg("postgres").args([&key, &certificate]));
        }
        self.sql("alter system set ssl = on; select pg_reload_conf()");
        crate::wait_until("PostgreSQL serves TLS", || self.sql("show ssl") == "on");
        certificate
    }

    /// A `profiles.yml` whose profile `name` builds into the schema `analytics`.
    pub fn dbt_profile(&self, name: &str) -> String {
        format!(
            "{name}:
  target: test
  outputs:
    test:
      type: postgres
      host: 127.0.0.1
      port: {}
      user: postgres
      password: \"\"
      dbname: warehouse
      schema: analytics
      threads: 2
",
            self.port
        )
    }

    fn create_cluster(&self) {
        if self.is_root {
            output(Command::new("chown").arg("postgres").arg(self.folder.path()));
        }
        let options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--username=postgres"];
        output(self.as_server_user("initdb").args(options));
        let data = self.folder.path().join("data");
        let settings = fs::File::options().append(true).open(data.join("postgresql.conf"));
        settings.unwrap().write_all(SETTINGS.as_bytes()).unwrap();
        fs::write(data.join("pg_hba.conf"), ACCESS).unwrap();
    }

    fn url(&self, role: &str, database: &str) -> String {
        format!("postgres://{role}@127.0.0.1:{}/{database}", self.port)
    }

    fn psql(&self, database: &str, sql: &str) -> String {
        // A file, because a script can be longer than an argument may be.
        let mut script = NamedTempFile::new().unwrap();
        script.write_all(sql.as_bytes()).unwrap();
        let mut psql = Command::new(self.programs.join("psql"));
        psql.args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "-vON_ERROR_STOP=1"]);
        psql.env("PGTZ", "UTC").env("PGCLIENTENCODING", "UTF8");
        output(psql.arg("--file").arg(script.path()).arg(self.url("postgres", database)))
    }

    fn as_server_user(&self, program: &str) -> Command {
        let program = self.programs.join(program);
        let mut command = Command::new(if self.is_root { runuser() } else { program.clone() });
        if self.is_root {
            command.args(["-u", "postgres", "--"]).arg(program);
        }
        command.current_dir(self.folder.path()).arg("--pgdata=data");
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.as_server_user("pg_ctl").args(["stop", "--wait", "--mode=immediate"]).output().ok();
    }
}

/// Debian keeps the server's programs off `PATH`, in a folder for each version.
fn programs() -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest = versions.map(|v| v.path().join("bin/initdb")).filter(|path| path.is_file()).max();
    let initdb = fs::canonicalize(newest.unwrap_or_else(|| find("initdb"))).unwrap();
    initdb.parent().unwrap().to_owned()
}

fn runuser() -> PathBuf {
    let usual = Path::new("/usr/sbin/runuser");
    if usual.is_file() { usual.to_owned() } else { find("runuser") }
}
