//! The cloud project that an operation acts in, and the only hosts to which its credentials may go.

use std::fmt;

use mnemose_domain::cloud::{AWS, GCP, is_label};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Values, resource::Origin};

/// AWS's global services are signed for this one.
const GLOBAL_REGION: &str = "us-east-1";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cloud {
    /// The cloud.
    pub provider: Provider,
    /// The AWS account or GCP project, as it was delegated. It may use the target, as in
    /// `{{ target.vars.account }}`.
    pub project: String,
    /// AWS's signing name for the service, where that is not the one in the origin's host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Aws,
    Gcp,
}

/// Where one command acts. There is none for an origin that is not the provider's own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    pub id: String,
    pub api: Api,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Api {
    Aws { service: String, region: String },
    Gcp,
}

impl Cloud {
    pub(crate) fn resolve(&self, origin: &Origin, values: &Values) -> Result<Project, String> {
        let id = values.text(&self.project.as_str().into())?.unwrap_or_default();
        Ok(Project { id, api: self.api(origin)? })
    }

    pub(crate) fn api(&self, origin: &Origin) -> Result<Api, String> {
        let base = origin.base();
        let labels: Vec<_> = base.strip_prefix("https://").unwrap_or_default().split('.').collect();
        let api = match (self.provider, &labels[..]) {
            _ if !labels.iter().copied().all(is_label) => None,
            // These are named by whoever made the bucket.
            (_, [_, .., "storage", "googleapis", "com"] | ["api", "s3", ..]) => None,
            (Provider::Gcp, [_, .., "googleapis", "com"]) => Some(Api::Gcp),
            // Customers' own servers have names under amazonaws.com too, but of no such shape.
            (Provider::Aws, [service, "amazonaws", "com"]) => Some(self.aws(service, GLOBAL_REGION)),
            (
                Provider::Aws,
                [service, region, "amazonaws", "com"] | ["api", service, region, "amazonaws", "com"],
            ) => is_region(region).then(|| self.aws(service, region)),
            _ => None,
        };
        api.ok_or_else(|| {
            let allowed = match self.provider {
                Provider::Aws => "AWS's credentials go only to https://SERVICE.REGION.amazonaws.com",
                Provider::Gcp => "GCP's credentials go only to https://SERVICE.googleapis.com",
            };
            format!("{allowed}, and the origin {} is {base}", origin.name)
        })
    }

    fn aws(&self, service: &str, region: &str) -> Api {
        Api::Aws { service: self.service.as_deref().unwrap_or(service).into(), region: region.into() }
    }
}

impl Project {
    pub fn provider(&self) -> &'static str {
        match self.api {
            Api::Aws { .. } => AWS,
            Api::Gcp => GCP,
        }
    }
}

impl fmt::Display for Project {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the {} project {}", self.provider(), self.id)
    }
}

/// Such as `eu-west-1` or `us-gov-east-1`.
fn is_region(label: &str) -> bool {
    let is_word = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    matches!(
        &label.split('-').collect::<Vec<_>>()[..],
        [words @ .., number] if words.len() >= 2 && words.iter().all(is_word) && number.parse::<u8>().is_ok()
    )
}
