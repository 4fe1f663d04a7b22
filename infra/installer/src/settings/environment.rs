use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::Problem;

/// Cloudflare allows 63 characters in a name, and the longest of ours adds `mnemose-command-runner-`.
const LONGEST: usize = 40;

/// The name of one install within an account. It ends the name of every resource.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Environment(String);

impl Environment {
    pub const DEFAULT: &str = "production";

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name of this environment's resource with the given role, such as `gateway`.
    pub fn name_of(&self, role: &str) -> String {
        format!("mnemose-{role}-{self}")
    }

    /// The reverse of [`Self::name_of`].
    pub fn role_in<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix("mnemose-").and_then(|rest| rest.strip_suffix(&format!("-{self}"))).unwrap_or(name)
    }

    /// Where this environment's files lie on the user's machine.
    pub fn folder_in(&self, work_dir: &Path) -> PathBuf {
        work_dir.join("environments").join(&self.0)
    }
}

impl FromStr for Environment {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        let is_allowed =
            |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-';
        let fault = if name.is_empty() {
            "is empty".to_owned()
        } else if let Some(letter) = name.chars().find(|&letter| !is_allowed(letter)) {
            format!("holds {letter:?}, which Cloudflare refuses in a name")
        } else if name.starts_with('-') || name.ends_with('-') {
            "starts or ends with a dash".to_owned()
        } else if name.len() > LONGEST {
            format!("is longer than {LONGEST} characters")
        } else if let Some(other) = name.strip_prefix("dlq-") {
            format!("would give its queues the names of the dead-letter queues of {other:?}")
        } else {
            return Ok(Self(name.to_owned()));
        };
        Err(Problem::new(
            format!("the environment name {name:?} {fault}"),
            format!("use up to {LONGEST} lower-case letters, digits and inner dashes, such as `staging`"),
        ))
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_still_fits_cloudflares_limit() {
        let environment: Environment = "a".repeat(LONGEST).parse().unwrap();
        assert_eq!(environment.name_of("command-runner").len(), 63);
    }

    #[test]
    fn a_refused_name_is_told_why() {
        let long = "a".repeat(LONGEST + 1);
        let cases = [
            ("", "is empty"),
            ("Prod", "holds 'P'"),
            ("my_env", "holds '_'"),
            ("../x", "holds '.'"),
            ("dev-", "ends with a dash"),
            (long.as_str(), "longer than 40"),
            ("dlq-dev", "dead-letter queues of \"dev\""),
        ];
        for (name, cause) in cases {
            let problem = name.parse::<Environment>().unwrap_err();
            assert!(problem.cause.contains(cause), "{name}: {}", problem.cause);
        }
    }
}
