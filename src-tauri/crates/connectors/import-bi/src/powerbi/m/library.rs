//! M's standard library, as far as it bears on which tables are read.

use super::{
    catalog::{self, Catalog},
    evaluate::Evaluator,
    value::{Table, Unknown, Value},
};
use crate::{
    namespace::Namespace,
    rows::{Gap, Reads, Rows},
};

/// Library prefixes whose functions only work on their arguments.
const PURE: &str = "Binary BinaryFormat Byte Character Combiner Comparer Cube Currency Date DateTime \
    DateTimeZone Decimal Diagnostics Double Duration Error Function Geography GeographyPoint \
    Geometry GeometryPoint Guid Int16 Int32 Int64 Int8 Lines List Logical Number Percentage Record \
    Replacer Single Splitter Table Tables Text Time Type Uri Value";
/// Library prefixes that read files, web pages and applications: no warehouse is behind them.
const FILES_AND_WEB: &str = "Access ActiveDirectory AdobeAnalytics AzureCostManagement AzureStorage \
    Csv Excel Exchange File Folder GoogleAnalytics GoogleSheets Hdfs Html Json OData Parquet Pdf \
    RData Salesforce SharePoint Smartsheet Soda VSTS Web WebAction Xml";

impl Evaluator<'_> {
    pub fn library(&mut self, function: &str, arguments: &[Value]) -> Value {
        let (library, member) = function.split_once('.').unwrap_or((function, ""));
        let known = match library {
            "Table" => self.table_function(member, arguments),
            "Function" | "Lines" | "List" | "Number" | "Record" | "Text" => {
                self.constant_function(function, arguments)
            }
            "Value" if member == "NativeQuery" => self.native_query(arguments),
            "Value" if matches!(member, "ReplaceType" | "Buffer") => arguments.first().cloned(),
            "AnalysisServices" if member == "Database" => arguments.get(1).map(semantic_model),
            "AzureStorage" => arguments.first().and_then(one_lake),
            _ => self.connector(function, arguments),
        };
        known.unwrap_or_else(|| {
            let mut result = self.derive(arguments);
            let mut harmless = PURE.split_whitespace().chain(FILES_AND_WEB.split_whitespace());
            if !library.starts_with('#') && !harmless.any(|known| known == library) {
                let cause = format!("reads through {function}, whose tables the files do not name");
                result.reads.gaps.insert(Gap::new(cause));
            }
            result.into()
        })
    }

    fn connector(&mut self, function: &str, arguments: &[Value]) -> Option<Value> {
        let opened = catalog::connect(function, arguments)?;
        Some(match opened {
            Value::Table(table) => self.run_query(Table::clone(&table), arguments),
            catalog => catalog,
        })
    }

    fn native_query(&mut self, arguments: &[Value]) -> Option<Value> {
        let [target, sql, rest @ ..] = arguments else { return None };
        let mut text = sql.spelled();
        if let Some(Value::Record(parameters)) = rest.first() {
            let bounds =
                parameters.items.iter().filter(|(_, value)| self.summarise(value).is_range_bound);
            for (name, _) in bounds.take(2) {
                text = text.replace(&format!("@{name}"), super::value::RANGE_BOUND);
            }
        }
        Some(match target {
            Value::Catalog(catalog) => self.run_query(catalog.query(&text), &arguments[1..]),
            _ => self.run_query(Catalog::new(Namespace::new("", "", "")).query(&text), arguments),
        })
    }

    /// The SQL's text may itself be built from the data of other tables.
    fn run_query(&mut self, mut table: Table, arguments: &[Value]) -> Value {
        self.spend(arguments.iter().map(Value::weight).sum::<usize>() * 16);
        let inputs = self.derive(arguments);
        table.filter(&inputs);
        table.into()
    }
}

/// Another semantic model, which a composite model reads.
fn semantic_model(name: &Value) -> Value {
    let Some(name) = name.text() else {
        return Gap::new("reads a semantic model whose name is only known when it runs").into();
    };
    let reads = Reads { published: [name.to_owned()].into(), ..Reads::default() };
    Table::of(Rows::untraced(reads)).into()
}

/// `https://onelake.dfs.fabric.microsoft.com/<workspace>/<lakehouse>`, for Direct Lake.
fn one_lake(address: &Value) -> Option<Value> {
    let address = address.text().filter(|text| text.contains("onelake."))?;
    let [_, _, _, _, item] = *address.trim_end_matches('/').split('/').collect::<Vec<_>>() else {
        return Some(Unknown::default().into());
    };
    let lakehouse = item.split('.').next()?;
    Some(Value::Catalog(Catalog::new(Namespace::new("fabric", lakehouse, "")).into()))
}
