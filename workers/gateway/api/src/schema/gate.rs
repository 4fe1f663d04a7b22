//! What an approver is shown, and who has agreed.

use async_graphql::{Context, ID, Object, Result, SimpleObject};
use mnemose_domain::{
    autonomy,
    command::Command,
    gate,
    lifecycle::{self, State},
    principal,
};
use serde_json::Value;

use super::{date_time::DateTime, execution::Forecast, members::Role};
use crate::call::resolve;

pub(super) struct Gate<'a>(pub &'a Command);

/// A command's passage through the gate.
#[Object]
impl Gate<'_> {
    /// What a run would do; null for a read, and until the runner has looked.
    async fn preview(&self) -> Option<Preview> {
        let gate::Preview { before, after, request, forecast } = self.0.gate.preview.clone()?;
        let forecast = forecast.map(|forecast| Forecast(self.0.tenant, forecast));
        Some(Preview { before: before.map(Into::into), after: after.into(), request, forecast })
    }

    /// What `approveCommand` needs: a digest of the operation, input, target, policy and preview.
    async fn digest(&self) -> Option<String> {
        self.0.approval_digest().map(|digest| digest.to_string())
    }

    /// Why it needs, or needed, a person.
    async fn held_because(&self) -> Option<&str> {
        self.0.gate.held_because.as_deref()
    }

    /// Whether only people other than the requester can approve it.
    async fn needs_second_person(&self) -> bool {
        self.0.terms.rules.approvers > 0
    }

    /// How many more approvals it is waiting for.
    async fn approvals_needed(&self) -> u32 {
        match self.0.progress.state {
            State::AwaitingApproval => self.0.gate.approvals_needed(&self.0.terms),
            _ => 0,
        }
    }

    /// The approvals so far, oldest first. There are at most 10.
    async fn approvals(&self) -> Vec<Approval> {
        self.0.gate.approvals.iter().cloned().map(Into::into).collect()
    }

    /// Why the caller could not approve it, even with their own token; null if they could.
    async fn objection(&self, context: &Context<'_>) -> Result<Option<String>> {
        resolve(context, async |call| {
            let verdict =
                self.0.check_approver(&call.principal()?.with_full_scope(), call.services.runtime.now());
            Ok(verdict.err().map(|objection| objection.to_string()))
        })
        .await
    }

    /// What let it run unattended, if anything did.
    async fn licence(&self) -> Option<Licence> {
        self.0.gate.licence.clone().map(Into::into)
    }

    /// When it can no longer be approved, or once approved, started.
    async fn expires_at(&self) -> Option<DateTime> {
        self.0.gate.expires_at.map(DateTime)
    }
}

/// What a run would do.
#[derive(SimpleObject)]
struct Preview {
    /// How things stand, by name. Null if the operation has no real preview, and only its request
    /// can be shown.
    before: Option<Value>,
    /// What the verify step will expect, for those of the same names that it checks.
    after: Value,
    /// The run's exact HTTP request, with secrets by name; null for any other kind of operation.
    request: Option<Value>,
    /// What a playbook showed in check mode; null for any other operation.
    forecast: Option<Forecast>,
}

/// A member, as they were when they acted.
#[derive(SimpleObject)]
pub(super) struct Actor {
    /// The member's id.
    id: ID,
    /// Their name.
    name: String,
    /// Their role.
    role: Role,
    /// The Access identity that they count as where people are counted; null for root and its tokens.
    person: Option<String>,
}

impl From<principal::Actor> for Actor {
    fn from(principal::Actor { id, name, role, person, .. }: principal::Actor) -> Self {
        Self { id: id.into(), name, role: role.into(), person: person.map(|email| email.to_string()) }
    }
}

/// One person's agreement.
#[derive(SimpleObject)]
struct Approval {
    /// Whoever authenticated.
    by: Actor,
    /// When.
    at: DateTime,
}

impl From<gate::Approval> for Approval {
    fn from(approval: gate::Approval) -> Self {
        Self { by: approval.by.into(), at: DateTime(approval.at) }
    }
}

/// Why a command could run with no person.
#[derive(SimpleObject)]
struct Licence {
    /// The policy's name.
    policy: String,
    /// The approved and verified commands that earned it. There are at most 100.
    history: Vec<ID>,
    /// An approved and verified command that matches this one wherever the policy sets no bound.
    precedent: ID,
}

impl From<autonomy::Licence> for Licence {
    fn from(autonomy::Licence { policy, history, precedent }: autonomy::Licence) -> Self {
        Self { policy, history: history.into_iter().map(Into::into).collect(), precedent: precedent.into() }
    }
}

/// A person's word that they have looked into an interrupted command.
#[derive(SimpleObject)]
pub(super) struct Resolution {
    /// Who.
    by: Actor,
    /// When.
    at: DateTime,
    /// What they found.
    reason: Option<String>,
}

impl From<lifecycle::Resolution> for Resolution {
    fn from(lifecycle::Resolution { by, at, reason }: lifecycle::Resolution) -> Self {
        Self { by: by.into(), at: DateTime(at), reason }
    }
}
