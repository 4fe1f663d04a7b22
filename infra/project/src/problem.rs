use std::{fmt, path::Path};

use mnemose_catalog::hide_secrets;
use serde::Serialize;

/// Both count from 1, and the column counts characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Problem {
    pub file: String,
    /// `None` if it is about a whole file or folder.
    #[serde(flatten)]
    pub at: Option<Position>,
    pub message: String,
}

impl Position {
    pub(crate) const START: Self = Self { line: 1, column: 1 };
}

impl Problem {
    pub(crate) fn new(file: &Path, at: impl Into<Option<Position>>, message: impl ToString) -> Self {
        let file = file.strip_prefix(".").ok().filter(|rest| *rest != Path::new("")).unwrap_or(file);
        Self { file: file.display().to_string(), at: at.into(), message: hide_secrets(&message.to_string()) }
    }

    /// `FILE:LINE:COLUMN`, which editors and terminals can follow.
    pub fn place(&self) -> String {
        match self.at {
            Some(Position { line, column }) => format!("{}:{line}:{column}", self.file),
            None => self.file.clone(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.place(), self.message)
    }
}
