//! Finds a project's files, and reads their text.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use mnemose_catalog::Kind;
use walkdir::WalkDir;

use crate::{Position, Problem, assemble::Findings, spelling};

const MAX_FILES: usize = 2000;
const MAX_FILE_BYTES: usize = 256 * 1024;

pub(crate) struct Source {
    pub path: PathBuf,
    /// The kind whose folder it is in. Without one it is the user's, unless it holds a stray resource.
    pub home: Option<Kind>,
}

pub fn folder_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Origin => "origins",
        Kind::Target => "targets",
        Kind::Operation => "operations",
        Kind::Policy => "policies",
        Kind::Notification => "notifications",
    }
}

/// The YAML in each kind's folder. To these it adds the YAML at the top and in folders with nearly
/// such a name, since a policy that is silently left out there would loosen the rules.
pub(crate) fn list(root: &Path, findings: &mut Findings) -> Result<Vec<Source>, Problem> {
    let entries = fs::read_dir(root).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries =
        entries.map_err(|cause| Problem::new(root, None, format!("cannot read this folder: {cause}")))?;
    entries.sort_by_key(fs::DirEntry::file_name);

    let mut sources = Vec::new();
    for entry in entries.iter().filter(|entry| !is_hidden(&entry.file_name())) {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let home = Kind::ALL.into_iter().find(|&kind| folder_of(kind) == name);
        let singulars = Kind::ALL.map(|kind| kind.to_string());
        let alike = Kind::ALL.map(folder_of).into_iter().chain(singulars.iter().map(String::as_str));
        let depth = match home {
            Some(_) => usize::MAX,
            // No deeper, since `target` may be full of a build's files.
            None => usize::from(spelling::closest(&name, alike).is_some()),
        };
        let walk = WalkDir::new(&path).follow_links(true).max_depth(depth).sort_by_file_name();
        for found in walk.into_iter().filter_entry(|entry| !is_hidden(entry.file_name())) {
            match (found, home) {
                (Ok(file), _) if file.file_type().is_file() && is_yaml(file.path()) => {
                    sources.push(Source { path: file.into_path(), home });
                }
                (Err(cause), Some(kind))
                    if !cause.path().and_then(Path::file_name).is_some_and(is_hidden) =>
                {
                    let why = cause.io_error().map_or("its links form a loop".into(), ToString::to_string);
                    let message = format!("cannot read it: {why}");
                    findings.problems.push(Problem::new(cause.path().unwrap_or(&path), None, message));
                    findings.unread.push((kind, None));
                }
                _ => {}
            }
            if sources.len() > MAX_FILES {
                return Err(Problem::new(
                    root,
                    None,
                    format!("it has more than the limit of {MAX_FILES} files"),
                ));
            }
        }
    }
    Ok(sources)
}

impl Source {
    /// With `\n` for every line break.
    pub fn text(&self) -> Result<String, Problem> {
        let problem = |at: Option<Position>, message: String| Problem::new(&self.path, at, message);
        let mut bytes = Vec::new();
        File::open(&self.path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| problem(None, format!("cannot read it: {cause}")))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(problem(None, format!("it is larger than the limit of {MAX_FILE_BYTES} bytes")));
        }
        // This follows a byte order mark, and so reads UTF-16 too.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        match text.find(|letter| letter == '\0' || (is_malformed && letter == char::REPLACEMENT_CHARACTER)) {
            None => Ok(text),
            Some(index) => {
                let lines = text[..index].split('\n');
                let column = lines.clone().next_back().map_or(0, |line| line.chars().count()) + 1;
                let at = Position { line: lines.count(), column };
                Err(problem(Some(at), "this is not UTF-8 text; save the file as UTF-8".into()))
            }
        }
    }
}

/// Editors and macOS leave such files beside the real ones.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}
