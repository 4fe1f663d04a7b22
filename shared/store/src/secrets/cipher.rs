//! Encrypts a secret with its tenant, name and origin as associated data. So even someone who can
//! write to the database cannot point one at another origin.

use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305, XNonce,
    aead::{Aead, Payload},
};
use mnemose_domain::{id::TenantId, key::Key};
use serde_json::json;

use super::FORMAT;
use crate::{ServiceError, Services};

const NONCE_BYTES: usize = 24;

pub(super) fn context(tenant: TenantId, name: &str, origin: &str) -> String {
    json!([FORMAT, tenant, name, origin]).to_string()
}

fn cipher(key: &Key) -> XChaCha20Poly1305 {
    XChaCha20Poly1305::new(&key.derive("mnemose secrets 1").into())
}

pub(super) fn seal(
    services: &Services,
    key: &Key,
    context: &str,
    value: &str,
) -> Result<String, ServiceError> {
    let entropy = services.runtime.entropy()?;
    let nonce = XNonce::from_fn(|index| entropy[index]);
    let sealed = cipher(key).encrypt(&nonce, Payload { msg: value.as_bytes(), aad: context.as_bytes() });
    Ok(hex::encode([&nonce[..], &sealed.map_err(|error| ServiceError::new("encryption", error))?].concat()))
}

pub(super) fn unseal(key: &Key, context: &str, sealed: &str) -> Option<String> {
    let bytes = hex::decode(sealed).ok()?;
    let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
    String::from_utf8(cipher(key).decrypt(&(*nonce).into(), Payload { msg, aad: context.as_bytes() }).ok()?)
        .ok()
}
