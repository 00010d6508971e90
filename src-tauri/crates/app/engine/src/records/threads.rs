//! Gathers the comments on lines into threads, and finds each line again in a revision. No I/O.

use countersign_api::LineThread;
use countersign_ledger::{DiffSide, Entry, Event, QuotedLine};
use countersign_repair::FileChange;

pub(crate) fn threads(timeline: &[Entry], files: &[FileChange]) -> Vec<LineThread> {
    let mut threads = Vec::<LineThread>::new();
    for entry in timeline {
        let (Event::CommentedInThread { thread: id, .. }
        | Event::ThreadResolved { thread: id, .. }) = &entry.event
        else {
            continue;
        };
        match (&entry.event, threads.iter_mut().find(|it| it.id == *id)) {
            (Event::ThreadResolved { is_resolved, .. }, Some(thread)) => {
                thread.resolved_by = is_resolved.then(|| entry.actor.clone());
            }
            (_, Some(thread)) => thread.comments.push(entry.clone()),
            (Event::CommentedInThread { line: Some(line), .. }, None) => threads.push(LineThread {
                id: id.clone(),
                line: line.clone(),
                number: find_again(line, files),
                comments: vec![entry.clone()],
                resolved_by: None,
            }),
            _ => {}
        }
    }
    threads
}

/// The nearest line with the same text.
fn find_again(line: &QuotedLine, files: &[FileChange]) -> Option<usize> {
    let same = (1..)
        .zip(lines_of(files, &line.path, line.side))
        .filter(|(_, text)| text.trim() == line.text.trim());
    same.map(|(number, _)| number).min_by_key(|number: &usize| number.abs_diff(line.number))
}

pub(crate) fn lines_of<'f>(
    files: &'f [FileChange],
    path: &str,
    side: DiffSide,
) -> std::str::Lines<'f> {
    let file = files.iter().find(|it| it.path == path);
    let text = file.and_then(|it| {
        if side == DiffSide::Old { it.before.as_deref() } else { it.after.as_deref() }
    });
    text.unwrap_or_default().lines()
}
