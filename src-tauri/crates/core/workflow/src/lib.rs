//! The life of an incident, a request and a proposal. There is no I/O here.
//!
//! - [`proposal::apply`] and [`incident::apply`] say what an event does to a state.
//! - [`next`] says what the conductor does now.
//! - [`progress`] says what a person sees, and may do.
//!
//! Nothing here grants anything. The ledger decides again at each step that acts.

mod actions;
mod delivery;
pub mod incident;
mod next;
pub mod proposal;
mod stage;
mod state;
mod wait;
mod wording;

pub use actions::{Action, Progress, progress};
pub use delivery::{AwaitedStep, Awaiting, Checkout, Deployment, FixBranch, PullRequest, Run};
pub use incident::Alarm;
pub use next::{Step, Trigger, may_call_outdated, next};
pub use proposal::ProposalStatus;
pub use stage::{Clearance, Milestone, Need, Stage, clearance};
pub use state::{Advice, Caller, Change, Item, Machine, Policy, Proposal, State};
pub use wait::{Wait, wait};
pub use wording::awaiting;
