//! Which install key a restore brings in, and what becomes of the one that it replaces.

use mnemose_backup::Backup;
use mnemose_domain::key::Key;

use super::RestoreOptions;
use crate::state::{Passphrase, State};
use crate::{InstallOptions, Installer, Problem, Proposal};

const VARIABLE: &str = Passphrase::BACKUP_VARIABLE;

/// The key of the data that is about to be replaced, as far as the state tells.
pub(super) enum StoredKey {
    Absent,
    Known(Key),
    /// It is sealed under a passphrase that has been lost.
    Sealed,
}

impl StoredKey {
    fn known(&self) -> Option<&Key> {
        if let Self::Known(key) = self { Some(key) } else { None }
    }
}

impl Installer {
    /// The state is sealed anew only for someone who has named both passphrases, and so has not just
    /// put the backup's in the place of the install's.
    pub(super) fn stored_key(&self, state: &State, options: &InstallOptions) -> Result<StoredKey, Problem> {
        match self.open_secrets(state) {
            Ok(secrets) => {
                Ok(secrets.and_then(|secrets| secrets.key).map_or(StoredKey::Absent, StoredKey::Known))
            }
            Err(_) if options.adopt && self.backup_passphrase.is_some() => Ok(StoredKey::Sealed),
            Err(Problem { cause, .. }) => Err(Problem::new(
                cause,
                format!(
                    "set it to the install's passphrase, and {VARIABLE} to the backup's; if the install's is lost, set it to a new one and pass --adopt too"
                ),
            )),
        }
    }

    /// The key that the Workers are to hold. With none, they keep theirs.
    pub(super) fn key_for(&self, backup: &Backup, stored: &StoredKey) -> Result<Option<Key>, Problem> {
        let label = backup.label();
        let is_at_hand = stored.known().is_some_and(|key| Some(key.id()) == label.key_id);
        let Some(sealed) = label.sealed_key.as_ref().filter(|_| !is_at_hand) else {
            return Ok(stored.known().cloned());
        };
        let (name, passphrase) = match &self.backup_passphrase {
            Some(passphrase) => (VARIABLE, passphrase),
            None => ("PULUMI_CONFIG_PASSPHRASE", &self.passphrase),
        };
        let key = passphrase.decrypt(sealed).and_then(|bytes| String::from_utf8(bytes).ok()?.parse().ok());
        key.map(Some).ok_or_else(|| {
            Problem::new(
                format!("{name} does not open the backup's key"),
                format!("set {VARIABLE} to the passphrase that was in use when the backup was taken"),
            )
        })
    }
}

/// Data under one key is of no use under another.
pub(super) fn require_backups_key(backup: &Backup, proposal: &Proposal) -> Result<(), Problem> {
    match &backup.label().key_id {
        Some(id) if *id != proposal.keying.id() => Err(Problem::new(
            format!("this backup needs the install key {id}, which neither it nor this install holds"),
            "first restore a backup that holds that key, such as a later one of the same install",
        )),
        _ => Ok(()),
    }
}

/// The key for the backup of what is replaced. Refuses to overwrite one that no backup would then hold.
pub(super) fn replaced_key(
    stored: StoredKey,
    proposal: &Proposal,
    options: RestoreOptions,
) -> Result<Option<Key>, Problem> {
    let remedy = match (stored, proposal.inventory.key_id()) {
        (StoredKey::Known(key), _) => return Ok(Some(key)),
        (_, Some(id)) if id == proposal.keying.id() => return Ok(proposal.keying.known().cloned()),
        (StoredKey::Absent, None) => return Ok(None),
        _ if options.discard_key => return Ok(None),
        (_, Some(_)) => "recover it first with `mnemose install --adopt`",
        (StoredKey::Sealed, None) => "set PULUMI_CONFIG_PASSPHRASE to the passphrase that opens it",
    };
    Err(Problem::new(
        "this restore would replace the install key, which cannot be read and so cannot be backed up",
        format!("{remedy}, or pass --discard-key to lose it and whatever it encrypts"),
    ))
}
