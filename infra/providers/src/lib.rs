//! Extensions: what the installer sets up in other clouds, so that no long-lived key of theirs is kept.

mod aws;
mod change;
mod config;
mod context;
mod gcp;
mod provider;
mod tailscale;
mod wire;

pub use crate::{
    aws::Aws,
    change::{Action, Change, Fields, fields},
    config::{Config, Setting},
    context::{Baseline, Context, Notes},
    gcp::Gcp,
    provider::{Failure, Goal, Outputs, Provider, Registration, Result, converge},
    tailscale::Tailscale,
    wire::{Internet, Request, Response, Wire},
};

/// Every provider, each to find its credentials as its cloud's own tools do.
pub fn all() -> Vec<Box<dyn Provider>> {
    vec![
        Box::new(Gcp::default()),
        Box::new(Aws::default()),
        Box::new(Tailscale::new(|name| std::env::var(name).ok())),
    ]
}
