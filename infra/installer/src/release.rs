//! What gets installed: the Workers' bundles and configs, the console and the migrations.

use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::Problem;
use crate::runtime::REBUILD;

const FORMAT: u32 = 1;

pub const GATEWAY: &str = "gateway";
pub const RUNNER: &str = "command-runner";
const WORKERS: [&str; 3] = [GATEWAY, "agent", RUNNER];

#[derive(Debug, Clone)]
pub struct Release {
    pub folder: PathBuf,
    /// The version, with the commit as its build metadata.
    pub version: Version,
    pub bundles: Vec<Bundle>,
    /// File names, in the order in which they apply.
    pub migrations: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Bundle {
    pub role: &'static str,
    /// The wrangler config as written for the environment `local`.
    pub template: Value,
    /// Covers the config, the code and the static assets.
    pub digest: String,
}

#[derive(Deserialize)]
struct Manifest {
    format: u32,
    version: Version,
    commit: Option<String>,
}

impl Release {
    pub fn load(folder: &Path) -> Result<Self, Problem> {
        let folder = fs::canonicalize(folder).map_err(|error| unreadable(folder, error))?;
        let manifest_path = folder.join("release.json");
        let Manifest { format, mut version, commit } = read_json(&manifest_path)?;
        if format != FORMAT {
            let cause =
                format!("{} has format {format}, and this program knows {FORMAT}", manifest_path.display());
            return Err(Problem::new(cause, "install a release with the `mnemose` that came with it"));
        }
        if let Some(commit) = commit {
            let short: String = commit.chars().take(12).collect();
            version.build = short.parse().map_err(|error| unreadable(&manifest_path, error))?;
        }
        let bundles =
            WORKERS.into_iter().map(|role| Bundle::load(&folder, role)).collect::<Result<_, _>>()?;
        let migrations = files_in(&folder.join("migrations"))?;
        let migrations =
            migrations.into_iter().map(|(name, _)| name).filter(|name| name.ends_with(".sql")).collect();
        Ok(Self { folder, version, bundles, migrations })
    }

    pub fn migration(&self, name: &str) -> Result<String, Problem> {
        let path = self.folder.join("migrations").join(name);
        fs::read_to_string(&path).map_err(|error| unreadable(&path, error))
    }

    /// The folder that the paths in a config are relative to.
    pub fn config_folder(&self) -> PathBuf {
        self.folder.join("wrangler")
    }
}

impl Bundle {
    fn load(release: &Path, role: &'static str) -> Result<Self, Problem> {
        let configs = release.join("wrangler");
        let template: Value = read_json(&configs.join(format!("{role}.json")))?;
        let code = template["main"].as_str().and_then(|main| Path::new(main).parent());
        let assets = template["assets"]["directory"].as_str().map(Path::new);

        let mut digest = Sha256::new_with_prefix(template.to_string());
        for folder in code.into_iter().chain(assets) {
            for (name, path) in files_in(&configs.join(folder))? {
                digest.update(name);
                digest.update(Sha256::digest(fs::read(&path).map_err(|error| unreadable(&path, error))?));
            }
        }
        Ok(Self { role, template, digest: hex::encode(&digest.finalize()[..8]) })
    }
}

/// The files below a folder, in order, each with its name relative to that folder.
fn files_in(folder: &Path) -> Result<Vec<(String, PathBuf)>, Problem> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|error| unreadable(folder, error))?;
        if let (true, Ok(name)) = (entry.file_type().is_file(), entry.path().strip_prefix(folder)) {
            files.push((name.display().to_string(), entry.path().to_owned()));
        }
    }
    Ok(files)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Problem> {
    let bytes = fs::read(path).map_err(|error| unreadable(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| unreadable(path, error))
}

pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Problem {
    Problem::new(
        format!("the release is incomplete: cannot read {}: {cause}", path.display()),
        format!("check --release if you gave it; otherwise {REBUILD}"),
    )
}
