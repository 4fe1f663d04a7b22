//! The providers' notes, which the state holds encrypted.

use std::cell::RefCell;
use std::collections::BTreeMap;

use async_trait::async_trait;
use mnemose_providers::{Failure, Notes};
use secrecy::{ExposeSecret, SecretString};

use super::failure;
use crate::state::{Holdings, Lease, Passphrase, State};
use crate::{Installer, Problem, Result};

/// The key to the notes.
pub(super) struct Vault {
    secret: SecretString,
    /// `None` until the state has it.
    sealed: Option<String>,
}

/// One provider's notes. Without a lease they can only be read.
pub(super) struct Notebook<'a> {
    name: &'a str,
    key: Passphrase,
    notes: RefCell<BTreeMap<String, String>>,
    lease: Option<&'a Lease<'a>>,
}

impl Vault {
    pub fn generate() -> Result<Self> {
        Ok(Self { secret: Passphrase::generate()?, sealed: None })
    }

    /// `None` if the state has no key.
    pub fn open(holdings: &Holdings, passphrase: &Passphrase) -> Result<Option<Self>, Failure> {
        let Some(sealed) = &holdings.key else { return Ok(None) };
        let secret = passphrase.decrypt(sealed).and_then(|bytes| String::from_utf8(bytes).ok());
        let secret = secret.ok_or_else(|| {
            Failure::new(
                "PULUMI_CONFIG_PASSPHRASE does not open the extensions' notes",
                "set the passphrase that they were installed with; if that is lost, run `mnemose install --adopt`",
            )
        })?;
        Ok(Some(Self { secret: secret.into(), sealed: Some(sealed.clone()) }))
    }

    pub fn is_new(&self) -> bool {
        self.sealed.is_none()
    }

    pub fn seal(&self, passphrase: &Passphrase) -> Result<String> {
        self.sealed.clone().map_or_else(|| passphrase.encrypt(self.secret.expose_secret().as_bytes()), Ok)
    }

    pub fn notebook<'a>(
        &self,
        holdings: &Holdings,
        name: &'a str,
        lease: Option<&'a Lease<'a>>,
    ) -> Result<Notebook<'a>, Failure> {
        let key = Passphrase::new(self.secret.clone());
        let stored = holdings.by_name.get(name).and_then(|holding| holding.notes.as_ref());
        let notes = match stored.filter(|_| !self.is_new()) {
            None => BTreeMap::new(),
            Some(sealed) => key
                .decrypt(sealed)
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
                .ok_or_else(|| {
                    let remedy = format!("install with --forget-extension {name}, then switch it on again");
                    Failure::new("its notes in the state are damaged", remedy)
                })?,
        };
        Ok(Notebook { name, key, notes: notes.into(), lease })
    }
}

#[async_trait(?Send)]
impl Notes for Notebook<'_> {
    fn get(&self, name: &str) -> Option<String> {
        self.notes.borrow().get(name).cloned()
    }

    async fn set(&self, name: &str, value: Option<&str>) -> Result<(), Failure> {
        let lease = self.lease.ok_or_else(|| failure("it tried to write a note while it only planned"))?;
        let mut notes = self.notes.borrow().clone();
        match value {
            Some(value) => notes.insert(name.into(), value.into()),
            None => notes.remove(name),
        };
        let sealed = self.key.encrypt(serde_json::json!(notes).to_string().as_bytes()).map_err(failure)?;
        let store = |state: &mut State| {
            state.extensions.by_name.entry(self.name.into()).or_default().notes = Some(sealed);
        };
        lease.update(store).await.map_err(failure)?;
        self.notes.replace(notes);
        Ok(())
    }
}

impl Installer {
    /// What an extension has noted under `note`, if it is installed and has.
    pub fn extension_note(&self, state: &State, extension: &str, note: &str) -> Result<Option<String>> {
        let read = || {
            let Some(vault) = Vault::open(&state.extensions, &self.passphrase)? else { return Ok(None) };
            Ok(vault.notebook(&state.extensions, extension, None)?.get(note))
        };
        read().map_err(|Failure { cause, remedy }| Problem { cause, remedy }.into())
    }
}
