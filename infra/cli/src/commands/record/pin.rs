//! What this user has seen of one tenant's record on one install: its key and its latest checkpoint.
//! A key gets here from the install itself or from the user, and never from an export.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use miette::{Result, miette};
use mnemose_domain::digest::Digest;
use mnemose_domain::id::TenantId;
use mnemose_domain::record::{Checkpoint, PublicKey, Verdict};
use mnemose_installer::Error;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::remote::Standing;
use crate::files::{create_private_folder, write_private};
use crate::output::note;

const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pin {
    format: u32,
    install: String,
    pub tenant_id: TenantId,
    pub public_key: PublicKey,
    pub checkpoint: Option<Checkpoint>,
}

impl Pin {
    pub fn new(install: &str, tenant_id: TenantId, public_key: PublicKey) -> Self {
        Self { format: FORMAT, install: install.into(), tenant_id, public_key, checkpoint: None }
    }

    pub fn load(install: &str, tenant: TenantId) -> Result<Option<Self>> {
        Self::read(&folder()?.join(file_name(install, tenant)))
    }

    /// Of the pins of this key and tenant, at whatever address, the one that has seen the most.
    pub fn find(key: PublicKey, tenant: TenantId) -> Result<Option<Self>> {
        let paths = std::fs::read_dir(folder()?).into_iter().flatten().flatten().map(|entry| entry.path());
        let paths = paths.filter(|path| path.to_string_lossy().ends_with(&format!("-{tenant}.json")));
        let pins = paths.map(|path| Self::read(&path)).collect::<Result<Vec<_>>>()?.into_iter().flatten();
        Ok(pins
            .filter(|pin| pin.public_key == key)
            .max_by_key(|pin| pin.checkpoint.as_ref().map(|seen| seen.sealed_at)))
    }

    fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::file("read", path))?,
        };
        let help = "use the `mnemose` that wrote it, or remove it to forget what was seen of this record";
        let pin = parse_json(&bytes).ok().and_then(|pin| Self::deserialize(pin).ok());
        let pin = pin.filter(|pin| pin.format == FORMAT);
        pin.map(Some)
            .ok_or_else(|| miette!(help = help, "{} is not a pin of format {FORMAT}", path.display()))
    }

    /// The pin of an install that has just answered. At first sight, that answer is pinned.
    pub fn meet(standing: &Standing) -> Result<Self> {
        let Standing { install, tenant_id, public_key, .. } = standing;
        if let Some(pin) = Self::load(install, *tenant_id)? {
            return Ok(pin);
        }
        let checkpoint = standing.latest().filter(|latest| latest.check(*public_key, *tenant_id).is_ok());
        let pin = Self { checkpoint, ..Self::new(install, *tenant_id, *public_key) };
        pin.save()?;
        note(format_args!("First sight of this record: pinned the key {public_key} of {install}."));
        Ok(pin)
    }

    pub fn require_key(&self, offered: PublicKey) -> Result<()> {
        if offered == self.public_key {
            return Ok(());
        }
        Err(miette!(
            help = format!("if it was installed anew, run `mnemose record verify --key {offered}`"),
            "{} now has the key {offered}, and had {} before",
            self.install,
            self.public_key,
        ))
    }

    /// `verdict` must have been reached against this pin's checkpoint, so it never goes back unasked.
    pub fn advance(self, verdict: &Verdict) -> Result<()> {
        let checkpoint = Some(verdict.checkpoint.clone());
        if checkpoint == self.checkpoint { Ok(()) } else { Self { checkpoint, ..self }.save() }
    }

    fn save(&self) -> Result<()> {
        let folder = folder()?;
        create_private_folder(&folder)?;
        Ok(write_private(
            &folder.join(file_name(&self.install, self.tenant_id)),
            &format!("{:#}\n", json!(self)),
        )?)
    }
}

pub fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

fn folder() -> Result<PathBuf> {
    let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let state = chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    Ok(state.ok_or_else(|| miette!(help = "set HOME", "there is no home folder"))?.join("mnemose/record"))
}

/// An export may name anything as its install, so that never becomes part of a path.
fn file_name(install: &str, tenant: TenantId) -> String {
    format!("{}-{tenant}.json", &Digest::of(install).as_str()[..32])
}
