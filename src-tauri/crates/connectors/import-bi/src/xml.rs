//! XML: a guarded parse, and names without Tableau's feature prefixes.

use countersign_base::{Code, Error, Result};
use roxmltree::{Document, Error as XmlError, Node};

use crate::{limits, memory::MemoryBudget};

/// Tableau's one prefix, which is left undeclared when a data source is cut out of a workbook.
const USER_PREFIX: &str = " xmlns:user='user'";

/// Makes `text` fit to be parsed, and parses it.
pub fn parse<'a>(text: &'a mut String, label: &str) -> Result<Document<'a>> {
    MemoryBudget::new().take_for_xml(text, label)?;
    limits::ensure_at_most(limits::NAMESPACES, "namespaces", text.matches("xmlns").count(), label)?;
    check_shape(text, label)?;
    if !text.contains("xmlns:user") {
        let root_end = |tag: &str| text.find(tag).map(|start| start + tag.len());
        if let Some(end) = root_end("<workbook ").or_else(|| root_end("<datasource ")) {
            text.insert_str(end - 1, USER_PREFIX);
        }
    }
    // The default options refuse a DTD, and with it entities that expand.
    Document::parse(text.trim_start()).map_err(|error| {
        // The parser's own messages quote the file, which may hold a password.
        let cause = match error {
            XmlError::DtdDetected => "has a DTD, which no BI tool writes".to_owned(),
            XmlError::NoRootNode | XmlError::UnclosedRootNode | XmlError::UnexpectedEndOfStream => {
                "is empty or cut short".to_owned()
            }
            other => format!("is not well-formed XML at line {}", other.pos().row),
        };
        let hint = "Save or download it again from the tool that made it.";
        Error::new(Code::Unreadable, format!("{label} {cause}."), hint)
    })
}

/// The XML parser recurses once for each level, so the shape is measured before it runs.
fn check_shape(text: &str, label: &str) -> Result<()> {
    let (mut depth, mut rest) = (0_usize, text);
    while let Some((_, tag)) = rest.split_once('<') {
        let skipped = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((_, end)) = skipped.iter().find(|(start, _)| tag.starts_with(start)) {
            rest = tag.split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        let (mut quote, mut attributes) = (None, 0);
        let end = tag.find(|c| {
            match quote {
                Some(open) if open == c => quote = None,
                None if c == '"' || c == '\'' => quote = Some(c),
                None if c == '=' => attributes += 1,
                _ => {}
            }
            c == '>' && quote.is_none()
        });
        let (tag, after) = tag.split_at(end.unwrap_or(tag.len()));
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.ends_with('/') {
            depth += 1;
        }
        if depth > limits::NESTING {
            return Err(limits::too_deep(label));
        }
        if attributes > limits::ATTRIBUTES {
            return Err(limits::too_many_attributes(label));
        }
        rest = after;
    }
    Ok(())
}

/// Tableau writes `_.fcp.SomeFeature.true...relation` for what older versions should skip.
fn plain(name: &str) -> &str {
    name.rsplit_once("...").map_or(name, |(_, plain)| plain)
}

pub trait Element<'a>: Sized {
    fn is(self, tag: &str) -> bool;
    /// An attribute's value, or nothing.
    fn get(self, attribute: &str) -> &'a str;
    fn all(self, tag: &'static str) -> impl Iterator<Item = Self>;
    /// As [`Self::all`], at any depth.
    fn all_below(self, tag: &'static str) -> impl Iterator<Item = Self>;
    /// All the text inside, whether plain, in CDATA or in runs of formatting.
    fn content(self) -> String;

    fn first(self, tag: &'static str) -> Option<Self> {
        self.all(tag).next()
    }

    fn has(self, attribute: &str, value: &str) -> bool {
        self.get(attribute).trim().eq_ignore_ascii_case(value)
    }

    fn content_of(self, tag: &'static str) -> String {
        self.first(tag).map(Self::content).unwrap_or_default()
    }
}

impl<'a> Element<'a> for Node<'a, 'a> {
    fn is(self, tag: &str) -> bool {
        self.is_element() && plain(self.tag_name().name()).eq_ignore_ascii_case(tag)
    }

    fn get(self, attribute: &str) -> &'a str {
        let named = self.attributes().filter(|a| plain(a.name()).eq_ignore_ascii_case(attribute));
        // The value for versions that lack a feature is only a fallback.
        let found = named.min_by_key(|a| a.name().contains(".false..."));
        found.map_or("", |attribute| attribute.value())
    }

    fn all(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |node| node.is(tag))
    }

    fn all_below(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.descendants().skip(1).filter(move |node| node.is(tag))
    }

    fn content(self) -> String {
        let texts = self.descendants().filter(Node::is_text).filter_map(|node| node.text());
        let text: String = texts.collect();
        countersign_base::files::unix_lines(text.trim()).into_owned()
    }
}

/// The first of these that is not empty.
pub fn first_given<'a>(options: impl IntoIterator<Item = &'a str>) -> &'a str {
    options.into_iter().find(|option| !option.is_empty()).unwrap_or_default()
}
