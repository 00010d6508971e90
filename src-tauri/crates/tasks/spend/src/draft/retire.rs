//! Disables a model in its own file.

use countersign_base::{Code, Error, Result, words};
use countersign_graph::{AssetId, Graph};
use countersign_repair::FileChange;

use super::{BYTE_ORDER_MARK, Read, SpendDraft, line_end, required, with_lines_added};
use crate::savings::unread::editable_file;

const DISABLED: &str = "{{ config(enabled=false) }}";
const MEASURE_AGAIN: &str = "Sync the workspace, and measure again.";

pub(super) fn draft(id: &AssetId, graph: &Graph, read: Read<'_>) -> Result<SpendDraft> {
    let model = graph.get(id).ok_or_else(|| {
        Error::new(Code::NotFound, format!("The graph has no model {id}."), MEASURE_AGAIN)
    })?;
    let name = &model.name;
    let path = editable_file(model).ok_or_else(|| {
        let message = format!("{name} is not a SQL model of the project itself.");
        Error::new(Code::BadInput, message, "Disable it in dbt_project.yml.")
    })?;
    let readers = graph.children(id);
    if !readers.is_empty() {
        let message =
            format!("{name} is read by {}.", words::list(readers.iter().map(|it| &it.name)));
        return Err(Error::new(Code::WrongState, message, "Retire those first, or keep it."));
    }
    let before = required(path, read)?;
    let body = before.trim_start_matches(BYTE_ORDER_MARK);
    if body.starts_with(DISABLED) || body.lines().next_back() == Some(DISABLED) {
        let message = format!("{path} already disables {name}.");
        return Err(Error::new(Code::WrongState, message, MEASURE_AGAIN));
    }
    // The last `config` call wins, so it must follow any that sets `enabled`.
    let after = match body.contains("enabled") {
        true => with_lines_added(&before, &[DISABLED]),
        false => {
            format!("{}{DISABLED}{}{body}", &before[..before.len() - body.len()], line_end(body))
        }
    };
    let table = model.relation.as_ref().map_or(name.clone(), ToString::to_string);
    Ok(SpendDraft {
        outcome: format!("dbt no longer builds or tests {name}, and {table} stays as it is."),
        steps: vec![
            "Apply the change to the dbt project.".to_owned(),
            format!("Take {name} out of any job that selects it by name."),
            format!("Drop {table} yourself, once you are sure that nobody misses it."),
        ],
        changes: vec![FileChange {
            path: path.to_owned(),
            before: Some(before),
            after: Some(after),
        }],
        ..SpendDraft::default()
    })
}
