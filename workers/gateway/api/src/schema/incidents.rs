//! Alerts, and what the operator has done about each.

use async_graphql::{Context, Enum, ID, Object, Result, SimpleObject};
use mnemose_domain::incident;
use mnemose_store::incidents;

use super::{
    connection::{connection, paging},
    date_time::DateTime,
    parse_id,
    source::Alert,
};
use crate::call::act;

#[derive(Default)]
pub(crate) struct IncidentQuery;

#[Object]
impl IncidentQuery {
    /// The tenant's incidents, newest first.
    async fn incidents(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Only the open ones, or only the closed ones; all if left out.")] open: Option<bool>,
        #[graphql(default = 50, desc = "How many to give, up to 100.")] first: i32,
        #[graphql(desc = "The `endCursor` of the page before.")] after: Option<String>,
    ) -> Result<IncidentConnection> {
        let paging = paging(first, after)?;
        act(context, async |services, by| incidents::list(&*services.db, by.tenant, open, &paging).await)
            .await
    }

    /// One incident.
    async fn incident(&self, context: &Context<'_>, #[graphql(desc = "Its id.")] id: ID) -> Result<Incident> {
        let id = parse_id(&id, "incident")?;
        act(context, async |services, by| incidents::find(&*services.db, by.tenant, id).await).await
    }
}

#[derive(Default)]
pub(crate) struct IncidentMutation;

#[Object]
impl IncidentMutation {
    /// Says that an incident's alert has cleared, for a sender that will never say so. It closes shortly after.
    async fn clear_incident(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Its id.")] id: ID,
        #[graphql(desc = "How that is known, for the record. Up to 2,000 characters.")] reason: Option<
            String,
        >,
    ) -> Result<Incident> {
        let id = parse_id(&id, "incident")?;
        act(context, async |services, by| incidents::clear(services, by, id, reason.as_deref()).await).await
    }
}

/// One spell of one alert.
#[derive(SimpleObject)]
struct Incident {
    /// The incident's UUID.
    id: ID,
    /// What fired.
    alert: Alert,
    /// How far the operator has come.
    state: IncidentState,
    /// Whether the alert has yet to clear.
    firing: bool,
    /// How often the alert was sent again.
    repeats: u32,
    /// When it first came.
    opened_at: DateTime,
    /// When it last came.
    last_seen_at: DateTime,
    /// When it cleared.
    cleared_at: Option<DateTime>,
    /// When the incident closed.
    closed_at: Option<DateTime>,
    /// When the wait of its state ends.
    until: Option<DateTime>,
    /// The rule that matched the alert.
    rule: Option<String>,
    /// The model that wrote the diagnosis, if one did.
    model: Option<String>,
    /// What the alert is taken to mean.
    diagnosis: Option<String>,
    /// Why it needs, or needed, a person.
    cause: Option<String>,
    /// The reads that were requested for it. There are at most 5.
    evidence_ids: Vec<ID>,
    /// Why others of its rule's reads could not be requested. There are at most 5.
    evidence_gaps: Vec<String>,
    /// The command that was proposed.
    remedy_id: Option<ID>,
}

connection!(IncidentConnection of Incident);

impl From<incident::Incident> for Incident {
    fn from(incident: incident::Incident) -> Self {
        let course = incident.course;
        Self {
            id: incident.id.into(),
            alert: incident.alert.into(),
            state: course.state.into(),
            firing: incident.cleared_at.is_none(),
            repeats: incident.repeats,
            opened_at: DateTime(incident.opened_at),
            last_seen_at: DateTime(incident.last_seen_at),
            cleared_at: incident.cleared_at.map(DateTime),
            closed_at: incident.closed_at.map(DateTime),
            until: course.until.filter(|_| course.state != incident::State::Proposed).map(DateTime),
            rule: course.rule,
            model: course.model,
            diagnosis: course.diagnosis,
            cause: course.cause,
            evidence_ids: course.evidence.into_iter().map(Into::into).collect(),
            evidence_gaps: course.gaps,
            remedy_id: course.remedy.map(Into::into),
        }
    }
}

/// Where an incident stands.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "mnemose_domain::incident::State")]
enum IncidentState {
    /// The operator has yet to look at it.
    New,
    /// The same alert was answered lately.
    CoolingDown,
    /// Its reads are under way.
    Gathering,
    /// The model is being asked.
    Diagnosing,
    /// Its remedy is at the gate, or running.
    Proposed,
    /// Its remedy verified, and the alert has yet to clear.
    Watching,
    /// The operator can do no more.
    NeedsPerson,
    /// The alert has cleared.
    Closed,
}
