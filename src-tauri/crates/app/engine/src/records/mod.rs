//! All that the engine stores. These types are private to it, and replies are views of them.

mod change;
mod collections;
mod consent;
mod incident;
mod item;
mod proposal;
mod schemas;
mod state;
mod table_history;
mod threads;
mod upgrade;

pub use change::*;
pub use collections::*;
pub use consent::*;
pub use incident::*;
pub use item::*;
pub use proposal::*;
pub(crate) use schemas::*;
pub use state::*;
pub use table_history::*;
pub(crate) use threads::*;
pub use upgrade::*;
