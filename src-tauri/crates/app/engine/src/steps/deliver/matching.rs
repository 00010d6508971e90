//! Knows a fix in a branch by its content, whatever the branch and its commits are called.

use std::collections::BTreeSet;

use countersign_base::files;
use countersign_repair::FileChange;

/// A shorter line, such as `)` or `- unique`, could be anybody's.
const TELLING_CHARS: usize = 12;

/// How the files that a branch changes stand to a fix's.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Likeness {
    Unrelated,
    /// It has some of the fix, and differs from it at these paths.
    Differs(Vec<String>),
    Exact,
}

pub(crate) fn compare(branch: &[FileChange], fix: &[FileChange]) -> Likeness {
    let in_branch = |signed: &FileChange| branch.iter().find(|change| change.path == signed.path);
    let is_as_signed = |signed: &&FileChange| {
        in_branch(signed).is_some_and(|it| is_same(&it.after, &signed.after))
    };
    let has_some =
        |signed: &FileChange| in_branch(signed).is_some_and(|change| overlaps(change, signed));
    if !fix.iter().any(|signed| is_as_signed(&signed) || has_some(signed)) {
        return Likeness::Unrelated;
    }
    let unlike = fix.iter().filter(|signed| !is_as_signed(signed));
    let further =
        branch.iter().filter(|change| fix.iter().all(|signed| signed.path != change.path));
    // Otherwise it would also take back whatever the base has gained in that file since.
    let rebased =
        fix.iter().filter(|it| in_branch(it).is_some_and(|own| !is_same(&own.before, &it.before)));
    let paths: BTreeSet<_> =
        unlike.chain(further).chain(rebased).map(|it| it.path.clone()).collect();
    if paths.is_empty() { Likeness::Exact } else { Likeness::Differs(paths.into_iter().collect()) }
}

/// A checkout on Windows has other line ends than one in CI.
pub(crate) fn is_same(one: &Option<String>, other: &Option<String>) -> bool {
    one.as_deref().map(files::unix_lines) == other.as_deref().map(files::unix_lines)
}

/// Whether the branch adds a line that the fix adds, or, of a fix that only removes, removes one.
fn overlaps(branch: &FileChange, fix: &FileChange) -> bool {
    let gained = |from: &Option<String>, to: &Option<String>| &lines(to) - &lines(from);
    match gained(&fix.before, &fix.after) {
        added if added.is_empty() => {
            !gained(&fix.after, &fix.before).is_disjoint(&gained(&branch.after, &branch.before))
        }
        added => !added.is_disjoint(&gained(&branch.before, &branch.after)),
    }
}

/// As a formatter would leave them alike.
fn lines(text: &Option<String>) -> BTreeSet<String> {
    let plain = |line: &str| String::from_iter(line.to_lowercase().split_whitespace());
    text.iter()
        .flat_map(|text| text.lines())
        .map(plain)
        .filter(|it| it.len() >= TELLING_CHARS)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "select *\nfrom orders\n";
    const FIXED: &str = "select distinct on (id) *\nfrom orders\n";

    fn change(path: &str, before: &str, after: &str) -> FileChange {
        FileChange {
            path: path.to_owned(),
            before: Some(before.to_owned()),
            after: Some(after.to_owned()),
        }
    }

    #[test]
    fn a_branch_is_the_fix_only_when_it_is_all_of_it_and_nothing_more() {
        let (model, test) = (change("a.sql", OLD, FIXED), change("a.yml", "", "- unique\n"));
        let fix = [model.clone(), test.clone()];
        let differs = |path: &str| Likeness::Differs(vec![path.to_owned()]);
        let edited = |text: &str| vec![change("a.sql", OLD, text), test.clone()];
        for (branch, likeness) in [
            (fix.to_vec(), Likeness::Exact),
            (edited(&FIXED.replace('\n', "\r\n")), Likeness::Exact),
            (edited(&format!("{FIXED}where amount > 0\n")), differs("a.sql")),
            (vec![model.clone()], differs("a.yml")),
            (vec![model, test.clone(), change("b.sql", "1", "2")], differs("b.sql")),
            (vec![change("a.sql", "-- newer\n", FIXED), test.clone()], differs("a.sql")),
            (
                vec![change("a.sql", OLD, "SELECT DISTINCT ON (id)  *\nfrom orders")],
                Likeness::Differs(vec!["a.sql".into(), "a.yml".into()]),
            ),
            (
                vec![change("a.sql", OLD, "select id, amount, region\nfrom orders\n")],
                Likeness::Unrelated,
            ),
            (vec![change("b.sql", OLD, FIXED)], Likeness::Unrelated),
        ] {
            assert_eq!(compare(&branch, &fix), likeness, "{branch:?}");
        }
    }
}
