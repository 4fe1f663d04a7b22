//! The install key: the one secret from which the Workers' keys derive.

use std::{array, fmt, str::FromStr};

use hkdf::Hkdf;
use sha2::{Digest as _, Sha256};

/// The Workers' secret that holds the install key.
pub const KEY_SECRET: &str = "MNEMOSE_KEY";
/// The gateway's secret with which it masks the install key. Only `mnemose install --adopt` sets it.
pub const PAD_SECRET: &str = "MNEMOSE_KEY_PAD";

/// 256 secret bits, written as 64 hex digits.
#[derive(Clone)]
pub struct Key([u8; 32]);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a key is 64 hex digits")]
pub struct MalformedKey;

impl Key {
    pub fn from_entropy(entropy: [u8; 32]) -> Self {
        Self(entropy)
    }

    pub fn expose(&self) -> String {
        hex::encode(self.0)
    }

    /// Names the key without revealing it.
    pub fn id(&self) -> String {
        hex::encode(&Sha256::digest(self.0)[..8])
    }

    /// A key for one purpose, which says nothing of this one or of any other purpose's.
    #[expect(clippy::expect_used, reason = "HKDF refuses only an output of more than 8,160 bytes")]
    pub fn derive(&self, purpose: &str) -> [u8; 32] {
        let mut key = [0; 32];
        Hkdf::<Sha256>::new(None, &self.0).expand(purpose.as_bytes(), &mut key).expect("32 bytes are few");
        key
    }

    /// Hides this key from everyone who does not know `pad`.
    ///
    /// Cloudflare never gives a secret back. So an installer that has lost its state sets a pad on
    /// the gateway and asks for the key under it. Only someone who could deploy code to read the
    /// key anyway can set a pad.
    pub fn wrap(&self, pad: &Self) -> Self {
        self.masked(pad, &self.id())
    }

    /// The key named `id`, if that is what this wraps under `pad`.
    pub fn unwrap_with(&self, pad: &Self, id: &str) -> Option<Self> {
        Some(self.masked(pad, id)).filter(|key| key.id() == id)
    }

    /// The mask depends on the key's id, so a pad that outlives one key says nothing of the next.
    fn masked(&self, pad: &Self, id: &str) -> Self {
        let mask = Sha256::new_with_prefix(pad.0).chain_update(id).finalize();
        Self(array::from_fn(|index| self.0[index] ^ mask[index]))
    }
}

impl FromStr for Key {
    type Err = MalformedKey;

    fn from_str(text: &str) -> Result<Self, MalformedKey> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).map(|()| Self(bytes)).map_err(|_| MalformedKey)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Key({})", self.id())
    }
}
