//! The loop: check, triage, diagnose, alert, propose, file, sign, deliver, rerun and hand off.
//! A request joins it where a proposal is filed.

pub mod alert;
pub mod check;
pub mod deliver;
pub mod diagnose;
pub mod file;
pub mod handoff;
pub mod propose;
pub mod request;
pub mod rerun;
pub mod sign;
pub mod triage;
