//! A deployment's whole life, with an executor that the tests play by hand.

mod backups;
mod board;
mod lifecycle;
mod records;
mod releases;

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::SigningKey;
use futures::executor::block_on;
use mnemose_catalog::hosting::Instance;
use mnemose_domain::{
    backup::Backup, executor::Job, gate::Consent, id::CommandId, lifecycle::State, playbook::Report,
    request::Request, system,
};
use mnemose_store::{Paging, Refusal, commands, hosting, secrets};
use serde_json::{Value, json};

use crate::{
    ROOT,
    farm::{Executor, add_fleet, came_through},
    request,
    shop::Shop,
};

const STEPS: [&str; 10] = [
    "publish",
    "provision",
    "release",
    "rollback",
    "backup",
    "drill",
    "suspend",
    "reactivate",
    "restore",
    "teardown",
];
const KEY: &str = "age1executor";

struct Host<'a> {
    shop: &'a Shop,
    executor: Executor<'a>,
}

fn add_hosting(catalog: &mut Value) {
    add_fleet(catalog);
    let staging = json!({ "name": "lab1", "fleet": "main", "vars": { "environment": "staging" } });
    catalog["servers"].as_array_mut().unwrap().push(staging);
    let operations = STEPS.map(|step| {
        let mut ansible = json!({ "playbook": format!("{step}.yml"), "verify": "verify.yml" });
        if matches!(step, "release" | "suspend") {
            ansible["rollback"] = "undo.yml".into();
        }
        json!({ "name": format!("ours.{step}"), "risk": "mutating", "targets": ["all"], "ansible": ansible })
    });
    catalog["operations"].as_array_mut().unwrap().extend(operations);
    let steps: Value = STEPS.into_iter().map(|step| (step, format!("ours.{step}"))).collect();
    let repositories = json!({ "shop": "https://git.example.com/shop.git" });
    catalog["hosting"] =
        json!([{ "name": "main", "enabled": true, "steps": steps, "repositories": repositories }]);
    let mut template = record();
    template["name"] = "web".into();
    template["web"]["domain"] = "{{ name }}.example.com".into();
    template["components"][0]["port"] = 0.into();
    template["secrets"]["KEY"] = "{{ name }}.key".into();
    catalog["deploymentTemplates"] = json!([template]);
}

fn record() -> Value {
    json!({
        "name": "shop",
        "source": { "repository": "shop", "runtime": "python" },
        "web": { "domain": "shop.example.com", "server": "www1", "component": "web" },
        "database": { "server": "pg1" },
        "storage": { "keepReleases": 2 },
        "components": [{ "name": "web", "servers": ["www1", "www2"], "command": ["gunicorn", "app"], "port": 8000 }],
        "secrets": { "KEY": "shop.key" },
    })
}

fn edited(edit: impl FnOnce(&mut Value)) -> Value {
    let mut record = record();
    edit(&mut record);
    record
}

fn on_shop(action: &str, input: Value) -> Request {
    request(&format!("deployment.{action}"), Some("shop"), input)
}

fn declaring(record: Value) -> Request {
    let name = record["name"].as_str().map(str::to_owned);
    Request { target: name, ..on_shop("declare", json!({ "record": record, "publish": false })) }
}

fn answers(backup: bool) -> Value {
    json!({ "backup": backup, "confirm": "shop" })
}

fn commit(digit: char) -> String {
    digit.to_string().repeat(40)
}

/// What a playbook reports of a dump of ten orders, of which so many were restored.
fn dump(restored: Option<u32>) -> Value {
    let restored = restored.map(|rows| json!({ "public.orders": rows }));
    let tables = json!({ "public.orders": 10 });
    json!({ "backup": { "sha256": "ab".repeat(32), "bytes": 99, "copy": "/copy", "tables": tables, "restored": restored } })
}

fn signing_key() -> SigningKey {
    SigningKey::from_bytes(&[7; 32])
}

/// Every server came through, and gave `data`.
fn giving(job: &Job, data: &Value) -> Report {
    let mut report = came_through(job, 1);
    report.servers.values_mut().for_each(|server| server.data = data.as_object().unwrap().clone());
    report
}

impl<'a> Host<'a> {
    fn new(shop: &'a Shop) -> Self {
        Self { shop, executor: Executor::enrol(shop, KEY) }
    }

    fn planned(shop: &'a Shop) -> Self {
        let host = Self::new(shop);
        assert_eq!(shop.run(declaring(record())).progress.state, State::Verified);
        let sealed = "-----BEGIN AGE ENCRYPTED FILE-----".into();
        block_on(secrets::set_sealed(&shop.services, &ROOT, "shop.key", sealed, &[KEY.into()])).unwrap();
        host
    }

    fn live(shop: &'a Shop) -> Self {
        let host = Self::planned(shop);
        let key = STANDARD.encode(signing_key().verifying_key().as_bytes());
        host.verified("provision", json!({}), json!({ "commit": commit('a'), "report_key": key }));
        host
    }

    fn approved(&self, request: Request, data: &Value) -> CommandId {
        let id = self.shop.ask(&ROOT, request);
        let preview = self.executor.claim().unwrap();
        self.executor.report(&preview, giving(&preview, data));
        self.approve(id, Some("shop")).unwrap();
        id
    }

    fn approve(&self, id: CommandId, typed_target: Option<&str>) -> Result<(), Refusal> {
        let digest = self.shop.command(id).approval_digest().unwrap().to_string();
        block_on(commands::approve(&self.shop.services, &ROOT, id, Consent { digest: &digest, typed_target }))
            .map(drop)
    }

    /// Each of its playbooks gives `data`.
    fn perform(&self, action: &str, input: Value, data: Value) -> CommandId {
        let id = self.approved(on_shop(action, input), &data);
        self.finish(self.executor.claim(), &data);
        id
    }

    fn finish(&self, mut next: Option<Job>, data: &Value) {
        while let Some(job) = next {
            next = self.executor.report(&job, giving(&job, data));
        }
    }

    #[track_caller]
    fn verified(&self, action: &str, input: Value, data: Value) -> CommandId {
        let id = self.perform(action, input, data);
        self.shop.assert_ended(id, State::Verified, "");
        id
    }

    #[track_caller]
    fn assert_refused(&self, request: Request, cause: &str) {
        match block_on(commands::request(&self.shop.services, &ROOT, request)) {
            Err(Refusal::Invalid(found)) => assert!(found.contains(cause), "{found}"),
            other => panic!("{other:?}"),
        }
    }

    fn entry(&self) -> hosting::Entry {
        block_on(hosting::find(&self.shop.services, system::TENANT, "shop")).unwrap()
    }

    fn instance(&self) -> Instance {
        self.entry().instance
    }

    fn backups(&self) -> Vec<Backup> {
        block_on(hosting::backups(&*self.shop.services.db, system::TENANT, "shop", &everything()))
            .unwrap()
            .items
    }
}

fn everything() -> Paging {
    Paging::new(100, None).unwrap()
}
