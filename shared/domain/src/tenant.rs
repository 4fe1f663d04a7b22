//! Tenants, and what they install from the marketplace.

use serde::{Deserialize, Serialize};

/// The artifact that every tenant has, and the provider that it stands for. Mnemose runs on
/// Cloudflare, so it can be neither disabled nor uninstalled.
pub const CLOUDFLARE: &str = "cloudflare";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    Active,
    /// Its members can do nothing, and its waiting commands are refused.
    Suspended,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Tier {
    Free,
    Team,
    Enterprise,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArtifactKind {
    CloudProvider,
}

/// Where an artifact stands in one tenant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InstallStatus {
    NotInstalled,
    Enabled,
    Disabled,
}
