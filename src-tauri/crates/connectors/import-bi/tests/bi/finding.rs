//! Which files make up which source.

use countersign_graph::ProblemKind;
use countersign_import_bi::{Found, find};

use crate::{
    samples::{bundle, pbip, workbook},
    support::{Workspace, file, import, zipped},
};

fn mixed() -> Workspace {
    Workspace::with(&[workbook(), pbip(), bundle()].concat())
}

#[test]
fn a_folder_gives_each_source_once_with_the_files_that_it_depends_on() {
    let workspace = mixed();
    for ignored in
        ["node_modules/a/B.twb", ".git/B.twb", "~Shop.twb", "._Shop.twb", "helm/charts/a.yaml"]
    {
        workspace.write(ignored, "?");
    }
    workspace.write("photos.zip", zipped(&[("a.png", "?")]));
    let Found { sources, problems, .. } = find(workspace.0.path(), workspace.0.path());
    let found: Vec<_> = sources.iter().map(|source| (&*source.key, source.files.len())).collect();
    assert_eq!(found, [("Retail.SemanticModel", 5), ("Shop.twb", 1), ("export", 4)]);
    assert_eq!(problems, []);
}

#[test]
fn one_file_of_a_project_stands_for_the_whole() {
    let workspace = mixed();
    for path in [
        "Weekly.pbip",
        "Weekly.Report/definition.pbir",
        "Retail.SemanticModel/definition/tables/Store.tmdl",
    ] {
        assert_eq!(workspace.import(path).tables(), "dw.mart.sales dw.mart.stores", "{path}");
    }
}

#[test]
fn ids_are_the_same_in_every_checkout() {
    let graph = mixed().import(".");
    assert_eq!(graph.asset("Takings").id.as_str(), "tableau:chart:Shop.twb/Takings");
    assert_eq!(graph.asset("Sales").id.as_str(), "powerbi:dataset:Retail.SemanticModel/Sales");
    assert_eq!(graph.asset("City").id.as_str(), "superset:dashboard:export/board-1");
}

#[test]
fn one_unreadable_file_is_a_problem_while_the_rest_loads() {
    let whole = mixed().import(".").tables();
    for (path, content) in [
        ("Cut.twb", &workbook()[0].1.as_bytes()[..900]),
        ("Empty.tds", b""),
        ("Login.twb", b"<html><body>Sign in</body></html>"),
        ("Cut.twbx", &zipped(&workbook())[..200]),
        ("Hollow.tdsx", &zipped(&[("a.png", "?")])),
        ("Cut.bim", b"{\"model\": {"),
        ("Cut.zip", &zipped(&bundle())[..200]),
        ("Closed.pbix", b"PK"),
    ] {
        let workspace = mixed();
        workspace.write(path, content);
        let graph = workspace.import(".");
        assert_eq!(graph.tables(), format!("{whole} ?"));
        assert_eq!(graph.only_problem(ProblemKind::Unreadable, path).path.as_deref(), Some(path));
    }
}

#[test]
fn a_path_that_gives_nothing_says_why() {
    let workspace = Workspace::with(&[file("notes.txt", "")]);
    workspace.import("notes.txt").only_problem(ProblemKind::Unreadable, "not a BI file");
    workspace.import("missing").only_problem(ProblemKind::Unreadable, "Could not find");
    for pointer in ["Lone.pbip", "Lone.SemanticModel/definition.pbism"] {
        import(&[(pointer, "{}")]).only_problem(ProblemKind::Unreadable, "without the");
    }
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_is_entered_once_and_a_dangling_workbook_is_a_problem() {
    let workspace = Workspace::with(&workbook());
    let root = workspace.0.path();
    for (target, link) in [(".", "again"), ("gone", "Gone.twb"), ("gone", "gone.txt")] {
        std::os::unix::fs::symlink(root.join(target), root.join(link)).unwrap();
    }
    let graph = workspace.import(".");
    assert_eq!(graph.parents("Overview"), ["Takings"]);
    graph.only_problem(ProblemKind::Unreadable, "Gone.twb");
}

#[test]
fn a_file_that_reads_tables_in_another_format_is_listed() {
    for (name, what) in [
        ("Sales.ABF", "backup"),
        ("Clean.pq", "Power Query"),
        ("Old.tar.gz", "an archive"),
        ("orders.view.lkml", "another BI tool"),
    ] {
        import(&[workbook(), vec![file(name, "?")]].concat())
            .only_problem(ProblemKind::Unreadable, what);
    }
}

#[test]
fn every_file_is_read_or_listed_with_its_reason() {
    let workspace = mixed();
    let harmless = ["logo.png", "README.md", "targets.csv", ".git", "Weekly.pbix"];
    let may_read = ["orders.view.lkml", "Flow.pq", "ad hoc.sql", "model.json"];
    harmless
        .iter()
        .chain(&may_read)
        .for_each(|path| workspace.write(&path.replace(".git", ".git/x"), r#"{"pbi:mashup": 1}"#));
    let Found { problems, skipped, .. } = find(workspace.0.path(), workspace.0.path());
    let listed = Vec::from_iter(skipped.iter().flat_map(|it| &it.paths));
    assert!(harmless.iter().all(|path| listed.contains(&&path.to_string())), "{skipped:?}");
    let refused = Vec::from_iter(problems.iter().filter_map(|it| it.path.as_deref()));
    assert_eq!(refused, ["Flow.pq", "ad hoc.sql", "model.json", "orders.view.lkml"]);
}

#[test]
fn a_reader_that_hides_in_another_file_is_a_problem() {
    let book = &workbook()[0].1;
    for (path, content) in [
        ("all.zip", zipped(&[("export.zip", "?")])),
        ("Two.twbx", zipped(&[("a.twb", book), ("b.twb", book)])),
        ("Saved.xml", book.clone().into()),
        ("query.txt", b"select * from mart.sales".into()),
        ("part.rsc", b"<CommandText>select id from mart.sales</CommandText>".into()),
        ("steps.txt", br#"Sql.Database("h", "dw")"#.into()),
        ("All.json", br#"{"expression": "Snowflake.Databases(Host)"}"#.into()),
        ("lone.yaml", b"table_name: sales\ndatabase_uuid: 7f".into()),
        ("flow", br#"{"initialNodes": ["1"]}"#.into()),
        ("app.py", b"pd.read_sql('select id from mart.sales', db)".into()),
    ] {
        let workspace = mixed();
        workspace.write(path, content);
        workspace.import(".").only_problem(ProblemKind::Unreadable, path);
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_that_is_gone_is_a_problem() {
    let workspace = mixed();
    std::os::unix::fs::symlink("../share", workspace.0.path().join("finance")).unwrap();
    workspace.import(".").only_problem(ProblemKind::Unreadable, "finance");
}

#[test]
fn a_pointer_of_git_lfs_is_named() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:7f\nsize 9\n";
    for name in ["Sales.pbix", "Sales.twbx"] {
        import(&[file(name, pointer)]).only_problem(ProblemKind::Unreadable, "Git LFS");
    }
}
