//! Runs git so that it starts none of a repository's own programs.

use std::{
    ffi::{OsStr, OsString},
    io::{self, Read, Write},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
};

use crate::Error;

const MAX_OUTPUT_BYTES: u64 = 128 * 1024 * 1024;
const SETTINGS: [&str; 8] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.untrackedCache=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "core.looseCompression=0",
    "index.sparse=false",
];
/// These tell git where the user's settings are, and where to stop looking for a repository.
const INHERITED: [&str; 3] = ["GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_EXEC_PATH"];

#[derive(Clone)]
pub(crate) struct Git {
    folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
}

impl Git {
    pub fn within(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), variables: Vec::new() }
    }

    pub fn with(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().to_owned()));
        self
    }

    /// Deaf to the settings of this machine and its user.
    pub fn unconfigured(self) -> Self {
        self.with("GIT_CONFIG_NOSYSTEM", "1")
            .with("GIT_ATTR_NOSYSTEM", "1")
            .with("GIT_CONFIG_GLOBAL", "/dev/null")
            .with("GIT_CONFIG_COUNT", "0")
            .with("GIT_CONFIG_PARAMETERS", "")
            .with("HOME", "/dev/null")
            .with("XDG_CONFIG_HOME", "/dev/null")
    }

    pub fn line(&self, arguments: &[&str]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.run(arguments, &[])?).trim_end_matches('\n').to_owned())
    }

    pub fn path(&self, arguments: &[&str]) -> Result<PathBuf, Error> {
        let output = self.run(arguments, &[])?;
        Ok(self.folder.join(path_of(output.strip_suffix(b"\n").unwrap_or(&output))))
    }

    pub fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Error> {
        std::fs::read_dir(&self.folder).map_err(Error::at(&self.folder))?;
        let mut child = self.command().args(arguments).spawn().map_err(Error::NoGit)?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (output, said) = thread::scope(|scope| {
            // If git stops reading, its status says why.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            let said = scope.spawn(move || read(stderr));
            (read(stdout), said.join().ok().and_then(Result::ok).unwrap_or_default())
        });
        let (status, output) = (child.wait().map_err(Error::NoGit)?, output.map_err(Error::NoGit)?);
        if output.len() as u64 == MAX_OUTPUT_BYTES {
            return Err(Error::TooManyFiles);
        }
        if !status.success() {
            let said =
                String::from_utf8_lossy(&said).split_whitespace().take(100).collect::<Vec<_>>().join(" ");
            return Err(Error::Git { command: arguments.first().copied().unwrap_or_default().into(), said });
        }
        Ok(output)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        // Inside a hook, git's variables name another index and repository.
        for (name, _) in std::env::vars_os() {
            let starts = |start: &str| name.as_bytes().starts_with(start.as_bytes());
            if starts("GIT_") && !INHERITED.into_iter().any(starts) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.folder)
            .envs([("LC_ALL", "C"), ("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1")])
            .envs(self.variables.iter().cloned())
            .args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }
}

fn read(stream: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.map(|stream| stream.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)).transpose()?;
    Ok(bytes)
}

/// What git printed under `-z`.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|&byte| byte == 0).map(|record| record.strip_suffix(b"\0").unwrap_or(record))
}

/// What git reads under `-z`.
pub(crate) fn joined(paths: &[&Path]) -> Vec<u8> {
    paths.iter().flat_map(|path| path.as_os_str().as_bytes().iter().copied().chain([0])).collect()
}

/// A record of `ls-tree` or `ls-files --stage`: its fields, and its path.
pub(crate) fn entry(record: &[u8]) -> (Vec<&str>, &Path) {
    let mut parts = record.splitn(2, |&byte| byte == b'\t');
    let fields = parts.next().and_then(|fields| str::from_utf8(fields).ok()).unwrap_or_default();
    (fields.split_whitespace().collect(), path_of(parts.next().unwrap_or_default()))
}

pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
