//! Finds a project's files, and reads their text.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use mnemose_catalog::Kind;
use mnemose_repository::own::{MAX_DECLARATION_BYTES, folder_of, is_marked, is_yaml};
use walkdir::WalkDir;

use crate::{Position, Problem, assemble::Findings, schema, spelling};

const MAX_FILES: usize = 2000;
/// Many a repository has folders of these names for other tools. To pass over a file there loosens no rule.
const WIDELY_NAMED: [Kind; 3] = [Kind::Hosting, Kind::DeploymentTemplate, Kind::Deployment];

pub(crate) struct Source {
    pub path: PathBuf,
    /// The kind whose folder it is in. Without one it is the user's, unless it holds a stray resource.
    pub home: Option<Kind>,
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
                    let source = Source { path: file.into_path(), home };
                    // However many a team has there, they count against no limit.
                    if !home.is_some_and(|home| WIDELY_NAMED.contains(&home) && source.is_foreign(home)) {
                        sources.push(source);
                    }
                }
                (Err(cause), Some(kind))
                    if WIDELY_NAMED.contains(&kind) && !cause.path().is_some_and(is_yaml) => {}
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
    pub fn text(&self) -> Result<String, Problem> {
        read_text(&self.path, MAX_DECLARATION_BYTES)
    }

    /// Whether it is the team's own YAML, in a folder that only shares its name with one of ours. One
    /// that looks like a resource is ours even so: a policy that is left out would loosen the rules.
    pub fn is_foreign(&self, home: Kind) -> bool {
        let Ok(bytes) = read_start(&self.path, MAX_DECLARATION_BYTES) else { return false };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let tops: Vec<_> = text
            .split(['\n', '\r'])
            .filter(|line| line.starts_with(char::is_alphabetic))
            .filter_map(|line| line.split_once(':'))
            .collect();
        let top =
            |key: &str| Some(tops.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?.1.to_lowercase());
        let is_ours = match (top("apiVersion"), top("kind")) {
            (Some(version), _) if version.contains('/') => {
                let group = version.split('/').next().unwrap_or_default().trim_matches([' ', '"', '\'']);
                spelling::closest(group, ["mnemose"]).is_some()
            }
            (_, Some(kind)) => {
                let words: Vec<_> = kind.split(|letter: char| !letter.is_alphabetic()).collect();
                let pairs = words.windows(2).map(<[_]>::concat);
                let mut spellings = words.iter().map(ToString::to_string).chain(pairs);
                // A patch or a Helm template for Kubernetes may have no plain `apiVersion`.
                let kinds =
                    Kind::ALL.iter().filter(|ours| !WIDELY_NAMED.contains(ours) || top("name").is_some());
                spellings
                    .any(|word| kinds.clone().any(|ours| word.eq_ignore_ascii_case(&format!("{ours:?}"))))
            }
            _ if WIDELY_NAMED.contains(&home) => false,
            _ => {
                let is_known = |(key, _): &(&str, &str)| schema::of(home)["properties"].get(key).is_some();
                tops.len() > 1 && top("name").is_some() && tops.iter().all(is_known)
            }
        };
        !is_ours && !is_marked(&bytes)
    }
}

/// One byte more than `limit`, if it has that many.
pub(crate) fn read_start(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// With `\n` for every line break.
pub(crate) fn read_text(path: &Path, limit: usize) -> Result<String, Problem> {
    let problem = |at: Option<Position>, message: String| Problem::new(path, at, message);
    let bytes = read_start(path, limit).map_err(|cause| problem(None, format!("cannot read it: {cause}")))?;
    if bytes.len() > limit {
        return Err(problem(None, format!("it is larger than the limit of {limit} bytes")));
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

/// Editors and macOS leave such files beside the real ones.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}
