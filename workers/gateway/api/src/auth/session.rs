//! Whom a session cookie stands for. Its pointer is remembered, so that the check, which the database
//! alone decides, need not wait for KV and can join the request's first reads.

use std::cell::RefCell;

use async_graphql::Result;
use mnemose_domain::{digest::Digest, key::Key, principal::Principal};
use mnemose_store::{
    Services,
    sessions::{self, Pointer},
};

use crate::recent::Recent;

thread_local! {
    static POINTERS: RefCell<Recent<String, Pointer, 1_024>> = RefCell::default();
}

pub(super) async fn holder(services: &Services, secret: &Key) -> Result<Option<Principal>> {
    let digest = Digest::of(secret.expose()).to_string();
    let pointer = match POINTERS.with_borrow_mut(|pointers| pointers.get(&digest).copied()) {
        Some(pointer) => pointer,
        None => {
            let Some(pointer) = sessions::follow(services, secret).await? else { return Ok(None) };
            POINTERS.with_borrow_mut(|pointers| pointers.insert(digest, pointer));
            pointer
        }
    };
    Ok(sessions::authenticate(services, pointer).await?)
}
