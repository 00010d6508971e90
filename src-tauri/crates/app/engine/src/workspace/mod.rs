//! An open workspace.

pub mod parts;
pub mod restore;
pub mod routing;
pub mod set_up;
pub mod sharing;
