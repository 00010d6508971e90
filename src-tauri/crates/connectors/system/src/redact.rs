//! Takes secrets out of what other programs print.

use std::{cmp::Reverse, env};

use crate::Secret;

/// A shorter value is far more likely a switch than a secret, and masking it would garble the log.
const SHORTEST_GUESS: usize = 4;

pub struct Redactor(Vec<Secret>);

impl Redactor {
    /// Knows the values of the secret-looking variables that child processes inherit.
    pub fn from_environment() -> Self {
        Self::new(env::vars_os().map(|(name, value)| {
            (name.to_string_lossy().into_owned(), Secret::new(value.to_string_lossy()))
        }))
    }

    fn new(variables: impl IntoIterator<Item = (String, Secret)>) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in variables {
            let name = name.to_ascii_uppercase();
            let shortest = if name.starts_with("DBT_ENV_SECRET_") {
                1
            } else if ["PASSWORD", "TOKEN", "SECRET"].iter().any(|word| name.contains(word)) {
                SHORTEST_GUESS
            } else {
                continue;
            };
            // Output is read a line at a time, so a key of several lines is masked line by line.
            let lines = value.expose().lines().map(str::trim);
            secrets.extend(lines.filter(|line| line.len() >= shortest).map(Secret::new));
        }
        // Masking a secret inside a longer one first would leave the rest of the longer one.
        secrets.sort_by_key(|secret| Reverse(secret.expose().len()));
        Self(secrets)
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret.expose(), "*****"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_of_secret_looking_variables_are_masked() {
        let variables = [
            ("PGPASSWORD", "open"),
            ("api_token", "open-sesame"),
            ("DBT_ENV_SECRET_KEY", "q7\nsecond"),
            ("DBT_ENV_SECRET_UNSET", ""),
            ("USE_TOKEN", "1"),
            ("REGION", "west"),
        ];
        let redactor =
            Redactor::new(variables.map(|(name, value)| (name.to_owned(), Secret::new(value))));
        assert_eq!(
            redactor.redact("1 west open open-sesame q7 second"),
            "1 west ***** ***** ***** *****"
        );
    }
}
