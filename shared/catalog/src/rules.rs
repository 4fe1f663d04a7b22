//! What the profile and the policies ask of a command.

use jiff::SignedDuration;
use mnemose_domain::{
    autonomy::{Autonomy, Bound},
    digest::Digest,
    system::Profile,
    terms::{self, Rules},
};
use serde_json::{Map, Value, json};

use crate::{
    Catalog,
    resource::{Policy, substance},
};

pub(crate) const DEFAULT_WINDOW: SignedDuration = SignedDuration::from_hours(24);

impl Catalog {
    /// How many people other than the requester must approve.
    pub fn approvers(&self, operation: &str, environment: &str, profile: Profile) -> u32 {
        let floor = u32::from(profile == Profile::Prod);
        self.policies_for(operation, environment).iter().map(|policy| policy.approvers).fold(floor, u32::max)
    }

    fn policies_for(&self, operation: &str, environment: &str) -> Vec<&Policy> {
        let applies = |policy: &&Policy| {
            policy.environment == environment
                && policy.operation.as_deref().is_none_or(|name| name == operation)
        };
        let mut policies: Vec<_> = self.policies.iter().filter(applies).collect();
        policies.sort_by_key(|policy| &policy.name);
        policies
    }

    /// Where several policies apply, the strictest demand of each kind holds.
    pub(crate) fn rules(
        &self,
        operation: &str,
        target: &terms::Target,
        input: &Map<String, Value>,
        profile: Profile,
    ) -> Rules {
        let policies = self.policies_for(operation, &target.environment);
        let window = policies.iter().filter_map(|policy| policy.approval_window).min();
        Rules {
            approvers: self.approvers(operation, &target.environment, profile),
            approval_window: window.map_or(DEFAULT_WINDOW, |window| window.0),
            autonomy: policies.iter().find_map(|policy| grant(self, policy, target, input)),
            digest: Digest::of_json(&policies.iter().map(substance).collect()),
        }
    }
}

fn grant(
    catalog: &Catalog,
    policy: &Policy,
    target: &terms::Target,
    input: &Map<String, Value>,
) -> Option<Autonomy> {
    let autonomy = policy.autonomy.as_ref()?;
    let bound = |admits: Option<bool>| match admits {
        None => Bound::AsApproved,
        Some(true) => Bound::Within,
        Some(false) => Bound::Outside,
    };
    Some(Autonomy {
        policy: policy.name.clone(),
        verified_runs: autonomy.verified_runs,
        per_hour: autonomy.per_hour,
        quiet_hours: autonomy.quiet_hours.as_ref().map(|hours| hours.parse()).transpose().ok()?,
        input: bound(autonomy.input.as_ref().map(|schema| schema.validate(input).is_ok())),
        target: bound(autonomy.targets.as_ref().map(|targets| catalog.covers(targets, target))),
    })
}

pub(crate) fn no_rules() -> Rules {
    Rules {
        approvers: 0,
        approval_window: DEFAULT_WINDOW,
        autonomy: None,
        digest: Digest::of_json(&json!([])),
    }
}
