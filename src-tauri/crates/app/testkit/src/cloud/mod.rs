//! Snowflake and BigQuery as mocks that keep their vendors' contracts and run the SQL they get.

mod bigquery;
mod credits;
mod jobs;
mod snowflake;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    time::{SystemTime, UNIX_EPOCH},
};

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
pub use bigquery::BigQuery;
pub use credits::SnowflakeQuery;
pub use jobs::{BigQueryJob, JobRights};
use serde::Deserialize;
use serde_json::Value;
pub use snowflake::Snowflake;

use crate::{Postgres, programs};

/// Small, so that results come in several pages.
const ROWS_IN_A_PAGE: usize = 400;
/// A statement that holds this never ends.
pub const ENDLESS: &str = "/* endless */";

/// sqlglot onto DuckDB, over a copy of the tables in a PostgreSQL server.
struct Engine {
    process: Child,
    output: BufReader<ChildStdout>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    /// Each with its name, and its type in DuckDB.
    columns: Vec<(String, String)>,
    /// Dates and times are in microseconds since the epoch.
    rows: Vec<Vec<Option<String>>>,
    tables: u64,
    error: Option<String>,
}

impl Engine {
    fn start(dialect: &str, tables: &Postgres) -> Self {
        let mut python = Command::new(programs::dbt().with_file_name("python"));
        python.args(["-c", include_str!("engine.py"), dialect, &tables.owner_url()]);
        let mut process = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    fn run(&mut self, sql: &str) -> Outcome {
        self.ask(&sql.into())
    }

    fn ask(&mut self, request: &Value) -> Outcome {
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Made and fingerprinted by OpenSSL, as the vendors' guides have it.
#[derive(Clone)]
pub struct RsaKey {
    pub pem: String,
    fingerprint: String,
    public: Vec<u8>,
}

impl RsaKey {
    pub fn generate() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let script = "openssl genpkey -quiet -algorithm RSA -out key
            openssl pkey -in key -pubout -outform DER -out public
            openssl dgst -sha256 -binary public | openssl enc -base64";
        let fingerprint =
            programs::output(Command::new("sh").args(["-ec", script]).current_dir(&folder));
        let pem = fs::read_to_string(folder.path().join("key")).unwrap();
        Self { pem, fingerprint, public: fs::read(folder.path().join("public")).unwrap() }
    }

    /// The claims of a token that this key signed, and that is valid now and for at most an hour.
    fn claims(&self, token: &str) -> Option<Value> {
        let decode = |part| URL_SAFE_NO_PAD.decode(part).ok();
        let json = |part| serde_json::from_slice::<Value>(&decode(part)?).ok();
        let (signed, signature) = token.rsplit_once('.')?;
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &self.public);
        key.verify(signed.as_bytes(), &decode(signature)?).ok()?;
        let (header, claims) = signed.split_once('.')?;
        let (header, claims) = (json(header)?, json(claims)?);
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
        let (issued, expires) = (claims["iat"].as_u64()?, claims["exp"].as_u64()?);
        let is_valid = (issued..expires).contains(&now) && expires - issued <= 3600;
        (header["alg"] == "RS256" && is_valid).then_some(claims)
    }
}
