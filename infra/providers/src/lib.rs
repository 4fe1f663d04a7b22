//! Extensions: what the installer sets up in other clouds, so that no long-lived key of theirs is kept.

mod change;
mod config;
mod context;
mod provider;
mod tailscale;
mod wire;

pub use crate::{
    change::{Action, Change, Fields, fields},
    config::{Config, Setting},
    context::{Baseline, Context, Notes},
    provider::{Failure, Goal, Outputs, Provider, Registration, Result, converge},
    tailscale::Tailscale,
    wire::{Internet, Request, Response, Wire},
};

/// Every provider, each to find its credentials as its cloud's own tools do.
pub fn all() -> Vec<Box<dyn Provider>> {
    vec![
        Box::new(Tailscale::new(|name| std::env::var(name).ok())),
    ]
}
