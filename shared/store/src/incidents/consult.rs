//! Asks the model about an incident, once. The call is on record, and counted, before it is made.

use jiff::SignedDuration;
use mnemose_catalog::{
    Catalog, consultation,
    http::{Reply, Text},
    operator::Model,
};
use mnemose_domain::{
    act::Act,
    id::TenantId,
    incident::{Incident, State},
    text,
};
use serde_json::Value;

use super::decision::{Decision, MAX_CAUSE_CHARS};
use crate::{
    Refusal, Services, Statement, StoreError,
    commands::Record,
    database::{query, sql},
    evidence, secrets,
};

const TIME_LIMIT: SignedDuration = SignedDuration::from_secs(60);
/// After this, a call that has left no answer is taken for lost.
const LEASE: SignedDuration = SignedDuration::from_secs(90);
const DAY: SignedDuration = SignedDuration::from_hours(24);

pub(super) async fn consult(
    services: &Services,
    catalog: &Catalog,
    model: &Model,
    incident: Incident,
    reads: &[Record],
) -> Result<(), StoreError> {
    let Some(incident) = count_call(services, catalog, model, incident).await? else { return Ok(()) };
    let reply = ask(services, catalog, model, &incident, reads).await?;

    let mut decision = Decision::about(services, catalog, incident)?;
    let outcome = match reply {
        // The endpoint gets the rest of the lease to recover.
        Err(cause) => Err(cause),
        Ok(reply) => follow(&mut decision, catalog, model, &reply, reads).map_err(|fault| {
            decision.enter(State::Diagnosing, Some(decision.now));
            format!("its answer was not valid: {fault}")
        }),
    };
    if let Err(fault) = outcome {
        let course = &mut decision.incident.course;
        (course.diagnosis, course.model, course.fault) =
            (None, None, Some(text::cut(&fault, MAX_CAUSE_CHARS)));
        if course.steps >= model.steps {
            give_up(&mut decision, model);
        }
    }
    decision.commit().await.map(drop)
}

/// Gives the incident if the call may be made.
async fn count_call(
    services: &Services,
    catalog: &Catalog,
    model: &Model,
    incident: Incident,
) -> Result<Option<Incident>, StoreError> {
    let (id, course, budget) =
        (incident.id, incident.course.clone(), is_spent(services, incident.tenant, model));
    let select = Statement { sql: format!("SELECT 1 WHERE {}", budget.sql).into(), ..budget.clone() };
    let [spent] = query(&*services.db, [select]).await?;

    let mut decision = Decision::about(services, catalog, incident)?;
    if course.steps >= model.steps {
        give_up(&mut decision, model);
    } else if !spent.is_empty() {
        decision.escalate(&format!(
            "the model {} has had its {} calls of the last 24 hours",
            model.model, model.calls_per_day
        ));
    } else {
        decision
            .transaction
            .refuse_if(budget, Refusal::Conflict("another incident has had the last call".into()));
        decision.record(&Act::ConsultModel {
            incident: id,
            model: &model.model,
            last_fault: course.fault.as_deref(),
        });
        decision.incident.course.steps += 1;
        decision.enter(State::Diagnosing, Some(decision.now + LEASE));
    }
    Ok(decision.commit().await?.filter(|incident| incident.course.state == State::Diagnosing))
}

/// An SQL condition.
fn is_spent(services: &Services, tenant: TenantId, model: &Model) -> Statement {
    sql!(
        "(SELECT at FROM receipts WHERE tenant_id = ?1 AND kind = 'consult-model' ORDER BY number DESC LIMIT 1 OFFSET ?2) > ?3",
        tenant,
        model.calls_per_day - 1,
        services.runtime.now() - DAY,
    )
}

/// The inner error says why there is no answer.
async fn ask(
    services: &Services,
    catalog: &Catalog,
    model: &Model,
    incident: &Incident,
    reads: &[Record],
) -> Result<Result<Reply, String>, StoreError> {
    let Some(origin) = catalog.origin(&model.origin) else {
        return Ok(Err("its origin is not declared".into()));
    };
    let mut findings = Vec::new();
    for read in reads {
        findings.push(consultation::finding(&read.command, result_of(services, read).await?.as_ref()));
    }
    let needed = origin.headers.values().filter_map(Text::secret);
    let opened = secrets::open(services, incident.tenant, &origin.base(), needed).await?;
    Ok(async {
        let question =
            catalog.question((model, origin), &incident.alert, findings, incident.course.fault.as_deref())?;
        let reply = opened?.send(services, &question, TIME_LIMIT).await;
        let reply = reply.map_err(|error| format!("its endpoint gave no reply: {}", error.cause()))?;
        consultation::check_accepted(&reply)?;
        Ok(reply)
    }
    .await)
}

async fn result_of(services: &Services, read: &Record) -> Result<Option<Value>, StoreError> {
    let Some(seen) = read.result() else { return Ok(None) };
    let found = evidence::read(&*services.reports, read.command.tenant, seen.digest.clone()).await?;
    Ok(found.ok().and_then(|evidence| serde_json::from_slice(&evidence.document).ok()))
}

fn follow(
    decision: &mut Decision,
    catalog: &Catalog,
    model: &Model,
    reply: &Reply,
    reads: &[Record],
) -> Result<(), String> {
    let advice = catalog.advice(reply)?;
    let course = &mut decision.incident.course;
    (course.diagnosis, course.model) = (Some(advice.diagnosis), Some(model.model.clone()));
    match advice.remedy {
        Some(remedy) => decision.propose(remedy, reads)?,
        None => decision.escalate(&format!("the model {} proposed no remedy", model.model)),
    }
    Ok(())
}

fn give_up(decision: &mut Decision, model: &Model) {
    let course = &decision.incident.course;
    let last = course.fault.as_deref().unwrap_or("its answer was lost");
    decision.escalate(&format!(
        "the model {} gave no usable answer in {} tries; at the last, {last}",
        model.model, course.steps
    ));
}
