//! Tableau's XML: a guarded parse, and names without their feature prefixes.

use countersign_base::{Code, Error, Result};
use roxmltree::{Document, Node};

use crate::limits;

pub fn parse<'a>(text: &'a str, label: &str) -> Result<Document<'a>> {
    if is_too_deep(text) {
        return Err(limits::too_deep(label));
    }
    // The default options refuse a DTD, and with it entities that expand.
    Document::parse(text.trim_start()).map_err(|error| {
        Error::new(
            Code::Unreadable,
            format!("{label} is not well-formed XML: {error}."),
            "Open it in Tableau and save it again.",
        )
    })
}

/// The XML parser recurses once for each level, so depth is measured before it runs.
fn is_too_deep(text: &str) -> bool {
    let (mut depth, mut rest) = (0_usize, text);
    while let Some((_, tag)) = rest.split_once('<') {
        let skipped = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((_, end)) = skipped.iter().find(|(start, _)| tag.starts_with(start)) {
            rest = tag.split_once(end).map_or("", |(_, after)| after);
            continue;
        }
        let mut quote = None;
        let end = tag.find(|c| {
            match quote {
                Some(open) if open == c => quote = None,
                None if c == '"' || c == '\'' => quote = Some(c),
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
            return true;
        }
        rest = after;
    }
    false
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
        let found = self.attributes().rfind(|a| plain(a.name()).eq_ignore_ascii_case(attribute));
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
