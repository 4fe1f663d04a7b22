//! How a tenant is known to another cloud, which trusts the gateway's tokens in place of a key.

use crate::id::TenantId;

pub const AWS: &str = "aws";
pub const GCP: &str = "gcp";
/// The audience of a token for AWS.
pub const AWS_AUDIENCE: &str = "sts.amazonaws.com";

/// Whom a tenant's tokens are exchanged for, in one of its cloud projects.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Federation {
    Aws {
        /// An ARN.
        role: String,
    },
    Gcp {
        /// The resource name of a workload identity pool's provider.
        identity_provider: String,
        /// Without one, the tenant's subject is itself the principal.
        service_account: Option<String>,
    },
}

/// What a cloud's trust must pin. Neither part can be chosen by a request.
pub fn subject(environment: &str, tenant: TenantId) -> String {
    format!("mnemose:{environment}:tenant:{tenant}")
}

impl Federation {
    /// `None` if neither part is given: such a delegation is only a record.
    pub fn parse(
        provider: &str,
        project_id: &str,
        act_as: Option<&str>,
        identity_provider: Option<&str>,
    ) -> Result<Option<Self>, String> {
        let federation = match (provider, act_as, identity_provider) {
            (_, None, None) => return Ok(None),
            (AWS, Some(role), None) => match account_of(role) {
                Some(account) if account == project_id => Self::Aws { role: role.into() },
                Some(account) => {
                    return Err(format!("the role is in the account {account}, not in this one"));
                }
                None => return Err("a role is written like arn:aws:iam::123456789012:role/NAME".into()),
            },
            (AWS, _, Some(_)) => {
                return Err("AWS finds its identity provider itself; give only the role".into());
            }
            (GCP, Some(account), _) if !is_service_account(account) => {
                return Err("a service account is written like NAME@PROJECT.iam.gserviceaccount.com".into());
            }
            (GCP, account, Some(name)) if is_pool_provider(name) => {
                Self::Gcp { identity_provider: name.into(), service_account: account.map(Into::into) }
            }
            (GCP, ..) => {
                return Err("GCP needs an identity provider, written like \
                    projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER"
                    .into());
            }
            _ => return Err(format!("Mnemose can act only in projects of {AWS} and {GCP}")),
        };
        Ok(Some(federation))
    }

    /// The one party that may accept a token. No other cloud or pool can replay it.
    pub fn audience(&self) -> String {
        match self {
            Self::Aws { .. } => AWS_AUDIENCE.into(),
            Self::Gcp { identity_provider, .. } => format!("https://iam.googleapis.com/{identity_provider}"),
        }
    }
}

pub fn is_aws_account(text: &str) -> bool {
    text.len() == 12 && is_number(text)
}

fn account_of(role: &str) -> Option<&str> {
    let ["arn", "aws" | "aws-us-gov", "iam", "", account, resource] = role.split(':').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "/+=,.@_-".contains(letter);
    let name = resource.strip_prefix("role/")?;
    (is_aws_account(account) && (1..=576).contains(&name.len()) && name.chars().all(is_in_name))
        .then_some(account)
}

/// It goes into a URL's path.
fn is_service_account(text: &str) -> bool {
    let parts = text.strip_suffix(".gserviceaccount.com").and_then(|rest| rest.split_once('@'));
    parts.is_some_and(|(name, domain)| text.len() <= 254 && is_label(name) && domain.split('.').all(is_label))
}

fn is_pool_provider(name: &str) -> bool {
    matches!(
        name.split('/').collect::<Vec<_>>()[..],
        ["projects", number, "locations", "global", "workloadIdentityPools", pool, "providers", provider]
            if is_number(number) && is_label(pool) && is_label(provider)
    )
}

fn is_number(text: &str) -> bool {
    is_label(text) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// One part of a hostname, in lower case.
pub fn is_label(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=63).contains(&text.len()) && text.bytes().all(is_allowed)
}
