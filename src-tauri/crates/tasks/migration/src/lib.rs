//! A move between two warehouses: its waves, and whether a table is the same on both sides.
//!
//! It only reads, and knows no store or signature.

mod ddl;
mod kind;
mod naming;
mod parity;
mod plan;
mod report;
mod shapes;

use countersign_base::Job;
use countersign_warehouses::Warehouse;

pub use ddl::Ddl;
pub use parity::MAX_KEYS;
pub use report::*;

/// The warehouse that tables move from, and the one that they move to.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub from: &'a dyn Warehouse,
    pub to: &'a dyn Warehouse,
    pub job: &'a Job,
}
