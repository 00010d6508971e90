//! A private Trino.

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::{Postgres, free_port};

/// Reads a PostgreSQL as the catalog `landing`, and has Iceberg tables in `lake`.
pub struct Trino {
    process: Child,
    pub port: u16,
    _home: TempDir,
}

/// Where `scripts/test --services` installs them.
fn tools() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../.tools").canonicalize().unwrap()
}

impl Trino {
    pub fn start(source: &Postgres) -> Self {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        let home = folder.path();
        let installed = tools().join("trino/opt/trino-server");
        let (at, postgres) = (home.display(), source.port());
        fs::create_dir_all(home.join("etc/catalog")).unwrap();
        fs::create_dir(home.join("plugin")).unwrap();
        for plugin in ["plugin/iceberg", "plugin/postgresql"] {
            symlink(installed.join(plugin), home.join(plugin)).unwrap();
        }
        for (file, lines) in [
            ("node.properties", "node.environment=test node.id=one node.bind-ip=127.0.0.1 node.internal-address=127.0.0.1".to_owned()),
            ("config.properties", format!("http-server.http.port={port} discovery.uri=http://127.0.0.1:{port} plugin.dir={at}/plugin")),
            ("jvm.config", "-Xmx3G -XX:TieredStopAtLevel=1 -Djdk.attach.allowAttachSelf=true".to_owned()),
            ("catalog/landing.properties", format!("connector.name=postgresql postgresql.array-mapping=AS_ARRAY connection-user=postgres connection-url=jdbc:postgresql://127.0.0.1:{postgres}/warehouse")),
            ("catalog/lake.properties", format!("connector.name=iceberg iceberg.catalog.type=TESTING_FILE_METASTORE hive.metastore.catalog.dir=file://{at}/lake")),
        ] {
            fs::write(home.join("etc").join(file), lines.replace(' ', "\n")).unwrap();
        }
        let path = format!("{}:{}", tools().join("trino/bin").display(), env::var("PATH").unwrap());
        let mut launcher = Command::new("python3");
        launcher.arg(installed.join("bin/launcher.py")).arg("run").env("PATH", path);
        launcher.arg("--etc-dir").arg(home.join("etc")).arg("--data-dir").arg(home.join("data"));
        Self {
            process: launcher.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
            port,
            _home: folder,
        }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// As the owner would, with Trino's own client.
    pub fn run(&self, statements: &[String]) {
        let script = "import sys, trino
cursor = trino.dbapi.connect(host='127.0.0.1', port=int(sys.argv[1]), user='owner', catalog='lake').cursor()
for sql in sys.argv[2:]: cursor.execute(sql).fetchall()";
        let mut python = Command::new(tools().join("dbt-trino/bin/python"));
        let output =
            python.args(["-c", script, &self.port.to_string()]).args(statements).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

impl Drop for Trino {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
