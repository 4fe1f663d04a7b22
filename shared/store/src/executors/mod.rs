//! The gateway's side of the executors: who they are, and the jobs that they take.
//!
//! No queue is involved. An executor waits until a command needs one, claims it through the same gate
//! as the runner's, and reports on each playbook in turn. It is told what to run, and decides nothing.

mod claim;
mod jobs;
mod report;
mod roster;

use mnemose_domain::{
    executor::{Answer, Call},
    principal::{Permission, Principal},
    system::EXECUTORS_VARIABLE,
};

pub(crate) use self::jobs::{EXECUTION, is_still_running};
pub use self::{
    jobs::{Execution, Underway},
    roster::{Executor, list},
};
use crate::{Refusal, Services, StoreError, tenants};

pub async fn answer(services: &Services, by: &Principal, call: Call) -> Result<Answer, Refusal> {
    check_admission(services, by)?;
    Ok(match call {
        Call::Enrol(enrolment) => roster::enrol(services, by, &enrolment).await?,
        Call::Wait => claim::wait(services, by).await?,
        Call::Claim { attempt } => claim::claim(services, by, attempt).await?,
        Call::Heartbeat { attempt, log } => jobs::renew(services, by, attempt, log).await?,
        Call::Report { attempt, phase, report } => {
            report::take(services, by, (attempt, phase), &report).await?
        }
        Call::Leave => roster::leave(services, by).await?,
    })
}

fn check_admission(services: &Services, by: &Principal) -> Result<(), Refusal> {
    if by.tenant_is_suspended {
        Err(Refusal::Conflict(tenants::SUSPENDED.into()))
    } else if !by.may(Permission::Execute) {
        Err(Refusal::Forbidden(format!(
            "this token has the role {}; make one with `mnemose token create --name NAME --role executor`",
            by.role
        )))
    } else if services.runtime.variable(EXECUTORS_VARIABLE).map_err(StoreError::from)? != "allowed" {
        Err(Refusal::Forbidden(
            "whoever can read this install's dev.json could command an executor; to accept that, start it with `mnemose dev --allow-executors`".into(),
        ))
    } else {
        Ok(())
    }
}
