//! What every installation has in common.

use uuid::uuid;

use crate::id::{PrincipalId, TenantId};

pub const TENANT_ID: &str = "ca67917c-32f5-449a-9445-aaf54a0faade";
pub const TENANT: TenantId = TenantId::new(uuid!(TENANT_ID));
pub const TENANT_SLUG: &str = "system";
pub const TENANT_NAME: &str = "Mnemose System";

/// The first admin of the system tenant.
pub const ROOT: PrincipalId = PrincipalId::new(uuid!("00000000-0000-4000-8000-000000000001"));
/// The principal that the installer verifies as.
pub const PROBE: PrincipalId = PrincipalId::new(uuid!("00000000-0000-4000-8000-000000000002"));
/// In every tenant, the principal as which Mnemose answers alerts and keeps schedules.
pub const OPERATOR: PrincipalId = PrincipalId::new(uuid!("00000000-0000-4000-8000-000000000003"));

/// The built-in operation that crosses both queues and the reports bucket, and changes nothing.
pub const PING: &str = "system.ping";

/// The system tenant's flag that lets people whom Access verifies register a tenant of their own.
pub const SELF_REGISTRATION: &str = "self-registration";
/// The feature flags of a new installation, and whether each is on.
pub const FEATURE_FLAGS: [(&str, bool); 1] = [(SELF_REGISTRATION, false)];

/// Key in the `config` namespace: when the installation was first seeded, in RFC 3339.
pub const INITIALIZED_AT_KEY: &str = "system:initialized_at";
/// Key in the `config` namespace: the installed release.
pub const VERSION_KEY: &str = "system:version";
/// Key in the `config` namespace: the audiences of Cloudflare Access, as a JSON array of strings.
pub const TRUSTED_AUDIENCES_KEY: &str = "auth:trusted_audiences";
/// Key in the `config` namespace: the issuer of Access's JWTs, such as `https://team.cloudflareaccess.com`.
pub const TRUSTED_ISSUER_KEY: &str = "auth:trusted_issuer";
/// Key in the `config` namespace: the origins that may call the API from a browser, as a JSON array.
pub const CORS_ORIGINS_KEY: &str = "http:cors_origins";

/// The Workers' variable that names the code and configuration that are running.
pub const BUILD_VARIABLE: &str = "MNEMOSE_BUILD";
/// The Workers' variable that holds the profile, `solo` or `prod`.
pub const PROFILE_VARIABLE: &str = "MNEMOSE_PROFILE";
/// The gateway's variable that holds the console's origin, to which notifications link.
pub const CONSOLE_URL_VARIABLE: &str = "MNEMOSE_CONSOLE_URL";
/// The gateway's and the runner's variable that holds the API's origin, which issues their OIDC tokens.
pub const ISSUER_VARIABLE: &str = "MNEMOSE_ISSUER";
/// The gateway's and the runner's variable that holds the installation's name, such as `production`.
pub const ENVIRONMENT_VARIABLE: &str = "MNEMOSE_ENV";
/// The gateway's variable that says whether executors are `allowed` or `refused`.
pub const EXECUTORS_VARIABLE: &str = "MNEMOSE_EXECUTORS";

/// How much an installation asks of the people who run it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Solo,
    /// Nobody approves, or loosens the rules, alone.
    Prod,
}

impl Profile {
    /// A name that this release does not know gets the stricter rules.
    pub fn named(name: &str) -> Self {
        if name == "solo" { Self::Solo } else { Self::Prod }
    }
}
