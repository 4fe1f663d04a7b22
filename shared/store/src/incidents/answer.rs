//! Makes an incident's next move.

use jiff::Timestamp;
use mnemose_catalog::{
    Catalog,
    operator::{AlertRule, CLEAR_WITHIN, COOL_DOWN},
};
use mnemose_domain::{
    act::Act,
    alert::Sender,
    command::{Command, Grounds},
    id::{IncidentId, TenantId},
    incident::{Facts, Incident, Move, PATIENCE, State},
    lifecycle::Step,
    receipt::Receipt,
    request::Request,
    source::Source,
    text,
};
use serde::Deserialize;

use super::{
    CLEARED,
    consult::consult,
    decision::{Decision, MAX_CAUSE_CHARS},
    stored,
};
use crate::{
    Services, StoreError, catalogs,
    change::{Change, insert_receipt},
    commands::{self, Record},
    database::query,
    row,
};

#[derive(Deserialize)]
struct Answered {
    answered_at: Timestamp,
}

/// Tells whether there is such an incident.
pub(crate) async fn advance(
    services: &Services,
    tenant: TenantId,
    id: IncidentId,
) -> Result<bool, StoreError> {
    let Some(incident) = stored::load(&*services.db, tenant, id).await? else { return Ok(false) };
    if incident.closed_at.is_some() {
        return Ok(true);
    }
    let (catalog, course) = (catalogs::load(&*services.db, tenant).await?.catalog, &incident.course);
    let selects = [
        commands::select_each(tenant, &course.evidence),
        commands::select_each(tenant, course.remedy.as_slice()),
        stored::select_last_answer(&incident),
    ];
    let [evidence, remedy, last] = query(&*services.db, selects).await?;
    let (evidence, remedy) = (commands::records_in(evidence)?, commands::records_in(remedy)?.pop());
    let rule = match course.answered_at {
        None => catalog.rule_for(&incident.alert),
        Some(_) => course.rule.as_deref().and_then(|name| catalog.rule(name)),
    };
    let cool_down = rule.and_then(|rule| rule.cool_down).map_or(COOL_DOWN, |time| time.0);
    let facts = Facts {
        cool_at: row::first(last)?.map(|Answered { answered_at }| answered_at + cool_down),
        is_evidence_in: evidence.iter().all(|read| read.command.progress.state.is_final()),
        remedy: remedy.as_ref().map(|remedy| &remedy.command.progress),
    };

    let mut decision = Decision::about(services, &catalog, incident.clone())?;
    match incident.next(facts, decision.now) {
        Move::Wait(until) => {
            services.db.batch(vec![stored::postpone(&incident, until)]).await?;
            return Ok(true);
        }
        Move::Close => match remedy.filter(|remedy| !remedy.command.progress.state.is_final()) {
            Some(remedy) => return close_and_cancel(services, incident, remedy.command).await.map(|()| true),
            None => {
                decision.record(&Act::CloseIncident { incident: id, alert: &incident.alert.name() });
                decision.enter(State::Closed, None);
            }
        },
        Move::CoolDown(until) => {
            decision.record(&Act::CoolDown { incident: id, alert: &incident.alert.name(), until });
            decision.enter(State::CoolingDown, Some(until));
        }
        Move::Gather => gather(&mut decision, &catalog, rule),
        Move::Decide => match (rule.filter(|rule| rule.remedy.is_some()), catalog.models.first()) {
            (Some(rule), _) => prescribe(&mut decision, &catalog, rule, &evidence),
            (None, Some(model)) => {
                return consult(services, &catalog, model, incident, &evidence).await.map(|()| true);
            }
            (None, None) => {
                decision.incident.course.diagnosis = rule.map(|rule| rule.diagnose(&incident.alert));
                decision.escalate(if rule.is_some() {
                    "its rule names no remedy"
                } else {
                    "no rule matches it"
                });
            }
        },
        Move::Watch => watch(&mut decision, &catalog, rule),
        Move::Escalate(cause) => decision.escalate(&cause),
    }
    decision.commit().await.map(|_| true)
}

fn gather(decision: &mut Decision, catalog: &Catalog, rule: Option<&AlertRule>) {
    let (incident, alert) = (decision.incident.id, decision.incident.alert.clone());
    decision.record(&Act::AnswerAlert { incident, alert: &alert, rule: rule.map(|rule| rule.name.as_str()) });
    for (rule, step) in rule.into_iter().flat_map(|rule| rule.evidence.iter().map(move |step| (rule, step))) {
        let requested = rule.request(step, &alert, catalog).and_then(|read| {
            let reason = Some(format!("Evidence for the alert {}", alert.name()));
            decision.request(Request { reason, source: Some(Source::Evidence { incident }), ..read })
        });
        let course = &mut decision.incident.course;
        match requested {
            Ok(id) => course.evidence.push(id),
            Err(cause) => {
                course.gaps.push(text::cut(&format!("{}: {cause}", step.operation), MAX_CAUSE_CHARS))
            }
        }
    }
    let (now, course) = (decision.now, &mut decision.incident.course);
    (course.answered_at, course.rule) = (Some(now), rule.map(|rule| rule.name.clone()));
    let until = if course.evidence.is_empty() { now } else { now + PATIENCE };
    decision.enter(State::Gathering, Some(until));
}

fn prescribe(decision: &mut Decision, catalog: &Catalog, rule: &AlertRule, evidence: &[Record]) {
    let alert = decision.incident.alert.clone();
    decision.incident.course.diagnosis = Some(rule.diagnose(&alert));
    let mut remedies = rule.remedy.iter().map(|step| rule.request(step, &alert, catalog));
    if let Err(cause) = remedies.try_for_each(|remedy| decision.propose(remedy?, evidence)) {
        decision.escalate(&format!("the remedy of the rule {} cannot be requested: {cause}", rule.name));
    }
}

fn watch(decision: &mut Decision, catalog: &Catalog, rule: Option<&AlertRule>) {
    let patience = rule.and_then(|rule| rule.clear_within).map_or(CLEAR_WITHIN, |time| time.0);
    decision.enter(State::Watching, Some(decision.now + patience));
    // Only another audit can clear drift, and the next may be a day away.
    let alert = &decision.incident.alert;
    let label = |name: &str| alert.labels.get(name).filter(|_| alert.sender == Sender::Audit);
    if let Some(schedule) =
        label("schedule").and_then(|name| catalog.schedule(name)).filter(|schedule| schedule.audit)
    {
        let audit = Request { target: label("server").cloned(), ..schedule.request() };
        if let Err(cause) = decision.request(audit) {
            decision.escalate(&format!("its server cannot be audited again: {cause}"));
        }
    }
}

/// A remedy that has not started is cancelled in the same batch. If it has just moved on, nothing is
/// committed, and the sweep brings the incident back.
async fn close_and_cancel(
    services: &Services,
    mut incident: Incident,
    remedy: Command,
) -> Result<(), StoreError> {
    let now = services.runtime.now();
    let act = Act::CloseIncident { incident: incident.id, alert: &incident.alert.name() };
    (incident.course.state, incident.course.until) = (State::Closed, None);
    let mut change = Change::new(remedy, now);
    change.stop_if(stored::has_changed(&incident), ());
    change.take(&Step::Cancel { reason: Some(CLEARED.into()) }, Grounds::default())?;
    change.include(stored::update(&incident, None, now));
    change.include(insert_receipt(&Receipt::of_act(incident.tenant, None, &act, now)));
    change.commit(services).await.map(drop)
}
