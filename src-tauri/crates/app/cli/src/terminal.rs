//! Progress, prompts, and text that is safe to print.

use std::{
    io::{self, IsTerminal, Read, Write},
    sync::{Mutex, PoisonError},
};

use countersign_api::Passphrase;
use countersign_base::{Code, Error, Job, Result};
use indicatif::{ProgressBar, ProgressStyle};

const MAX_SECRET_BYTES: u64 = 64 * 1024;

/// It draws on stderr, and only when that is a terminal.
static PROGRESS: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn job(shows_progress: bool) -> Job {
    if !shows_progress {
        return Job::silent();
    }
    Job::new(|progress| {
        let mut bar = PROGRESS.lock().unwrap_or_else(PoisonError::into_inner);
        let bar = bar.get_or_insert_with(ProgressBar::no_length);
        let (done, all) = progress.steps.unwrap_or_default();
        let template =
            if all == 0 { "{spinner} {wide_msg}" } else { "{bar:20} {pos}/{len} {wide_msg}" };
        bar.set_style(
            ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_spinner()),
        );
        bar.set_length(all as u64);
        bar.set_position(done as u64);
        bar.set_message(printable(&progress.message).replace('\n', " "));
    })
}

pub fn clear_progress() {
    if let Some(bar) = PROGRESS.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}

pub fn ask_secret(prompt: &str) -> Result<Passphrase> {
    clear_progress();
    rpassword::prompt_password(format!("{prompt}: ")).map(Passphrase).map_err(|error| {
        Error::new(
            Code::NotInteractive,
            format!("Could not ask for it: {error}."),
            "Run this in a terminal.",
        )
    })
}

/// One line, without the space around it.
pub fn ask(question: &str) -> Result<String> {
    clear_progress();
    let mut answer = String::new();
    let asked = write!(io::stderr(), "{} ", printable(question))
        .and_then(|()| io::stdin().read_line(&mut answer));
    asked.map(|_| answer.trim().to_owned()).map_err(|error| {
        Error::new(
            Code::NotInteractive,
            format!("Could not ask: {error}."),
            "Run this in a terminal.",
        )
    })
}

/// From a pipe too, so that a script can give it without putting it in its arguments.
pub fn read_secret(prompt: &str) -> Result<Passphrase> {
    if io::stdin().is_terminal() {
        return ask_secret(prompt);
    }
    let piped = io::read_to_string(io::stdin().take(MAX_SECRET_BYTES)).unwrap_or_default();
    let secret = piped.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    (!secret.is_empty()).then(|| Passphrase(secret.to_owned())).ok_or_else(|| {
        Error::new(
            Code::BadInput,
            "No secret came on stdin.",
            "Pipe it in, or run this in a terminal.",
        )
    })
}

/// Names and SQL come from users' files. Spelled out, their control characters cannot move the
/// cursor or reorder a line of a diff.
pub fn printable(text: &str) -> String {
    let is_hidden = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let spelled =
        |c: char| if is_hidden(c) { format!("<U+{:04X}>", u32::from(c)) } else { c.to_string() };
    text.replace("\r\n", "\n").chars().map(spelled).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(super::printable("a\x1b[2K\u{202e}\r\n\tb"), "a<U+001B>[2K<U+202E>\n\tb");
    }
}
