//! The engine's imports run one way.

use std::{collections::BTreeMap, fs, path::Path};

use petgraph::{algo::tarjan_scc, graph::DiGraph};
use walkdir::WalkDir;

/// Each path in a `use` tree, such as `a::b` and `a::c` in `a::{b, c}`.
fn paths(tree: &str) -> Vec<Vec<String>> {
    let (mut all, mut path, mut opened) = (Vec::new(), Vec::<String>::new(), Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        path.extend(
            piece
                .trim_end_matches(['{', '}', ','])
                .split("::")
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .map(str::to_owned),
        );
        if piece.ends_with('{') {
            opened.push(path.len());
            continue;
        }
        if path.len() > opened.last().copied().unwrap_or(0) {
            all.push(path.clone());
        }
        if piece.ends_with('}') {
            opened.pop();
        }
        path.truncate(opened.last().copied().unwrap_or(0));
    }
    all
}

#[test]
fn no_file_imports_itself_by_way_of_others() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut graph, mut modules) = (DiGraph::<String, ()>::new(), BTreeMap::new());
    for file in WalkDir::new(&source)
        .into_iter()
        .map(|it| it.unwrap().into_path())
        .filter(|it| it.is_file())
    {
        let path = file.strip_prefix(&source).unwrap().with_extension("");
        let module =
            Vec::from_iter(path.iter().map(|it| it.display().to_string()).filter(|it| it != "mod"));
        modules.insert(
            module.clone(),
            (graph.add_node(module.join("::")), fs::read_to_string(file).unwrap()),
        );
    }
    for (module, (node, code)) in &modules {
        for tree in code.split("\nuse ").skip(1).map(|it| it.split(';').next().unwrap()) {
            for path in paths(tree) {
                let ups = path.iter().take_while(|it| *it == "super").count();
                let whole = match path[0].as_str() {
                    "crate" => path[1..].to_vec(),
                    "super" => [&module[..module.len() - ups], &path[ups..]].concat(),
                    _ => continue,
                };
                let file = (1..=whole.len()).rev().find_map(|length| modules.get(&whole[..length]));
                graph.extend_with_edges(file.map(|(other, _)| (*node, *other)));
            }
        }
    }
    assert!(graph.edge_count() > modules.len());
    let circles = tarjan_scc(&graph).into_iter().filter(|it| it.len() > 1);
    let names =
        Vec::from_iter(circles.map(|it| Vec::from_iter(it.into_iter().map(|node| &graph[node]))));
    assert!(names.is_empty(), "{names:#?}");
}
