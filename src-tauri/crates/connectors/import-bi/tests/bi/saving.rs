//! The same project, as other systems and editors save it.

use crate::{
    samples::{each_format, edited, tmdl_model},
    support::{Workspace, import},
};

type Saver = fn(&str) -> Vec<u8>;

#[test]
fn encodings_and_line_ends_change_nothing() {
    let savers: [Saver; 6] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\n{}", text.trim_end()).into(),
        |text| {
            let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        },
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for files in each_format() {
        let expected = Workspace::with(&files).fragments(".");
        assert!(!expected[0].reads.is_empty());
        for save in savers {
            let saved: Vec<_> = files.iter().map(|(path, text)| (path, save(text))).collect();
            assert_eq!(Workspace::with(&saved).fragments("."), expected);
        }
    }
}

#[test]
fn the_case_of_file_names_changes_nothing() {
    for files in each_format() {
        let expected = import(&files);
        for respell in [str::to_uppercase, str::to_lowercase] {
            let renamed: Vec<_> = files.iter().map(|(path, text)| (respell(path), text)).collect();
            let graph = import(&renamed);
            assert_eq!(graph.tables(), expected.tables());
            assert_eq!(graph.0.edge_count(), expected.0.edge_count(), "{}", renamed[0].0);
        }
    }
}

#[test]
fn tmdl_may_use_spaces_and_any_case_of_keyword() {
    let expected = Workspace::with(&tmdl_model()).fragments(".");
    for (old, new) in
        [("\t", "    "), ("\t", "  "), ("column ", "Column "), ("sourceColumn", "SOURCECOLUMN")]
    {
        assert_eq!(
            Workspace::with(&edited(tmdl_model(), old, new)).fragments("."),
            expected,
            "{new}"
        );
    }
}
