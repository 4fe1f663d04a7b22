//! What the callback plugin says, and the reading of Ansible's output in bounded memory.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use crate::mask::CUT;

/// Begins a line that is an [`Event`].
pub const MARK: char = '\u{1e}';

/// None of its text is masked yet.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Event {
    Secret {
        value: String,
    },
    /// Each host's groups, and the hosts that `--limit` leaves. Ansible now waits for the verdict.
    Inventory {
        groups: BTreeMap<String, Vec<String>>,
        limit: Vec<String>,
    },
    /// A play begins on one batch of servers.
    Play {
        name: String,
        servers: Vec<String>,
    },
    Task {
        name: String,
    },
    Result(TaskEvent),
    /// `None` if it is too large.
    Data {
        server: String,
        data: Option<Map<String, Value>>,
    },
    End {
        failed: Vec<String>,
        unfinished: Vec<String>,
    },
    /// The plugin missed something.
    Fault {
        cause: String,
    },
}

#[derive(Deserialize)]
pub struct TaskEvent {
    pub server: String,
    pub name: String,
    pub module: String,
    pub outcome: Outcome,
    pub checked: bool,
    pub asserted: bool,
    pub changed: bool,
    pub unpredicted: bool,
    /// One for each file.
    pub diffs: Vec<String>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ok,
    Skipped,
    /// It failed, under `ignore_errors`.
    Ignored,
    /// A `rescue` may yet make up for it.
    Failed,
    Unreachable,
}

pub struct Lines<Pipe> {
    pipe: BufReader<Pipe>,
    limit: usize,
    line: Vec<u8>,
    is_cut: bool,
}

impl<Pipe: AsyncRead + Unpin> Lines<Pipe> {
    pub fn new(pipe: Pipe, limit: usize) -> Self {
        Self { pipe: BufReader::with_capacity(64 * 1024, pipe), limit, line: Vec::new(), is_cut: false }
    }

    /// A line that is too long ends in [`CUT`]. Nothing is lost if this is dropped midway.
    pub async fn next(&mut self) -> Option<String> {
        loop {
            let read = (&mut self.pipe).take(64 * 1024).read_until(b'\n', &mut self.line).await.unwrap_or(0);
            let is_whole = self.line.pop_if(|last| *last == b'\n').is_some();
            self.is_cut |= self.line.len() > self.limit;
            self.line.truncate(self.limit);
            if is_whole || (read == 0 && !self.line.is_empty()) {
                let mut line = String::from_utf8_lossy(&std::mem::take(&mut self.line)).into_owned();
                line.extend(std::mem::take(&mut self.is_cut).then_some(CUT));
                return Some(line);
            } else if read == 0 {
                return None;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_line_of_200_megabytes_is_cut_without_being_held() {
        let pipe = tokio::io::repeat(b'x').take(200_000_000).chain(&b"\nnext\nlast"[..]);
        let mut lines = Lines::new(pipe, 4);
        assert_eq!(lines.next().await.unwrap(), format!("xxxx{CUT}"));
        assert_eq!(lines.next().await.unwrap(), "next");
        assert_eq!(lines.next().await.unwrap(), "last");
        assert_eq!(lines.next().await, None);
    }
}
