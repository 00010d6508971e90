//! Tableau Prep flows: the tables that go in, and the data sources that come out.

use std::path::Path;

use countersign_base::{Code, Error, Result};
use countersign_graph::{AssetKind, Refresh};
use serde_json::Value;

use super::{
    relations::{behind_a_virtual_connection, is_warehouse, namespace},
    syntax,
};
use crate::{
    draft::Draft,
    memory::MemoryBudget,
    namespace::UNKNOWN,
    paths::stem,
    rows::{Gap, Reads, Rows},
    sql,
    texts::{Allowance, Archive, is_zip},
    xml::first_given,
};

/// The steps in between are not followed, so each output counts as made from all of every input.
pub fn import(draft: &mut Draft, path: &Path) -> Result<()> {
    let json = definition(path)?;
    json["nodes"].as_object().ok_or_else(|| no_flow(path))?;
    let steps = steps_of(&json);
    let of_kind = |kind: &'static str| steps.iter().filter(move |node| node["baseType"] == kind);

    let mut reads = Reads::default();
    of_kind("input").for_each(|node| reads.add(&input(node, node, &json)));
    reads.gaps.extend(of_kind("input").next().is_none().then(|| Gap::new("has no input")));
    reads.gaps.extend(of_kind("output").filter_map(|node| unfollowed(node)));
    let mut flow = draft.asset(AssetKind::Dataset, &[], &stem(path));
    draft.read_rows(&mut flow, &Rows::untraced(reads), Vec::new());
    let flow = draft.add(flow);

    for node in of_kind("output") {
        let name = first_given([text(node, "datasourceName"), text(node, "name"), "Output"]);
        let mut output = draft.asset(AssetKind::DataSource, &[name], name);
        output.parents.push(flow.clone());
        output.refresh = Some(Refresh::Extract { increment: None });
        draft.add(output);
    }
    Ok(())
}

/// With those inside groups.
fn steps_of(flow: &Value) -> Vec<&Value> {
    let own = flow["nodes"].as_object().into_iter().flat_map(|it| it.values());
    own.flat_map(|node| [node].into_iter().chain(steps_of(&node["loomContainer"]))).collect()
}

/// Whoever reads an extract is tied to it, or has a gap of their own. A table or a sheet does not say where it came from.
fn unfollowed(output: &Value) -> Option<Gap> {
    let place = match text(output, "nodeType").rsplit('.').next()? {
        "WriteToDatabase" => "database",
        "WriteToCsv" | "WriteToExcel" => "file",
        _ => return None,
    };
    let cause = format!(
        "writes to a {place} at {}, and what reads that is not followed",
        text(output, "name")
    );
    Some(Gap::new(cause).with_hint("Add a note that links it to what reads its output."))
}

/// `node` is `outer`, or one of the tables that it unions.
fn input(node: &Value, outer: &Value, flow: &Value) -> Reads {
    let id = first_given([text(node, "connectionId"), text(outer, "connectionId")]);
    let places = [node, outer, &flow["connections"][id]].map(|it| &it["connectionAttributes"]);
    let get = |name: &'static str| first_given(places.map(|it| text(it, name)));
    let (name, relation) = (text(node, "name"), &node["relation"]);
    if get("class") == "sqlproxy" {
        let published =
            first_given([get("datasourceName"), get("datasourcename"), get("dbname"), name]);
        return Reads { published: [published.to_owned()].into(), ..Reads::default() };
    }
    if !is_warehouse(get("class")) {
        return Reads::default();
    }
    let mut namespace = namespace(get);
    let mut reads = match get("one-time-sql") {
        "" => Reads::default(),
        script => sql::prepare(script, &mut namespace),
    };
    let parts = node["generatedInputs"].as_array().map_or(&[][..], Vec::as_slice);
    parts.iter().for_each(|part| reads.add(&input(&part["inputNode"], outer, flow)));
    let rows = match (text(relation, "table"), text(relation, "query")) {
        ("", "") if !parts.is_empty() => Rows::default(),
        ("", "") => Rows::gap(Gap::new(format!("has the input {name}, which names no table"))),
        ("", query) => sql::rows(&without_parameters(query), &namespace),
        (table, _) if get("class") == "publishedConnection" => {
            behind_a_virtual_connection(table, &namespace)
        }
        (table, _) => namespace.table(&syntax::name_parts(&without_parameters(table))),
    };
    reads.add(&rows.reads);
    reads
}

/// A parameter is written `<Parameters.name>`, and may stand for a value or a part of a name.
fn without_parameters(text: &str) -> String {
    let mut parts = text.split("<Parameters.");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| done + UNKNOWN + part.split_once('>').map_or(part, |it| it.1))
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

fn definition(path: &Path) -> Result<Value> {
    let text = match is_zip(path) {
        true => {
            Archive::open(path)?
                .read(|name| name == "flow")?
                .pop()
                .ok_or_else(|| no_flow(path))?
                .text
        }
        false => Allowance::new().read(path)?,
    };
    MemoryBudget::new().take_for_json(&text, &stem(path))?;
    serde_json::from_str(&text).map_err(|_| no_flow(path))
}

fn no_flow(path: &Path) -> Error {
    let name = path.file_name().unwrap_or_default().display();
    Error::new(
        Code::Unreadable,
        format!("{name} holds no flow that can be read."),
        "Save it again from Tableau Prep.",
    )
}
