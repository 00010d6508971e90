use std::collections::BTreeMap;

use countersign_api::{CatalogOrder, CatalogQuery, Facet};

use super::named;

#[derive(clap::Args)]
pub struct Catalog {
    /// Words of a name or a description
    words: Vec<String>,
    /// Such as kind=model or lacks=owner. The facets are kind, health, lacks, project, folder, schema, domain, owner, tag and tool
    #[arg(long, value_name = "FACET=VALUE", value_parser = filter_of)]
    only: Vec<(Facet, String)>,
    /// name, kind, health, owner, tests or readers
    #[arg(long, default_value = "name", value_parser = named::<CatalogOrder>)]
    sort: CatalogOrder,
    #[arg(long)]
    descending: bool,
    #[arg(long, default_value_t = 100)]
    limit: usize,
}

fn filter_of(text: &str) -> Result<(Facet, String), String> {
    let (facet, value) = text.split_once('=').ok_or("write it as kind=model")?;
    Ok((named(facet.trim())?, value.trim().to_owned()))
}

impl From<Catalog> for CatalogQuery {
    fn from(Catalog { words, only, sort, descending, limit }: Catalog) -> Self {
        let mut filters = BTreeMap::<_, Vec<_>>::new();
        only.into_iter().for_each(|(facet, value)| filters.entry(facet).or_default().push(value));
        Self { text: words.join(" "), filters, order: sort, descending, offset: 0, limit }
    }
}
