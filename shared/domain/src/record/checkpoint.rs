//! Checkpoints: the install's signature on the head of a tenant's chain.

use std::{fmt, str::FromStr};

use ed25519_dalek::{Signature, Signer as _, SigningKey, VerifyingKey};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Chain, FORMAT};
use crate::{
    digest::{Digest, canonical},
    id::TenantId,
    key::Key,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Checkpoint {
    pub format: u32,
    pub tenant_id: TenantId,
    /// The number of the checkpoint before; 0 if this is the first.
    pub previous: u32,
    /// Of the last receipt that it covers.
    pub number: u32,
    pub head: Digest,
    pub sealed_at: Timestamp,
    /// The latest one. Only the installer names a new one, so a receipt alone cannot excuse a cut.
    pub restore: Option<Restore>,
    pub key_id: String,
    pub signature: String,
}

/// The record came back from a backup, and lost whatever followed that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Restore {
    /// The number of its receipt, the first that the backup did not hold.
    pub receipt: u32,
    pub at: Timestamp,
    pub backup_taken_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadCheckpoint {
    #[error("has format {0}, and this release knows {FORMAT}")]
    Format(u32),
    #[error("is another tenant's")]
    OtherTenant,
    #[error("is signed by another key")]
    OtherKey,
    #[error("does not match its signature")]
    Forged,
}

pub struct Signer(SigningKey);

/// Written as 64 hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicKey([u8; 32]);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a public key is the 64 hex digits that `mnemose record key` prints")]
pub struct MalformedPublicKey;

impl Signer {
    pub fn of(install_key: &Key) -> Self {
        Self(SigningKey::from_bytes(&install_key.derive("mnemose record checkpoints 1")))
    }

    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    pub fn sign(
        &self,
        tenant_id: TenantId,
        previous: u32,
        Chain { number, head }: Chain,
        restore: Option<Restore>,
        sealed_at: Timestamp,
    ) -> Checkpoint {
        let (key_id, signature) = (self.public_key().id(), String::new());
        let unsigned = Checkpoint {
            format: FORMAT,
            tenant_id,
            previous,
            number,
            head,
            sealed_at,
            restore,
            key_id,
            signature,
        };
        Checkpoint {
            signature: hex::encode(self.0.sign(unsigned.message().as_bytes()).to_bytes()),
            ..unsigned
        }
    }
}

impl Checkpoint {
    pub fn check(&self, key: PublicKey, tenant: TenantId) -> Result<(), BadCheckpoint> {
        if self.format != FORMAT {
            Err(BadCheckpoint::Format(self.format))
        } else if self.tenant_id != tenant {
            Err(BadCheckpoint::OtherTenant)
        } else if self.key_id != key.id() {
            Err(BadCheckpoint::OtherKey)
        } else if key.has_signed(&self.message(), &self.signature) {
            Ok(())
        } else {
            Err(BadCheckpoint::Forged)
        }
    }

    pub fn chain(&self) -> Chain {
        Chain { number: self.number, head: self.head.clone() }
    }

    pub fn to_canonical(&self) -> String {
        canonical(&json!(self))
    }

    fn message(&self) -> String {
        let mut fields = json!(self);
        fields.as_object_mut().map(|fields| fields.remove("signature"));
        format!("mnemose checkpoint\n{}", canonical(&fields))
    }
}

impl fmt::Display for Restore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { receipt, at, backup_taken_at } = self;
        write!(
            formatter,
            "the restore of {at:.0} (receipt {receipt}) from a backup taken at {backup_taken_at:.0}"
        )
    }
}

impl PublicKey {
    pub fn id(self) -> String {
        Digest::of(self.0).as_str()[..16].to_owned()
    }

    fn has_signed(self, message: &str, signature: &str) -> bool {
        let mut bytes = [0; 64];
        hex::decode_to_slice(signature, &mut bytes).is_ok()
            && VerifyingKey::from_bytes(&self.0)
                .and_then(|key| key.verify_strict(message.as_bytes(), &Signature::from_bytes(&bytes)))
                .is_ok()
    }
}

impl FromStr for PublicKey {
    type Err = MalformedPublicKey;

    fn from_str(text: &str) -> Result<Self, MalformedPublicKey> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.trim(), &mut bytes).map(|()| Self(bytes)).map_err(|_| MalformedPublicKey)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl TryFrom<String> for PublicKey {
    type Error = MalformedPublicKey;

    fn try_from(text: String) -> Result<Self, MalformedPublicKey> {
        text.parse()
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}
