//! The contract between the engine and its shells: every operation, with its request and reply.
//!
//! These shapes are the command line's JSON, so a field may be added but never renamed or removed.
//! There is no logic here.

mod agents;
mod assets;
mod audit;
mod catalog;
mod cause;
mod changes;
mod checks;
mod connections;
mod duty;
mod incidents;
mod metrics;
mod operations;
mod overview;
mod production;
mod proposals;
mod rules;
mod tasks;
mod team;
mod typescript;
mod watch;
mod workspace;

pub use agents::*;
pub use assets::*;
pub use audit::*;
pub use catalog::*;
pub use cause::*;
pub use changes::*;
pub use checks::*;
pub use connections::*;
pub use countersign_integrations::messages::Contact;
pub use countersign_workflow::{
    Action, Alarm, AwaitedStep, Awaiting, Checkout, Clearance, Deployment, FixBranch, Milestone,
    Need, Progress, ProposalStatus, Run, Stage,
};
pub use duty::*;
pub use incidents::*;
pub use metrics::*;
pub use operations::{Area, Client, Effect, Operations};
pub use overview::*;
pub use production::*;
pub use proposals::*;
pub use rules::*;
pub use tasks::*;
pub use team::*;
pub use typescript::typescript;
pub use watch::*;
pub use workspace::*;
