//! The physical side of a data source: its connections, tables, custom SQL, joins and unions.

use crate::xml::{Element, first_given};
use std::collections::{BTreeMap, BTreeSet, HashMap};

use roxmltree::{Node, NodeId};

use super::syntax;
use crate::{
    namespace::Namespace,
    rows::{Gap, Rows, Trace},
    sql,
};

/// How the connection classes of files and web services start.
const NOT_WAREHOUSES: &[&str] = &[
    "cloudfile",
    "csv",
    "dataengine",
    "excel",
    "google-analytics",
    "google-sheets",
    "googledrive",
    "hyper",
    "json",
    "msaccess",
    "odata",
    "ogr",
    "pdf",
    "salesforce",
    "semistruct",
    "sharepoint",
    "stat",
    "text",
    "webdata",
];

/// Whether each of the workbook's parameters, by name, is a number.
pub type Parameters = HashMap<String, bool>;

/// What all the data sources of a file draw on.
pub struct Shared<'a> {
    parameters: Parameters,
    /// Those that call a RAWSQL function.
    raw_calculations: Vec<Node<'a, 'a>>,
}

impl<'a> Shared<'a> {
    pub fn new(root: Node<'a, 'a>, parameters: Parameters) -> Self {
        let is_raw = |node: &Node| node.get("formula").to_uppercase().contains("RAWSQL");
        Self {
            parameters,
            raw_calculations: root.all_below("calculation").filter(is_raw).collect(),
        }
    }
}

#[derive(Default)]
pub struct Relations {
    /// Every table read, and the columns that the joins use.
    pub all: Rows,
    /// Each custom query as its author typed it, by the relation's name.
    pub queries: BTreeMap<String, String>,
    /// The `sqlproxy` connections.
    pub published: Vec<Vec<String>>,
    by_name: HashMap<String, Rows>,
}

struct Walk<'a> {
    main: Node<'a, 'a>,
    named: HashMap<&'a str, Node<'a, 'a>>,
    parameters: &'a Parameters,
    /// Where each connection looks for tables, once its initial SQL has run.
    namespaces: HashMap<NodeId, Namespace>,
    found: Relations,
}

impl Relations {
    pub fn read<'a>(source: Node<'a, 'a>, main: Node<'a, 'a>, shared: &'a Shared<'a>) -> Self {
        let Shared { parameters, raw_calculations: raw } = shared;
        let named = main.all_below("named-connection");
        let named = named.filter_map(|node| Some((node.get("name"), node.first("connection")?)));
        let (named, namespaces) = (named.collect(), HashMap::new());
        let mut walk = Walk { main, named, parameters, namespaces, found: Self::default() };
        main.descendants().filter(|node| node.is("connection")).for_each(|node| walk.connect(node));

        // The object model repeats the connection's relations, and may add the extract's own.
        let objects = source.all("object-graph").flat_map(|graph| graph.all_below("properties"));
        let objects = objects.filter(|properties| !properties.has("context", "extract"));
        let roots: Vec<_> =
            [main].into_iter().chain(objects).flat_map(|node| node.all("relation")).collect();
        for root in &roots {
            let rows = walk.relation(*root);
            walk.found.all.depend_on(&rows);
        }

        if roots.is_empty() && (main.has("class", "federated") || is_warehouse(main.get("class"))) {
            let cause = format!("has a {} connection that names no table", main.get("class"));
            walk.found.all.depend_on(&Rows::gap(Gap::new(cause)));
        }
        let formulas =
            raw.iter().filter(|node| is_of(**node, source)).map(|node| node.get("formula"));
        let passed = BTreeSet::from_iter(formulas.flat_map(syntax::raw_sql));
        passed.iter().for_each(|sql| walk.raw_sql(sql));
        let mut found = walk.found;
        for clause in roots.iter().flat_map(|root| root.all_below("clause")) {
            for operand in clause.all_below("expression").map(|node| node.get("op")) {
                for name in syntax::references(operand) {
                    let trace = match name.as_slice() {
                        [relation, column] => found.column(relation, column),
                        _ => Trace::untraced(),
                    };
                    found.all.filters.add(&trace);
                }
            }
        }
        found
    }

    pub fn column(&self, relation: &str, column: &str) -> Trace {
        self.by_name.get(relation).map_or_else(Trace::untraced, |rows| rows.column(column))
    }

    /// A field that the file does not map: with one relation, it can only be that one's column.
    pub fn unmapped(&self, field: &str) -> Trace {
        match self.by_name.values().next() {
            Some(only) if self.by_name.len() == 1 => only.column(field),
            _ => Trace::untraced(),
        }
    }
}

impl<'a> Walk<'a> {
    fn relation(&mut self, node: Node<'a, 'a>) -> Rows {
        let name = node.get("name");
        let children: Vec<Rows> = node.all("relation").map(|child| self.relation(child)).collect();
        let mut rows = Rows::default();
        match node.get("type").to_lowercase().as_str() {
            "join" | "collection" => {
                children.iter().for_each(|child| rows.depend_on(child));
                return rows;
            }
            "union" => children.iter().for_each(|child| rows.append(child)),
            kind if children.is_empty() || kind == "batch-union" => rows = self.leaf(node, kind),
            // A pivot or the like, which reshapes its children.
            _ => {
                children.iter().for_each(|child| rows.depend_on(child));
                rows = Rows::untraced(rows.reads);
            }
        }
        self.found.by_name.insert(name.to_owned(), rows.clone());
        rows
    }

    fn leaf(&mut self, node: Node<'a, 'a>, kind: &str) -> Rows {
        let name = node.get("name");
        let opened =
            self.connection(node).and_then(|node| Some((node, self.namespaces.get(&node.id())?)));
        let Some((connection, namespace)) = opened else {
            return Rows::gap(Gap::new(format!("reads {name} through a connection that it lacks")));
        };
        if connection.has("class", "hyper") || connection.has("class", "dataengine") {
            return Rows::gap(Gap::new(
                "reads an extract file that does not say where its rows came from",
            ));
        }
        if connection.has("class", "publishedConnection") {
            return behind_a_virtual_connection(first_given([node.get("table"), name]), namespace);
        }
        if !is_warehouse(connection.get("class")) {
            return Rows::default();
        }
        match kind {
            "table" => {
                let table = syntax::name_parts(first_given([node.get("table"), name]));
                namespace.table(&table)
            }
            "text" => {
                let stored = node.content();
                let typed = syntax::custom_sql(&stored, str::to_owned);
                self.found.queries.insert(name.to_owned(), typed);
                sql::rows(&self.runnable(&stored), namespace)
            }
            "stored-proc" => Rows::gap(Gap::new(format!(
                "calls {}, whose tables only the database knows",
                syntax::name_parts(first_given([node.get("stored-proc"), name])).join(".")
            ))),
            _ => Rows::gap(Gap::new(format!("reads {name}, a {kind} that lists no tables"))),
        }
    }

    fn connection(&self, relation: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
        let name = first_given(relation.descendants().map(|node| node.get("connection")));
        match self.named.len() {
            0 => Some(self.main),
            1 => self.named.values().next().copied(),
            _ => self.named.get(name).copied(),
        }
    }

    fn connect(&mut self, connection: Node<'a, 'a>) {
        if connection.has("class", "sqlproxy") {
            let names = [connection.get("dbname"), connection.get("server-ds-friendly-name")];
            self.found.published.push(names.map(str::to_owned).into());
        }
        let (script, mut namespace) =
            (connection.get("one-time-sql"), namespace(|name| connection.get(name)));
        let mut reads = sql::prepare(script, &mut namespace);
        // A script of settings alone reads nothing, whether or not it parses.
        let reads_rows =
            |word: String| ["from", "call", "exec", "execute"].contains(&&*word.to_lowercase());
        if !sql::names(script, namespace.dialect()).any(reads_rows) {
            reads.gaps.clear();
        }
        self.found.all.depend_on(&Rows::untraced(reads));
        self.namespaces.insert(connection.id(), namespace);
    }

    /// An expression that Tableau hands to the warehouse may hold a query of its own.
    fn raw_sql(&mut self, expression: &str) {
        let mut connections =
            self.named.values().chain(self.named.is_empty().then_some(&self.main));
        let namespace = connections
            .find(|it| is_warehouse(it.get("class")))
            .and_then(|it| self.namespaces.get(&it.id()));
        let unknown = Namespace::new("", "", "");
        let reads = sql::rows(&format!("select {expression}"), namespace.unwrap_or(&unknown)).reads;
        self.found.all.depend_on(&Rows::untraced(reads));
    }

    /// A parameter can only stand for a value, so any literal of its type will do.
    fn runnable(&self, stored: &str) -> String {
        syntax::custom_sql(stored, |marker| {
            let name = syntax::last_part(marker.trim_matches(['<', '>']));
            if self.parameters.get(&name) == Some(&false) { " '' " } else { " 1 " }.to_owned()
        })
    }
}

/// A calculation that is typed straight into a sheet is kept with that sheet.
fn is_of(calculation: Node, source: Node) -> bool {
    let is_its_use =
        |it: Node| it.is("datasource-dependencies") && it.get("datasource") == source.get("name");
    calculation.ancestors().any(|it| it == source || is_its_use(it))
}

/// Its tables are named `[id].[label]`, and the label is `orders (mart.orders)` until someone changes it.
pub fn behind_a_virtual_connection(table: &str, namespace: &Namespace) -> Rows {
    let label = syntax::last_part(table);
    let is_a_name = |it: &&str| {
        it.contains('.') && it.split('.').all(|part| part.contains(char::is_alphabetic))
    };
    let name = label.rsplit_once(" (").and_then(|it| it.1.strip_suffix(')')).filter(is_a_name);
    match name {
        Some(name) => namespace.table(&Vec::from_iter(name.split('.'))),
        None => Rows::gap(Gap::new(format!(
            "reads {label} through a virtual connection, whose tables only the server knows"
        ))),
    }
}

pub fn is_warehouse(class: &str) -> bool {
    let class = class.to_lowercase();
    class != "sqlproxy" && !NOT_WAREHOUSES.iter().any(|start| class.starts_with(start))
}

/// `get` gives an attribute of the connection.
pub fn namespace<'a>(get: impl Fn(&'static str) -> &'a str + Copy) -> Namespace {
    let driver = format!("{} {} {}", get("class"), get("odbc-dbms-name"), get("dialect"));
    // Before it knew of catalogs, Tableau kept Databricks' HTTP path as the database.
    let databases = ["dbname", "db", "catalog", "project"].map(get).into_iter();
    let database = first_given(databases.filter(|name| !name.contains('/')));
    Namespace::new(&driver, database, first_given([get("schema"), get("dataset")]))
}
