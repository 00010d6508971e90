//! Who may read what: grants that expire, and the masking of sensitive columns.
//!
//! It drafts statements and looks at their result. It runs none, and knows no store or signature.

pub mod access;
pub mod masking;
