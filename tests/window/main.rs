//! The real window, driven through WebDriver.

#![cfg(test)]

mod access;
mod accessibility;
mod cloud_set_up;
mod connections;
mod driver;
mod incident;
mod keys;
mod morning;
mod rules;
mod second_start;
mod team;
mod trust;
mod window;

const COMMAND: &str = env!("CARGO_BIN_EXE_countersign");
const MAIN: &str = "//main";
const DIALOG: &str = "//*[@role='dialog']";
const SETTINGS_TABS: &str = "//nav[@aria-label='Settings']";
const PROGRESS: &str = "//*[@role='progressbar']";
const CURRENT_STEP: &str = "//*[@aria-current='step']";

fn section(title: &str) -> String {
    format!("//section[@aria-label='{title}']")
}
