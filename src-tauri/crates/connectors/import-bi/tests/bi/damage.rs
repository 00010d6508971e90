//! Seeded fuzzing of whole files. A panic in a reader fails `Workspace::fragments`.

use std::collections::HashSet;

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::{
    samples::{bundle, each_format, workbook},
    support::{Workspace, zipped},
};

const NOISE: &[&str] = &[
    "",
    "\0",
    "\n",
    "\t",
    "'",
    "\"",
    "é",
    "\u{a0}",
    "<",
    ">",
    "[",
    "]",
    "(",
    ")",
    "{",
    "}",
    "{{",
    "{%",
    "#(",
    "```",
    "=",
    ":",
    ".",
    "..",
    ",",
    ";",
    "--",
    "/*",
    "&",
    "-1",
    "99999999999999999999",
];

/// A place, how many bytes to take out there, and what to put in.
type Edit = (Index, usize, &'static str);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((any::<Index>(), select(&[0, 0, 1, 3, 40][..]), select(NOISE)), 1..4)
}

fn damaged(mut bytes: Vec<u8>, edits: &[Edit]) -> Vec<u8> {
    for (place, length, noise) in edits {
        let start = place.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + length), noise.bytes());
    }
    bytes
}

/// Something is read or reported, and what is read refers only to assets that it has.
fn assert_sound(workspace: &Workspace, path: &str) {
    let fragments = workspace.fragments(path);
    assert!(fragments.iter().any(|all| !all.assets.is_empty() || !all.problems.is_empty()));
    for fragment in fragments {
        let ids: HashSet<_> = fragment.assets.iter().map(|asset| &asset.id).collect();
        assert_eq!(ids.len(), fragment.assets.len());
        let parents = fragment.assets.iter().flat_map(|asset| &asset.parents);
        assert!(
            parents
                .chain(fragment.reads.iter().map(|read| &read.reader))
                .all(|id| ids.contains(id))
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_read_or_reported(
        files in select(each_format().to_vec()),
        which in any::<Index>(),
        edits in edits(),
    ) {
        let workspace = Workspace::with(&files);
        let (path, text) = which.get(&files);
        workspace.write(path, damaged(text.clone().into(), &edits));
        assert_sound(&workspace, ".");
    }

    #[test]
    fn a_damaged_archive_is_read_or_reported(
        (name, zip) in select(vec![("A.twbx", zipped(&workbook())), ("A.zip", zipped(&bundle()))]),
        edits in edits(),
    ) {
        assert_sound(&Workspace::with(&[(name, damaged(zip, &edits))]), name);
    }
}
