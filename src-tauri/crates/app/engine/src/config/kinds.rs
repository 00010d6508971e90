//! Every kind of connection that this release has.

use countersign_base::Result;
use countersign_connection::Kind;

pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    countersign_warehouses::kinds().chain(countersign_integrations::kinds())
}

pub fn kind_named(name: &str) -> Result<&'static Kind> {
    Kind::among(kinds(), name)
}
