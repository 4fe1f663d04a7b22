//! An incident: one spell of one alert, and what the operator does about it. It makes at most one
//! proposal, and closes only once the alert has cleared.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    alert::Alert,
    id::{CommandId, IncidentId, TenantId},
    lifecycle::{self, Progress},
};

/// How long a decision waits for its evidence, and a remedy for an executor or its target.
pub const PATIENCE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    #[serde(skip)]
    pub tenant: TenantId,
    pub id: IncidentId,
    /// Counts whatever a decision about it could rest on.
    #[serde(skip)]
    pub version: u32,
    pub alert: Alert,
    /// How often the alert was sent again.
    pub repeats: u32,
    pub opened_at: Timestamp,
    pub last_seen_at: Timestamp,
    /// `None` while the alert is firing.
    pub cleared_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    #[serde(flatten)]
    pub course: Course,
}

/// What has been decided, as against what was seen.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Course {
    pub state: State,
    /// When the wait of this state ends.
    pub until: Option<Timestamp>,
    /// When the operator took it up, from which the next one cools down.
    pub answered_at: Option<Timestamp>,
    pub rule: Option<String>,
    pub evidence: Vec<CommandId>,
    /// Why some evidence could not even be requested.
    pub gaps: Vec<String>,
    /// How often the model has been asked.
    pub steps: u32,
    /// What was wrong with its last answer.
    pub fault: Option<String>,
    pub diagnosis: Option<String>,
    /// Set if the diagnosis is a model's.
    pub model: Option<String>,
    pub remedy: Option<CommandId>,
    /// Why it needs, or needed, a person.
    pub cause: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    #[default]
    New,
    CoolingDown,
    Gathering,
    Diagnosing,
    Proposed,
    /// The remedy verified, and the alert has yet to clear.
    Watching,
    NeedsPerson,
    Closed,
}

/// How things stand around an incident.
#[derive(Debug, Clone, Copy)]
pub struct Facts<'a> {
    /// When the same alert may be answered again, if it has been before.
    pub cool_at: Option<Timestamp>,
    pub is_evidence_in: bool,
    pub remedy: Option<&'a Progress>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Move {
    /// With no time, for the alert or a command to change.
    Wait(Option<Timestamp>),
    CoolDown(Timestamp),
    Gather,
    Decide,
    Watch,
    Escalate(String),
    /// And cancels a remedy that has not started.
    Close,
}

impl Incident {
    pub fn next(&self, Facts { cool_at, is_evidence_in, remedy }: Facts, now: Timestamp) -> Move {
        use {State::*, lifecycle::State as Remedy};

        let Course { state, until, .. } = self.course;
        let (is_firing, is_due) = (self.cleared_at.is_none(), until.is_none_or(|until| until <= now));
        // A remedy that is between two attempts may have acted, so it is left to finish.
        let is_under_way = remedy.is_some_and(|remedy| remedy.attempts > 0 && !remedy.state.is_final());
        let is_stuck = remedy.is_some_and(|remedy| remedy.current_lease().is_none());
        match (state, remedy.map(|remedy| remedy.state), cool_at.filter(|time| *time > now)) {
            (Closed, ..) => Move::Wait(None),
            _ if is_under_way => Move::Wait(None),
            _ if !is_firing => Move::Close,

            (New, _, Some(time)) => Move::CoolDown(time),
            (CoolingDown, _, Some(time)) => Move::Wait(Some(time)),
            (New | CoolingDown, _, None) => Move::Gather,
            (Gathering, ..) if is_evidence_in => Move::Decide,
            (Gathering | Diagnosing, ..) if is_due => Move::Decide,
            (Proposed, Some(Remedy::Verified), _) => Move::Watch,
            (Proposed, Some(end), _) if end.is_final() => {
                let cause = remedy.and_then(|remedy| remedy.failure.as_deref());
                Move::Escalate(format!("its remedy ended {end}: {}", cause.unwrap_or_default()))
            }
            (Proposed, Some(Remedy::Requested | Remedy::Approved), _) if is_due && is_stuck => {
                Move::Escalate(
                    "its remedy cannot start: no executor has taken it, or its target is locked".into(),
                )
            }
            (Watching, ..) if is_due => {
                Move::Escalate("its remedy verified, yet the alert has not cleared".into())
            }
            (Gathering | Diagnosing | Proposed | Watching | NeedsPerson, ..) => {
                Move::Wait(until.filter(|_| !is_due))
            }
        }
    }
}
