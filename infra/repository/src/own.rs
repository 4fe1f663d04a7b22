//! Mnemose's own files in a project. They are left out of a snapshot, so that a new policy does not
//! look like new code.

use std::{ffi::OsStr, path::Path};

use mnemose_catalog::Kind;

pub const SCHEMAS: &str = "schemas/mnemose";
pub const MAX_DECLARATION_BYTES: usize = 256 * 1024;
pub(crate) const DATA_FOLDERS: &str = ".mnemose";
const INSTALL_REPORT: &str = "install-report.json";
const MARK: &[u8] = b"mnemose/v";

pub fn folder_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Origin => "origins",
        Kind::Target => "targets",
        Kind::Operation => "operations",
        Kind::Policy => "policies",
        Kind::Notification => "notifications",
        Kind::AlertRule => "alert-rules",
        Kind::Schedule => "schedules",
        Kind::HealthCheck => "health-checks",
        Kind::Model => "models",
        Kind::Hosting => "hosting",
        Kind::DeploymentTemplate => "deployment-templates",
        Kind::Deployment => "deployments",
        Kind::Fleet | Kind::Server | Kind::Repository => "fleets",
    }
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}

/// Whether the text names a version of our format. A team may keep other YAML in a folder of the same name.
pub fn is_marked(content: &[u8]) -> bool {
    // Without its zeros, UTF-16 reads as ASCII.
    let letters: Vec<u8> = content.iter().copied().filter(|&byte| byte != 0).collect();
    letters.windows(MARK.len() + 1).any(|word| word.starts_with(MARK) && word[MARK.len()].is_ascii_digit())
}

/// Whether it is ours if it [`is_marked`].
pub(crate) fn may_be_declaration(path: &Path) -> bool {
    is_yaml(path) && Kind::ALL.into_iter().any(|kind| path.starts_with(folder_of(kind)))
}

/// Whether it is ours whatever it holds.
pub(crate) fn is_by_name(path: &Path) -> bool {
    let is_data = |name: &OsStr| name.as_encoded_bytes().starts_with(DATA_FOLDERS.as_bytes());
    path.starts_with(SCHEMAS)
        || path == Path::new(INSTALL_REPORT)
        || path.parent().is_some_and(|folders| folders.iter().any(is_data))
}
