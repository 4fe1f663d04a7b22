//! An executor's process, with the real ansible-core on local hosts and a stand-in for the gateway.

#![expect(clippy::unwrap_used, clippy::panic, reason = "these are tests")]

mod bench;
mod crashes;
mod gateway;
mod github;
mod publish;
mod reports;
mod secrets;
mod trust;
