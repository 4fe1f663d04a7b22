//! A few servers, a catalog of playbooks for them, and executors that the tests play by hand.

use futures::executor::block_on;
use mnemose_domain::{
    executor::{Answer, Call, Enrolment, Job, LogTail},
    id::{AttemptId, CommandId, Id},
    playbook::{Ending, Report, ServerReport, Status},
    principal::{Principal, Role},
    request::Request,
};
use mnemose_store::{Refusal, Runtime, executors, tokens::Holder};
use serde_json::{Value, json};

use crate::{ROOT, request, shop::Shop};

pub struct Executor<'a> {
    pub shop: &'a Shop,
    pub member: Principal,
}

pub fn add_fleet(catalog: &mut Value) {
    let server = |name: &str, group: &str| json!({ "name": name, "fleet": "main", "groups": [group] });
    catalog["fleets"] = json!([{ "name": "main" }]);
    catalog["servers"] = json!([server("www1", "www"), server("www2", "www"), server("pg1", "pg")]);
    catalog["repository"] = json!({ "digest": "d1" });
    let playbooks = [
        (
            "site",
            "mutating",
            json!({ "playbook": "site.yml", "verify": "unchanged", "rollback": "undo.yml", "tags": ["t"] }),
        ),
        ("facts", "read", json!({ "playbook": "facts.yml", "keep": true })),
        (
            "rotate",
            "mutating",
            json!({ "playbook": "r.yml", "verify": "v.yml", "secrets": { "key": "api-key" } }),
        ),
    ];
    let operations = playbooks.map(
        |(name, risk, ansible)| json!({ "name": name, "risk": risk, "targets": ["all"], "ansible": ansible }),
    );
    catalog["operations"].as_array_mut().unwrap().extend(operations);
}

pub fn on(operation: &str, target: &str) -> Request {
    request(operation, Some(target), json!({}))
}

/// Every server of the job came through, with so many changes.
pub fn came_through(job: &Job, changed: u32) -> Report {
    let server = ServerReport { checked: 1, changed, ..ServerReport::default() };
    let servers = job.scope.servers.iter().map(|name| (name.clone(), server.clone())).collect();
    Report { servers, ..Report::of(Ending::Exited { code: 0, error: None }) }
}

pub fn without(name: &str, mut report: Report) -> Report {
    report
        .servers
        .insert(name.into(), ServerReport { status: Status::Unreachable, ..ServerReport::default() });
    report
}

impl<'a> Executor<'a> {
    pub fn enrol(shop: &'a Shop, key: &str) -> Self {
        let executor = Self { shop, member: shop.token(&ROOT, Holder::NewMember(Role::Executor)).unwrap() };
        executor.enrol_as(key).unwrap();
        executor
    }

    pub fn enrol_as(&self, key: &str) -> Result<Answer, Refusal> {
        self.call(Call::Enrol(Enrolment {
            public_key: key.into(),
            version: "1".into(),
            ansible_version: "2".into(),
        }))
    }

    pub fn call(&self, call: Call) -> Result<Answer, Refusal> {
        block_on(executors::answer(&self.shop.services, &self.member, call))
    }

    pub fn new_attempt(&self) -> AttemptId {
        Id::new(self.shop.world.runtime.random_uuid())
    }

    pub fn claim(&self) -> Option<Job> {
        job_in(self.call(Call::Claim { attempt: self.new_attempt() }).unwrap())
    }

    pub fn report(&self, job: &Job, report: Report) -> Option<Job> {
        job_in(self.call(Call::Report { attempt: job.attempt, phase: job.phase, report }).unwrap())
    }

    pub fn finish(&self, job: &Job, changed: u32) -> Option<Job> {
        self.report(job, came_through(job, changed))
    }

    pub fn beat(&self, job: &Job) -> Answer {
        self.call(Call::Heartbeat { attempt: job.attempt, log: LogTail { text: "TASK".into(), offset: 7 } })
            .unwrap()
    }

    pub fn previewed(&self, request: Request) -> CommandId {
        let id = self.shop.ask(&ROOT, request);
        assert_eq!(self.finish(&self.claim().unwrap(), 1), None);
        id
    }

    pub fn approved(&self, request: Request) -> CommandId {
        let id = self.previewed(request);
        self.shop.approve(&ROOT, id).unwrap();
        id
    }

    pub fn started(&self, request: Request) -> Job {
        self.approved(request);
        self.claim().unwrap()
    }
}

pub fn job_in(answer: Answer) -> Option<Job> {
    match answer {
        Answer::Job(job) => Some(*job),
        Answer::Nothing => None,
        other => panic!("{other:?}"),
    }
}
