//! The record: a tenant's receipts, chained, signed, checked and told in plain words.
//! `docs/record.md` specifies the formats.

mod acts;
mod chain;
mod checkpoint;
pub mod export;
mod phrase;
mod sentence;
mod story;
mod verify;

pub use self::{
    chain::Chain,
    checkpoint::{BadCheckpoint, Checkpoint, MalformedPublicKey, PublicKey, Restore, Signer},
    sentence::{UNREADABLE, sentence},
    story::{Chapter, story},
    verify::{Flaw, Verdict, Verifier},
};

/// Of the chain, its checkpoints and an export.
pub const FORMAT: u32 = 1;
