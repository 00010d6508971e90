//! Input that is too large or too deep is refused, with the limit in the message.

use std::fs::File;

use countersign_base::{Code, files::MIB};
use countersign_graph::ProblemKind;
use countersign_import_bi::find;

use crate::{
    samples::{POSTGRES, custom_sql, dataset, edited, power_query, tmdl_model, virtual_dataset},
    support::{Workspace, import, zipped},
};

#[track_caller]
fn assert_refused(workspace: &Workspace, code: Code, words: &str) {
    let sources = find(workspace.0.path(), workspace.0.path()).sources;
    let error = sources[0].read().unwrap_err();
    assert_eq!(error.code, code, "{error}");
    assert!(error.message.contains(words), "{error}");
}

/// A zip of one-byte entries, whose directory says that each unpacks to `size` bytes.
fn claiming(size: u64, names: &[&str]) -> Vec<u8> {
    const SIZE_OFFSET: usize = 24;
    let mut zip = zipped(&names.iter().map(|name| (name, "<")).collect::<Vec<_>>());
    let records: Vec<_> =
        (0..zip.len()).filter(|at| zip[*at..].starts_with(b"PK\x01\x02")).collect();
    for record in records {
        zip[record + SIZE_OFFSET..][..4].copy_from_slice(&size.to_le_bytes()[..4]);
    }
    zip
}

#[test]
fn a_large_file_is_refused_unread() {
    for name in ["Big.twb", "Big.bim", "Big.tmdl"] {
        let workspace = Workspace::with(&[(name, "")]);
        File::create(workspace.0.path().join(name)).unwrap().set_len(128 * MIB + 1).unwrap();
        assert_refused(&workspace, Code::TooLarge, "128 MiB");
    }
}

#[test]
fn an_archive_is_judged_before_it_is_unpacked() {
    let one = claiming(128 * MIB + 1, &["a.twb"]);
    assert_refused(&Workspace::with(&[("A.twbx", one)]), Code::TooLarge, "128 MiB");
    let several = claiming(100 * MIB, &["datasets/a.yaml", "charts/b.yaml", "charts/c.yaml"]);
    assert_refused(&Workspace::with(&[("A.zip", several)]), Code::TooLarge, "256 MiB");
    let understated = claiming(0, &["a.twb"]);
    assert_refused(&Workspace::with(&[("A.twbx", understated)]), Code::Unreadable, "unpacked");
}

#[test]
fn an_archive_of_too_many_files_is_refused() {
    let options =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    (0..=20_000).for_each(|name| zip.start_file(name.to_string(), options).unwrap());
    let workspace = Workspace::with(&[("A.twbx", zip.finish().unwrap().into_inner())]);
    assert_refused(&workspace, Code::TooLarge, "20000 files");
}

#[test]
fn a_deep_or_wide_document_is_refused() {
    let indented: String =
        (0..300).map(|depth| format!("{}table T\n", "\t".repeat(depth))).collect();
    let attributes: String = (0..2000).map(|n| format!(" a{n}=''")).collect();
    for (name, text, code, words) in [
        ("A.twb", "<workbook a='/>'>".repeat(100_000), Code::TooLarge, "256 levels"),
        ("A.twb", format!("<workbook{attributes}/>"), Code::TooLarge, "1000 attributes"),
        ("A.tmdl", indented, Code::TooLarge, "256 levels"),
        ("A.bim", "[".repeat(100_000), Code::Unreadable, "recursion limit"),
    ] {
        assert_refused(&Workspace::with(&[(name, text)]), code, words);
    }
}

#[test]
fn a_flat_file_is_refused_before_it_is_parsed() {
    let flat =
        |head: &str, item: &str, times, tail: &str| [head, &item.repeat(times), tail].concat();
    let xml = flat("<workbook>", "<a/>", 3_000_000, "</workbook>");
    let json = flat(r#"{"model":{"x":["#, r#"{"a":0},"#, 600_000, "0]}}");
    let sheets = flat("<workbook><worksheets>", "<worksheet/>", 50_001, "</worksheets></workbook>");
    let namespaces = flat("<workbook>", "<a xmlns:b='c'/>", 2_001, "</workbook>");
    for (name, content, words) in [
        ("A.twbx", zipped(&[("a.twb", &*xml)]), "640 MiB of memory"),
        (
            "A.pbit",
            zipped(&[(
                "DataModelSchema",
                Vec::from_iter(json.encode_utf16().flat_map(u16::to_le_bytes)),
            )]),
            "640 MiB of memory",
        ),
        ("A.twb", xml.into(), "640 MiB of memory"),
        ("A.bim", json.into(), "640 MiB of memory"),
        ("A.tmdl", flat("table T\n", "\ta\n", 1_500_000, "").into(), "640 MiB of memory"),
        ("A.twb", sheets.into(), "50000 sheets"),
        ("A.twb", namespaces.into(), "2000 namespaces"),
    ] {
        assert_refused(&Workspace::with(&[(name, content)]), Code::TooLarge, words);
    }
    let long = import(&power_query(&flat("{", "0,", 300_000, "0}"), ""));
    assert!(long.0.problems().iter().any(|problem| problem.message.contains("size limit")));
}

#[test]
fn entities_and_aliases_are_not_expanded_without_end() {
    let entities =
        "<!DOCTYPE w [<!ENTITY a 'aaaa'><!ENTITY b '&a;&a;&a;'>]><workbook>&b;</workbook>";
    assert_refused(&Workspace::with(&[("A.twb", entities)]), Code::Unreadable, "DTD");
    let aliases: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for yaml in [format!("a0: &a0 x\n{aliases}"), format!("a: {}", "[".repeat(100_000))] {
        assert_refused(
            &Workspace::with(&dataset("x", &yaml)),
            Code::Unreadable,
            "too deep or too large",
        );
    }
}

#[test]
fn deep_code_is_unresolved_and_its_file_still_loads() {
    let brackets = |inner: &str| format!("{}{inner}{}", "(".repeat(3000), ")".repeat(3000));
    for files in [
        power_query(&brackets("1"), ""),
        custom_sql(POSTGRES, &format!("select {}", brackets("1"))),
        virtual_dataset(&"{% if a %}".repeat(3000)),
        virtual_dataset(&"{{ a }}".repeat(100_000)),
    ] {
        let graph = import(&files);
        assert!(
            graph.0.problems().iter().any(|problem| problem.kind == ProblemKind::UnresolvedLink)
        );
    }
    let dax = edited(tmdl_model(), "SUM(Sales[Amount])", &brackets("Sales[Amount]"));
    assert_eq!(import(&dax).inputs("Revenue", "Revenue"), ["Sales.Amount"]);
}

#[test]
fn long_sql_and_circular_formulas_are_followed() {
    let sum = format!("select a{} from m.t", " + a".repeat(5000));
    assert_eq!(import(&custom_sql(POSTGRES, &sum)).parents("Shop"), ["t"]);
    let circle = edited(tmdl_model(), "SUM(Sales[Amount])", "[Per store]");
    assert_eq!(import(&circle).inputs("Revenue", "Revenue"), ["Store.Town"]);
}
