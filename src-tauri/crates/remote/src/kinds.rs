//! Every kind of connection, with its settings. Forms, validation and the command line read this.

use countersign_base::{Code, Error, Result, words};
use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "ConnectionKind")]
pub struct Kind {
    pub name: &'static str,
    pub label: &'static str,
    pub role: Role,
    pub fields: &'static [Field],
    /// What its one secret is called. Null when it has none.
    pub secret: Option<&'static str>,
    /// The least that its login must be allowed to do.
    pub privileges: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "ConnectionRole")]
pub enum Role {
    Warehouse,
    Rerun,
    Ingestion,
    Bi,
    Delivery,
    Messages,
    Drafting,
}

#[derive(Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "ConnectionField")]
pub struct Field {
    pub key: &'static str,
    pub label: &'static str,
    /// An example, or what it is for.
    pub hint: &'static str,
    pub is_required: bool,
    pub default: Option<&'static str>,
    /// It is `true` or `false`.
    pub is_switch: bool,
}

impl Kind {
    pub fn named(name: &str) -> Result<&'static Self> {
        let name = name.trim().to_lowercase().replace(['-', ' '], "_");
        let name = if name == "postgresql" { "postgres" } else { &name };
        KINDS.iter().find(|kind| kind.name == name).ok_or_else(|| {
            let hint = format!(
                "The kinds are {}.",
                KINDS.iter().map(|it| it.name).collect::<Vec<_>>().join(", ")
            );
            Error::new(Code::BadConfig, "Countersign has no connector of that kind.", hint)
        })
    }

    pub fn field(&self, key: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.key == key)
    }

    /// Refuses a setting that this kind does not have, or a value of the wrong form. The error
    /// never repeats the value.
    pub fn ensure_takes(&self, key: &str, value: &str) -> Result<()> {
        let is_secret = ["password", "token", "secret", "key", "webhook"]
            .iter()
            .any(|word| key.contains(word) && key != "password_env");
        let (flaw, hint) = match self.field(key) {
            _ if key == "password_env" && self.secret.is_some() => return Ok(()),
            None if is_secret => (
                "is no setting",
                "Keep secrets out of the file. Use the keychain, or `password_env`.".to_owned(),
            ),
            None => {
                let keys = words::list(self.fields.iter().map(|field| field.key));
                ("is no setting", format!("A {} connection takes {keys}.", self.label))
            }
            Some(field) if field.is_switch && !matches!(value, "true" | "false") => {
                ("has a wrong value", "Write true or false.".to_owned())
            }
            Some(_) if key == "timeout_seconds" && value.parse::<u64>().is_err() => {
                ("has a wrong value", "Write a whole number of seconds.".to_owned())
            }
            Some(_)
                if key == DAILY_ROWS.key
                    && !value.replace('_', "").parse().is_ok_and(|rows: i64| rows > 0) =>
            {
                ("has a wrong value", "Write a whole number of rows above 0.".to_owned())
            }
            Some(_) if key.contains("_gib") && !value.parse().is_ok_and(is_a_cap) => {
                ("has a wrong value", "Write a number of GiB above 0, such as 100.".to_owned())
            }
            Some(_) => return Ok(()),
        };
        Err(Error::new(Code::BadConfig, format!("`{key}` {flaw}."), hint))
    }
}

/// BigQuery would take a cap of zero for none.
fn is_a_cap(gib: f64) -> bool {
    gib > 0.0 && gib < 1e9
}

const fn optional(key: &'static str, label: &'static str, hint: &'static str) -> Field {
    Field { key, label, hint, is_required: false, default: None, is_switch: false }
}

const fn required(key: &'static str, label: &'static str, hint: &'static str) -> Field {
    Field { is_required: true, ..optional(key, label, hint) }
}

const fn usually(key: &'static str, label: &'static str, default: &'static str) -> Field {
    Field { default: Some(default), ..optional(key, label, default) }
}

const TIMEOUT: Field = optional("timeout_seconds", "Timeout in seconds", "For each request");
const QUERY_TIMEOUT: Field = Field { hint: "For each query", ..TIMEOUT };
const DRAFT_FIXES: Field =
    Field { is_switch: true, ..optional("draft_fixes", "Draft fixes", "When no rule has one") };
const DRAFT_TIMEOUT: Field = Field { default: Some("300"), ..TIMEOUT };
pub const DAILY_ROWS: Field =
    usually("daily_budget_rows", "Rows that checks may read in a day", "10000000000");
pub const DAILY_GIB: Field =
    usually("daily_budget_gib", "GiB that checks may bill in a day", "100");
const CA_FILE: Field = optional("ca_file", "Private CA", "A PEM file to trust as well");

pub static KINDS: &[Kind] = &[
    Kind {
        name: "postgres",
        label: "PostgreSQL",
        role: Role::Warehouse,
        fields: &[
            required("url", "URL", "postgres://reader@db.internal:5432/warehouse"),
            DAILY_ROWS,
            QUERY_TIMEOUT,
        ],
        secret: Some("Password"),
        privileges: "USAGE on the project's schemas and SELECT on their tables.",
    },
    Kind {
        name: "duckdb",
        label: "DuckDB",
        role: Role::Warehouse,
        fields: &[required("path", "File", "warehouse.duckdb"), DAILY_ROWS, QUERY_TIMEOUT],
        secret: None,
        privileges: "Read access to the file.",
    },
    Kind {
        name: "trino",
        label: "Trino",
        role: Role::Warehouse,
        fields: &[
            required("url", "URL", "https://trino.internal:8443"),
            required("user", "User", "Its name"),
            optional("catalog", "Catalog", "For SQL that names none"),
            CA_FILE,
            DAILY_ROWS,
            QUERY_TIMEOUT,
        ],
        secret: Some("Password or JWT"),
        privileges: "SELECT on the project's tables, and nothing else.",
    },
    Kind {
        name: "snowflake",
        label: "Snowflake",
        role: Role::Warehouse,
        fields: &[
            required("url", "Account URL", "https://org-account.snowflakecomputing.com"),
            required("user", "User", "Its login name"),
            optional("warehouse", "Warehouse", "The user's default"),
            optional("role", "Role", "The user's default"),
            optional("database", "Database", "For SQL that names none"),
            optional("account", "Account", "Needed when the URL does not start with it"),
            CA_FILE,
            DAILY_ROWS,
            QUERY_TIMEOUT,
        ],
        secret: Some("Private key or access token"),
        privileges: "USAGE on the warehouse, databases and schemas, and SELECT on their tables and views.",
    },
    Kind {
        name: "bigquery",
        label: "BigQuery",
        role: Role::Warehouse,
        fields: &[
            required("project", "Project", "The one that is billed"),
            optional("location", "Location", "That of the tables"),
            usually("max_gib_billed", "Most GiB billed for a query", "100"),
            usually("url", "API URL", "https://bigquery.googleapis.com"),
            CA_FILE,
            DAILY_GIB,
            QUERY_TIMEOUT,
        ],
        secret: Some("Service account's JSON key"),
        privileges: "BigQuery Job User on the project, and BigQuery Data Viewer on the datasets.",
    },
    Kind {
        name: "dbt",
        label: "Local dbt",
        role: Role::Rerun,
        fields: &[],
        secret: None,
        privileges: "Those of dbt's own profile.",
    },
    Kind {
        name: "prefect",
        label: "Prefect",
        role: Role::Rerun,
        fields: &[
            required("url", "API URL", "As in PREFECT_API_URL"),
            required("deployment", "Deployment", "flow/deployment"),
            optional("user", "User", "For a server with basic auth. Empty for Cloud"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("API key or password"),
        privileges: "In Cloud, the workspace's Runner role.",
    },
    Kind {
        name: "airflow",
        label: "Airflow",
        role: Role::Rerun,
        fields: &[
            required("url", "URL", "https://airflow.internal"),
            required("dag", "DAG", "Its id"),
            optional("user", "User", "Empty when the secret is a bearer token"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Password or token"),
        privileges: "Read and edit on that DAG, and read and create on DAG runs.",
    },
    Kind {
        name: "dagster",
        label: "Dagster",
        role: Role::Rerun,
        fields: &[
            required("url", "URL", "https://dagster.internal"),
            required("job", "Job", "Its name"),
            optional("location", "Code location", "Needed when several have that job"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Dagster+ user token"),
        privileges: "In Dagster+, the Launcher role on that code location.",
    },
    Kind {
        name: "adf",
        label: "Azure Data Factory",
        role: Role::Rerun,
        fields: &[
            required("tenant", "Tenant", "Its id"),
            required("client_id", "Client", "The application's id"),
            required("subscription", "Subscription", "Its id"),
            required("resource_group", "Resource group", "Its name"),
            required("factory", "Factory", "Its name"),
            required("pipeline", "Pipeline", "Its name"),
            usually("url", "Management URL", "https://management.azure.com"),
            usually("login_url", "Login URL", "https://login.microsoftonline.com"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Client secret"),
        privileges: "On the factory: pipelines/read, pipelines/createrun/action, pipelineruns/read \
                     and querypipelineruns/action.",
    },
    Kind {
        name: "dbt_cloud",
        label: "dbt Cloud",
        role: Role::Rerun,
        fields: &[
            usually("url", "Access URL", "https://cloud.getdbt.com"),
            required("account", "Account", "Its number"),
            required("job", "Job", "The number of a job in the production environment"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Service token"),
        privileges: "The Job Runner permission set on that project.",
    },
    Kind {
        name: "kafka_connect",
        label: "Kafka Connect",
        role: Role::Ingestion,
        fields: &[
            required("url", "URL", "http://connect.internal:8083"),
            optional("user", "User", "For basic auth"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Password"),
        privileges: "GET on /connectors. No connector's configuration is read.",
    },
    Kind {
        name: "superset",
        label: "Superset",
        role: Role::Bi,
        fields: &[
            required("url", "URL", "https://superset.internal"),
            required("user", "User", "One that can log in with a password"),
            usually("provider", "Login provider", "db"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Password"),
        privileges: "Read on datasets, charts and dashboards, access to their data, and \
                     can_export on ImportExportRestApi.",
    },
    Kind {
        name: "preset",
        label: "Preset",
        role: Role::Bi,
        fields: &[
            required("url", "Workspace URL", "As in the browser"),
            required("token_name", "API token", "The token, and not its secret"),
            usually("login_url", "Login URL", "https://api.app.preset.io"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("API secret"),
        privileges: "A role in that workspace that may export its assets.",
    },
    Kind {
        name: "tableau",
        label: "Tableau",
        role: Role::Bi,
        fields: &[
            required("url", "URL", "For Tableau Cloud, your pod's"),
            optional("site", "Site", "As in its URL. Empty for the default site"),
            required(
                "token_name",
                "Token name",
                "Of a personal access token that nothing else uses",
            ),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Token secret"),
        privileges: "View and Download on the workbooks and data sources, and the Metadata API.",
    },
    Kind {
        name: "github",
        label: "GitHub",
        role: Role::Delivery,
        fields: &[
            required("repository", "Repository", "owner/name"),
            Field {
                is_switch: true,
                ..optional("open_pull_requests", "Open pull requests", "For each signed fix")
            },
            optional("base", "Base branch", "The repository's default branch"),
            optional("folder", "Project folder", "Where dbt_project.yml is, if not at the top"),
            usually("url", "API URL", "https://api.github.com"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Token"),
        privileges: "On that repository: write access to contents and pull requests.",
    },
    Kind {
        name: "slack",
        label: "Slack",
        role: Role::Messages,
        fields: &[
            optional("channel", "Channel", "For a bot token. Empty for a webhook"),
            usually("url", "API URL", "https://slack.com/api"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Webhook URL or bot token"),
        privileges: "An incoming webhook, or a bot with chat:write that is in the channel.",
    },
    Kind {
        name: "teams",
        label: "Teams",
        role: Role::Messages,
        fields: &[CA_FILE, TIMEOUT],
        secret: Some("Webhook URL"),
        privileges: "A Workflows webhook that anyone may trigger.",
    },
    Kind {
        name: "email",
        label: "Email",
        role: Role::Messages,
        fields: &[
            required(
                "url",
                "Server",
                "smtp://mail.internal:587, or smtps:// for TLS from the start",
            ),
            required("from", "From", "countersign@example.com"),
            required("to", "To", "Addresses, with commas between them"),
            optional("user", "User", "Empty for a server that asks for no login"),
            CA_FILE,
            TIMEOUT,
        ],
        secret: Some("Password"),
        privileges: "Sending as the From address.",
    },
    Kind {
        name: "anthropic",
        label: "Anthropic",
        role: Role::Drafting,
        fields: &[
            required("model", "Model", "Its id"),
            DRAFT_FIXES,
            usually("url", "API URL", "https://api.anthropic.com"),
            CA_FILE,
            DRAFT_TIMEOUT,
        ],
        secret: Some("API key"),
        privileges: "Creating messages, and reading models.",
    },
    Kind {
        name: "openai",
        label: "OpenAI-compatible",
        role: Role::Drafting,
        fields: &[
            required("model", "Model", "One that can call tools"),
            DRAFT_FIXES,
            usually("url", "API URL", "https://api.openai.com/v1"),
            CA_FILE,
            DRAFT_TIMEOUT,
        ],
        secret: Some("API key"),
        privileges: "Chat completions, and listing models.",
    },
];
