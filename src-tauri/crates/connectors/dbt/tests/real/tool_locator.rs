use std::{fs, path::Path};

use countersign_base::{Code, Job, files};
use countersign_dbt::ToolLocator;
use countersign_testkit::{dbt, with_environment};
use tempfile::TempDir;

use crate::{block_on, variables, watched_job};

/// Sees Python, but neither dbt nor DuckDB.
#[cfg(unix)]
fn with_only_python(data: &Path) -> ToolLocator {
    let python = fs::canonicalize(dbt()).unwrap().with_file_name("python3");
    let folder = data.join("path");
    fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(python, folder.join("python3")).unwrap();
    ToolLocator::new(data).with_search_path(folder)
}

#[tokio::test]
async fn the_users_own_tools_come_first() {
    let data = TempDir::new().unwrap();
    let tool_locator = ToolLocator::new(data.path());
    let (job, reports) = watched_job();
    let tools = tool_locator.duckdb_pair(&job).await.unwrap();
    assert_eq!((tool_locator.dbt(), &tools.dbt), (Some(dbt()), &dbt()));
    assert!(tools.duckdb.parent().unwrap().ends_with("duckdb_cli"), "{tools:?}");
    assert_eq!(tool_locator.duckdb(), Some(tools.duckdb));
    assert_eq!(*reports.lock().unwrap(), [], "nothing was started or installed");
}

#[cfg(unix)]
#[tokio::test]
async fn a_dbt_behind_a_shim_is_asked_for_its_adapter() {
    use std::os::unix::fs::PermissionsExt;

    let data = TempDir::new().unwrap();
    let shims = data.path().join("manager/shims");
    for (name, program) in [("dbt", dbt()), ("duckdb", countersign_testkit::duckdb())] {
        let script = format!("#!/bin/sh\nexec '{}' \"$@\"\n", program.display());
        files::write(&shims.join(name), script).unwrap();
        fs::set_permissions(shims.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let tool_locator = ToolLocator::new(data.path()).with_search_path(&shims);
    assert_eq!(tool_locator.duckdb_pair(&Job::silent()).await.unwrap().dbt, shims.join("dbt"));
}

#[tokio::test]
async fn half_an_install_is_not_used_and_python_is_needed_to_fix_it() {
    let data = TempDir::new().unwrap();
    for name in ["python", "dbt", "duckdb"] {
        files::write(&data.path().join("tools/dbt-duckdb/bin").join(name), "").unwrap();
    }
    let tool_locator = ToolLocator::new(data.path()).with_search_path(data.path());
    assert_eq!((tool_locator.dbt(), tool_locator.duckdb()), (None, None));
    let error = tool_locator.duckdb_pair(&Job::silent()).await.unwrap_err();
    assert!(error.code == Code::InstallFailed && error.message.contains("Python"), "{error}");
}

#[tokio::test]
async fn an_install_waits_for_another_and_can_be_cancelled() {
    let data = TempDir::new().unwrap();
    fs::create_dir(data.path().join("tools")).unwrap();
    let other = fs::File::create(data.path().join("tools/install.lock")).unwrap();
    other.lock().unwrap();
    let tool_locator = ToolLocator::new(data.path()).with_search_path(data.path());
    let (job, reports) = watched_job();
    let (outcome, ()) = tokio::join!(tool_locator.duckdb_pair(&job), async {
        let is_waiting = move || reports.lock().unwrap().iter().any(|r| r.message.contains("Wait"));
        crate::until("the install waits", is_waiting).await;
        job.cancel();
    });
    assert_eq!(outcome.unwrap_err().code, Code::Cancelled);
}

#[cfg(unix)]
#[test]
#[ignore = "builds a Python environment, which is slow"]
fn an_install_without_an_index_says_so() {
    let offline = || (variables([("PIP_NO_INDEX", "1")]), ());
    with_environment(offline, || {
        let data = TempDir::new().unwrap();
        let tool_locator = with_only_python(data.path());
        let error = block_on(tool_locator.duckdb_pair(&Job::silent())).unwrap_err();
        assert!(error.code == Code::InstallFailed && error.hint.contains("network"), "{error:?}");
        assert_eq!(tool_locator.dbt(), None);
    });
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "downloads dbt and DuckDB"]
async fn two_callers_share_one_real_install() {
    let data = TempDir::new().unwrap();
    let tool_locator = with_only_python(data.path());
    let (job, reports) = watched_job();
    let (first, second) =
        tokio::join!(tool_locator.duckdb_pair(&job), tool_locator.duckdb_pair(&job));
    let tools = first.unwrap();
    assert_eq!(second.unwrap(), tools);
    assert_eq!(
        (tool_locator.dbt(), tool_locator.duckdb()),
        (Some(tools.dbt.clone()), Some(tools.duckdb.clone()))
    );
    let times = |text| reports.lock().unwrap().iter().filter(|r| r.message == text).count();
    assert_eq!([times("Downloading dbt-core"), times("Installed dbt and DuckDB")], [1, 1]);

    for (program, flag) in [(tools.dbt, "--help"), (tools.duckdb, "-version")] {
        assert!(std::process::Command::new(program).arg(flag).output().unwrap().status.success());
    }
}
