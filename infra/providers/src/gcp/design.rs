//! What each part should be, and how what is there compares. No I/O.

use serde_json::{Value, json};

use super::{
    grant::{Grant, Sole},
    names::{Names, PROVIDER_ID},
    settings,
};
use crate::{Action, Change, Context, Failure, Fields, Goal, Result, fields};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Pool,
    Provider,
    Account,
    /// Who may act as the account.
    Trust,
    Bucket,
    /// What the account may do in the bucket.
    BucketRole,
}

pub struct Live {
    /// As Google gives it: the resource or, for a binding, its policy.
    pub resource: Value,
    /// A pool's other enabled providers. Each could claim our subject.
    pub rivals: Vec<String>,
}

pub struct Design<'a> {
    pub context: &'a Context<'a>,
    pub names: Names,
}

impl Part {
    /// In the order of making.
    pub const ALL: [Self; 6] =
        [Self::Pool, Self::Provider, Self::Account, Self::Trust, Self::Bucket, Self::BucketRole];
    /// The trust goes first, as a bucket with objects stops the run. Bindings go with what they are on.
    pub const REMOVED: [Self; 4] = [Self::Provider, Self::Pool, Self::Account, Self::Bucket];

    pub fn kind(self) -> &'static str {
        match self {
            Self::Pool => "GCP identity pool",
            Self::Provider => "GCP identity provider",
            Self::Account => "GCP service account",
            Self::Trust => "GCP service account binding",
            Self::Bucket => "GCP bucket",
            Self::BucketRole => "GCP bucket binding",
        }
    }

    /// What it cannot exist without.
    pub fn needs(self) -> &'static [Self] {
        match self {
            Self::Provider => &[Self::Pool],
            Self::Trust => &[Self::Account],
            Self::BucketRole => &[Self::Account, Self::Bucket],
            Self::Pool | Self::Account | Self::Bucket => &[],
        }
    }
}

impl Live {
    /// Google keeps a deleted pool or provider, and its name, for 30 days.
    pub fn is_deleted(&self) -> bool {
        self.resource["state"] == "DELETED"
    }
}

impl Design<'_> {
    pub fn name(&self, part: Part) -> String {
        match part {
            Part::Pool => self.names.id.clone(),
            Part::Provider => format!("{}/{PROVIDER_ID}", self.names.id),
            Part::Account | Part::Trust => self.names.email(),
            Part::Bucket | Part::BucketRole => self.names.bucket.clone(),
        }
    }

    pub fn grant(&self, part: Part) -> Option<Grant> {
        let (role, member, sole) = match part {
            Part::Trust => (
                "roles/iam.workloadIdentityUser",
                self.names.principal(&self.context.subject()),
                Sole::Member,
            ),
            Part::BucketRole => {
                ("roles/storage.objectUser", format!("serviceAccount:{}", self.names.email()), Sole::Role)
            }
            _ => return None,
        };
        Some(Grant { role, member, sole })
    }

    /// All that we set on a resource, as Google takes it.
    pub fn body(&self, part: Part) -> Value {
        let description = self.context.mark();
        match part {
            Part::Pool => json!({ "description": description, "disabled": false }),
            Part::Provider => json!({
                "description": description,
                "disabled": false,
                "attributeMapping": { "google.subject": "assertion.sub" },
                "attributeCondition": format!("assertion.sub == '{}'", self.context.subject()),
                // With no audience listed, Google accepts only the provider's own name.
                "oidc": { "issuerUri": self.context.baseline.issuer },
            }),
            Part::Account => json!({ "description": description }),
            Part::Bucket => json!({
                // The mark, in two parts: a label holds no colon, and only 63 characters.
                "labels": {
                    "mnemose-account": self.context.baseline.account_id,
                    "mnemose-environment": self.context.environment,
                },
                "iamConfiguration": {
                    "uniformBucketLevelAccess": { "enabled": true },
                    "publicAccessPrevention": "enforced",
                },
            }),
            Part::Trust | Part::BucketRole => Value::Null,
        }
    }

    pub fn is_ours(&self, part: Part, live: &Live) -> bool {
        let marks: &[&str] = match part {
            Part::Pool | Part::Provider | Part::Account => &["/description"],
            Part::Bucket => &["/labels/mnemose-account", "/labels/mnemose-environment"],
            Part::Trust | Part::BucketRole => &[],
        };
        let ours = self.body(part);
        marks.iter().all(|mark| live.resource.pointer(mark) == ours.pointer(mark))
    }

    /// What takes a part from `live` toward `goal`, if anything.
    pub fn change(&self, part: Part, live: Option<&Live>, goal: Goal) -> Result<Option<Change>> {
        let (kind, name) = (part.kind(), self.name(part));
        let is_ours = live.is_none_or(|live| self.is_ours(part, live));
        let standing = live.filter(|live| !live.is_deleted());
        if goal == Goal::Absent {
            return Ok((is_ours && standing.is_some()).then(|| Change::bare(Action::Delete, kind, &name)));
        }
        if let Some(grant) = self.grant(part) {
            let found = live.and_then(|live| grant.found_in(&live.resource));
            let [from, to] =
                [found, Some(grant.wanted())].map(|text| text.map(|text| fields([("grants", &text)])));
            return Ok(Change::between(kind, &name, from, to));
        }
        if !is_ours && !self.context.adopt {
            return Err(Failure::new(
                format!("the {kind} {name} exists, but does not bear this environment's mark"),
                "run again with `--adopt` to take it over, or use another project or environment name",
            ));
        }

        let mut from = standing.map(|live| compared(part, &live.resource, &live.rivals));
        let mut to = compared(part, &self.body(part), &[]);
        if part == Part::Bucket {
            let location = self.bucket_location(live)?;
            for side in from.iter_mut().chain([&mut to]) {
                side.insert("location".into(), location.clone());
            }
        }
        if is_ours {
            return Ok(Change::between(kind, &name, from, Some(to)));
        }
        Ok(Some(Change { action: Action::Adopt, kind, name, from: from.unwrap_or_default(), to }))
    }

    fn bucket_location(&self, live: Option<&Live>) -> Result<String> {
        let wanted = settings::location(self.context.config)?;
        match live.and_then(|live| live.resource["location"].as_str()) {
            Some(found) if !found.eq_ignore_ascii_case(&wanted) => Err(Failure::new(
                format!(
                    "the GCP bucket {} is in {found}, and the installer cannot move it to {wanted}",
                    self.names.bucket
                ),
                format!("set gcpLocation={found}, or delete the bucket and run again"),
            )),
            _ => Ok(wanted),
        }
    }
}

fn compared(part: Part, resource: &Value, rivals: &[String]) -> Fields {
    let at = |pointer: &str| match resource.pointer(pointer) {
        None | Some(Value::Null) => String::new(),
        Some(Value::Array(items)) if items.is_empty() => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    };
    let mut shown = match part {
        Part::Pool => fields([("other enabled providers", &rivals.join(", "))]),
        Part::Provider => fields([
            ("issuer", &at("/oidc/issuerUri")),
            ("audiences", &at("/oidc/allowedAudiences")),
            ("uploaded keys", &at("/oidc/jwksJson")),
            ("discovery", &at("/oidc/discoveryUri")),
            ("mapping", &at("/attributeMapping")),
            ("condition", &at("/attributeCondition")),
        ]),
        Part::Bucket => fields([
            ("uniform access", &at("/iamConfiguration/uniformBucketLevelAccess/enabled")),
            ("public access prevention", &at("/iamConfiguration/publicAccessPrevention")),
        ]),
        Part::Account | Part::Trust | Part::BucketRole => Fields::new(),
    };
    shown.retain(|_, value| !value.is_empty());
    if resource["disabled"] == true {
        shown.insert("disabled".into(), "true".into());
    }
    shown
}
