//! What a deployment's server says that it runs. It is observation, and never becomes intent.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::{Signature, VerifyingKey};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// Followed by the tenant's id, the deployment and the server.
pub const INBOX_PATH: &str = "/webhooks/deployments/";
pub const FORMAT: u32 = 1;
pub const MAX_BODY_BYTES: usize = 64 * 1024;
/// Three missed reports.
pub const STALE_AFTER: SignedDuration = SignedDuration::from_mins(16);
const MAX_SIGHTING_BYTES: usize = 8 * 1024;
const MAX_LINES: usize = 200;
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    pub format: u32,
    pub release: Option<String>,
    /// Each one's state, as systemd names it.
    #[serde(default)]
    pub components: BTreeMap<String, String>,
    /// Each one's version, where that is known.
    #[serde(default)]
    pub modules: BTreeMap<String, Option<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogLine {
    pub at: Timestamp,
    pub component: String,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub sighting: Sighting,
    #[serde(default)]
    pub logs: Vec<LogLine>,
}

/// A request in the form of the Standard Webhooks specification, with its Ed25519 scheme.
pub struct Signed<'a> {
    pub id: &'a str,
    pub timestamp: &'a str,
    pub signatures: &'a str,
    pub body: &'a [u8],
}

/// A module of which the instances do not all run one known version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Disagreement<Instance> {
    pub module: String,
    pub versions: BTreeMap<Option<String>, Vec<Instance>>,
}

/// `key` is 32 bytes in base64.
pub fn parse_key(key: &str) -> Option<VerifyingKey> {
    VerifyingKey::from_bytes(&STANDARD.decode(key).ok()?.try_into().ok()?).ok()
}

impl Signed<'_> {
    pub fn is_by(&self, key: &str) -> bool {
        let content = [self.id.as_bytes(), self.timestamp.as_bytes(), self.body].join(&b'.');
        // One is enough, and each costs a verification.
        let signature = self.signatures.split(' ').find_map(|signature| signature.strip_prefix("v1a,"));
        let signature = signature.and_then(|text| Signature::from_slice(&STANDARD.decode(text).ok()?).ok());
        parse_key(key)
            .zip(signature)
            .is_some_and(|(key, signature)| key.verify_strict(&content, &signature).is_ok())
    }

    /// Gives the time of signing too.
    pub fn open(&self, now: Timestamp) -> Result<(Timestamp, Report), String> {
        let signed_at = self.timestamp.parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
        let signed_at = signed_at.filter(|time| time.duration_since(now).abs() <= CLOCK_TOLERANCE).ok_or(
            format!("its timestamp is not within {CLOCK_TOLERANCE:#} of now; check the server's clock"),
        )?;
        let report: Report =
            serde_json::from_slice(self.body).map_err(|cause| format!("it is no report: {cause}"))?;
        if report.sighting.format != FORMAT {
            Err(format!("this install knows only reports of format {FORMAT}"))
        } else if serde_json::json!(report.sighting).to_string().len() > MAX_SIGHTING_BYTES {
            Err(format!("its components and modules are larger than the limit of {MAX_SIGHTING_BYTES} bytes"))
        } else if report.logs.len() > MAX_LINES {
            Err(format!("it has more log lines than the limit of {MAX_LINES}"))
        } else {
            Ok((signed_at, report))
        }
    }
}

/// Two instances that cannot say what they run are no evidence that they agree.
pub fn disagreements<'a, Instance: Clone>(
    sightings: impl IntoIterator<Item = (Instance, &'a Sighting)>,
) -> Vec<Disagreement<Instance>> {
    let mut modules = BTreeMap::<&str, BTreeMap<_, Vec<_>>>::new();
    for (instance, sighting) in sightings {
        for (module, version) in &sighting.modules {
            let known = version
                .clone()
                .filter(|text| !["", "unknown"].contains(&text.trim().to_lowercase().as_str()));
            modules.entry(module).or_default().entry(known).or_default().push(instance.clone());
        }
    }
    modules
        .into_iter()
        .filter(|(_, versions)| versions.len() > 1 || versions.contains_key(&None))
        .map(|(module, versions)| Disagreement { module: module.into(), versions })
        .collect()
}
