//! The graph on fragments that each test builds for itself.

#![cfg(test)]

mod copies;
mod fixture;
mod linking;
mod names;
mod notes;
mod reach;
mod search;
mod walks;
