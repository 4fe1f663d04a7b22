//! One decision about an incident, on its way to being committed.

use jiff::Timestamp;
use mnemose_catalog::Catalog;
use mnemose_domain::{
    act::Act,
    id::CommandId,
    incident::{Incident, PATIENCE, State},
    lifecycle,
    request::Request,
    source::{Grounding, Source},
    text,
};

use super::{stored, wake};
use crate::{
    Refusal, Services, StoreError,
    commands::{Record, own::Requests},
    events::{Announcement, EventKind},
    outbox::STALLED_AFTER,
    transaction::Transaction,
};

pub(super) const MAX_CAUSE_CHARS: usize = 1000;

pub(super) struct Decision<'a> {
    pub incident: Incident,
    pub now: Timestamp,
    pub transaction: Transaction<'a>,
    requests: Requests<'a>,
    announcement: Option<Announcement>,
}

impl<'a> Decision<'a> {
    pub fn about(
        services: &'a Services,
        catalog: &'a Catalog,
        incident: Incident,
    ) -> Result<Self, StoreError> {
        let mut transaction = Transaction::new(services);
        transaction
            .refuse_if(stored::has_changed(&incident), Refusal::Conflict("the incident has changed".into()));
        let requests = Requests::new(services, incident.tenant, catalog)?;
        Ok(Self { incident, now: transaction.now, transaction, requests, announcement: None })
    }

    pub fn enter(&mut self, state: State, until: Option<Timestamp>) {
        (self.incident.course.state, self.incident.course.until) = (state, until);
    }

    pub fn record(&mut self, act: &Act) {
        self.transaction.record(self.incident.tenant, act);
    }

    pub fn request(&mut self, request: Request) -> Result<CommandId, String> {
        self.requests.add(&mut self.transaction, request)
    }

    /// With the diagnosis that the incident has by now.
    pub fn propose(&mut self, remedy: Request, evidence: &[Record]) -> Result<(), String> {
        let Incident { id, alert, course, .. } = &self.incident;
        let has_verified = |read: &Record| read.command.progress.state == lifecycle::State::Verified;
        let grounding = Grounding {
            incident: *id,
            alert: alert.clone(),
            rule: course.rule.clone(),
            model: course.model.clone(),
            evidence: course.evidence.clone(),
            is_evidence_whole: course.gaps.is_empty() && evidence.iter().all(has_verified),
        };
        let request = Request {
            reason: course.diagnosis.clone(),
            source: Some(Source::Remedy(grounding.into())),
            ..remedy
        };
        self.incident.course.remedy = Some(self.request(request)?);
        self.enter(State::Proposed, Some(self.now + PATIENCE));
        Ok(())
    }

    pub fn escalate(&mut self, cause: &str) {
        let cause = text::cut(cause, MAX_CAUSE_CHARS);
        let Incident { tenant, id, alert, course, .. } = &self.incident;
        let (diagnosis, model) = (course.diagnosis.as_deref(), course.model.as_deref());
        self.transaction.record(*tenant, &Act::Escalate { incident: *id, cause: &cause, diagnosis, model });
        self.announcement = Some(Announcement {
            tenant: *tenant,
            id: id.cast(),
            kind: EventKind::IncidentNeedsPerson,
            command: None,
            summary: Some(format!("{}: {cause}", alert.name())),
            needs_a_person: true,
        });
        self.incident.course.cause = Some(cause);
        self.enter(State::NeedsPerson, None);
    }

    /// Gives the incident as it now is, or `None` if it had changed and the decision is dropped.
    pub async fn commit(self) -> Result<Option<Incident>, StoreError> {
        let Self { mut incident, now, mut transaction, requests, announcement } = self;
        let services = transaction.services;
        let is_due = incident.course.until.is_some_and(|until| until <= now);
        let due_at = if is_due { Some(now + STALLED_AFTER) } else { incident.course.until };
        transaction.write(stored::update(&incident, due_at, now));
        announcement.iter().for_each(|announcement| transaction.write(announcement.insert(now)));
        if !transaction.commit_unless_refused().await? {
            return Ok(None);
        }
        requests.send().await;
        Announcement::send(services, announcement.as_slice()).await;
        if is_due {
            wake(services, incident.tenant, &[incident.id]).await;
        }
        incident.version += 1;
        Ok(Some(incident))
    }
}
