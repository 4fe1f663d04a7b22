//! The programs that ship beside the `mnemose` binary, and the Node that runs them.

use std::path::{Path, PathBuf};
use std::process::Command;

use semver::Version;

use crate::Problem;

const OLDEST_NODE: Version = Version::new(22, 19, 0);
pub(crate) const REBUILD: &str = "run `npm run build`, and keep the folders of dist/ together";

pub struct Runtime {
    pub node: PathBuf,
    pub wrangler: PathBuf,
    pub harness: PathBuf,
}

/// The folder that holds `bin/mnemose`, `release/` and `runtime/`.
pub fn distribution() -> Result<PathBuf, Problem> {
    let program = std::env::current_exe().and_then(std::fs::canonicalize);
    let program = program
        .map_err(|error| Problem::new(format!("cannot find this program's file: {error}"), REBUILD))?;
    Ok(program.ancestors().nth(2).unwrap_or(&program).to_owned())
}

impl Runtime {
    pub fn find(distribution: &Path) -> Result<Self, Vec<Problem>> {
        let folder = distribution.join("runtime");
        // As Node does, look upwards: a package manager puts wrangler beside the package.
        let script = |folder: &Path| folder.join("node_modules/wrangler/wrangler-dist/cli.js");
        let wrangler = folder.ancestors().map(script).find(|script| script.is_file());
        let wrangler = wrangler
            .ok_or_else(|| Problem::new(format!("wrangler is missing from {}", folder.display()), REBUILD));
        match (find_node(&folder), wrangler) {
            (Ok(node), Ok(wrangler)) => Ok(Self { node, wrangler, harness: folder.join("harness.mjs") }),
            (node, wrangler) => Err(node.err().into_iter().chain(wrangler.err()).collect()),
        }
    }
}

fn find_node(runtime: &Path) -> Result<PathBuf, Problem> {
    let chosen = std::env::var_os("MNEMOSE_NODE").map(PathBuf::from);
    let mut too_old = None;
    for candidate in chosen.into_iter().chain([runtime.join("node"), "node".into()]) {
        match identify(&candidate) {
            Some((version, path)) if version >= OLDEST_NODE => return Ok(path),
            other => too_old = other.or(too_old),
        }
    }
    let cause = match too_old {
        Some((version, path)) => {
            format!("{} is Node {version}, which is too old for wrangler", path.display())
        }
        None => "Node is not installed".to_owned(),
    };
    Err(Problem::new(cause, format!("install Node {OLDEST_NODE} or later, on PATH or named in MNEMOSE_NODE")))
}

/// Asks for the real file too, since a version manager's shim may not work without its variables.
fn identify(node: &Path) -> Option<(Version, PathBuf)> {
    let output =
        Command::new(node).args(["-p", "process.versions.node + ' ' + process.execPath"]).output().ok()?;
    let said = String::from_utf8(output.stdout).ok()?;
    let (version, path) = said.trim_end().split_once(' ')?;
    Some((version.parse().ok()?, path.into()))
}
