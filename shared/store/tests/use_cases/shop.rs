//! A small service, a catalog that operates it, and the people who do.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures::executor::block_on;
use jiff::SignedDuration;
use mnemose_domain::{
    command::Command,
    gate::Consent,
    id::CommandId,
    lifecycle::State,
    principal::{AccessIdentity, Principal, Role, Scope},
    request::Request,
    text::Email,
};
use mnemose_store::{
    Refusal, Runtime, Services, WebReply, WebRequest, catalogs,
    commands::{self, Record},
    fakes::World,
    identity, members, secrets,
    tokens::{self, Holder, NewToken},
};
use serde_json::{Value, json};

use crate::{ROOT, record, request, seeded};

pub const ORIGIN: &str = "https://shop.example";
pub const SECRET: &str = "hunter2-hunter2";
/// The service accepts this many replicas, and then runs none.
pub const DOOMED: u32 = 13;

#[derive(Default)]
pub struct Service {
    pub replicas: BTreeMap<String, u64>,
    /// Each change that it was sent, as its `x-effect` header.
    pub effects: Vec<String>,
    /// Answers changes with this status, or with nothing at all, after making them.
    pub changes_answer: Option<Option<u16>>,
    pub draining: bool,
    /// This many looks still show how things were before the last change.
    pub lag: u32,
}

pub struct Shop {
    pub world: World,
    pub services: Services,
    pub service: Rc<RefCell<Service>>,
}

pub fn catalog() -> Value {
    let service = "/services/{{ target.id }}";
    let put = |effect: &str, replicas: &str| {
        let headers = json!({ "x-effect": format!("{effect} {{{{ command.id }}}}") });
        json!({ "method": "PUT", "path": service, "headers": headers, "json": { "replicas": replicas } })
    };
    let scale = json!({
        "name": "scale",
        "risk": "mutating",
        "input": { "required": ["replicas"], "properties": { "replicas": { "type": "integer" } } },
        "targets": ["web", "api", "db"],
        "http": {
            "origin": "shop",
            "preconditions": [{ "path": service, "expect": { "json": { "/draining": false } } }],
            "preview": { "path": service, "show": { "replicas": "/replicas" } },
            "run": put("run", "{{ input.replicas }}"),
            "verify": { "path": service, "expect": { "json": { "/replicas": "{{ input.replicas }}" } } },
            "rollback": put("rollback", "{{ preview.replicas }}"),
        },
    });
    let blind = |name: &str, risk: &str| {
        let mut operation = scale.clone();
        (operation["name"], operation["risk"]) = (name.into(), risk.into());
        (operation["http"]["preview"], operation["http"]["rollback"]) = (Value::Null, Value::Null);
        operation
    };
    let status = json!({ "name": "status", "risk": "read", "targets": ["web"], "http": { "origin": "shop", "run": { "path": service } } });
    json!({
        "format": 1,
        "origins": [{ "name": "shop", "url": ORIGIN, "headers": { "authorization": { "secret": "shop", "prefix": "Bearer " } } }],
        "targets": [
            { "name": "web", "environment": "staging" },
            { "name": "api", "environment": "staging" },
            { "name": "db", "environment": "production" },
        ],
        "operations": [scale, blind("set", "mutating"), blind("wipe", "destructive"), status],
        "policies": [],
    })
}

pub fn change(operation: &str, target: &str, replicas: u32) -> Request {
    request(operation, Some(target), json!({ "replicas": replicas }))
}

impl Service {
    pub fn answer(&mut self, request: &WebRequest) -> Option<WebReply> {
        let header =
            |name| request.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
        let name = request.url.strip_prefix(&format!("{ORIGIN}/services/")).unwrap().to_owned();
        let mut status = 200;
        if header("authorization") != Some(format!("Bearer {SECRET}")) {
            status = 401;
        } else if let Some(body) = &request.body {
            let wanted = serde_json::from_str::<Value>(body).unwrap()["replicas"].as_u64().unwrap();
            self.replicas.insert(name.clone(), if wanted == u64::from(DOOMED) { 0 } else { wanted });
            self.effects.push(header("x-effect").unwrap());
            status = self.changes_answer.unwrap_or(Some(200))?;
        }
        let is_lagging = request.body.is_none() && !self.effects.is_empty() && self.lag > 0;
        self.lag -= u32::from(is_lagging);
        let replicas = self.replicas.get(&name).filter(|_| !is_lagging).unwrap_or(&1);
        let body =
            json!({ "replicas": replicas, "draining": self.draining, "echo": header("authorization") });
        Some(WebReply { status, body: body.to_string().into() })
    }
}

impl Shop {
    pub fn new() -> Self {
        Self::with(|_| ())
    }

    pub fn with(alter: impl FnOnce(&mut Value)) -> Self {
        let (world, service) = (seeded(), Rc::<RefCell<Service>>::default());
        let server = service.clone();
        world.serve(move |request| server.borrow_mut().answer(request));
        let shop = Self { services: world.services(), world, service };
        shop.apply(&ROOT, alter).unwrap();
        block_on(secrets::set(&shop.services, &ROOT, "shop", None, SECRET)).unwrap();
        shop
    }

    pub fn apply(&self, by: &Principal, alter: impl FnOnce(&mut Value)) -> Result<(), Refusal> {
        let mut document = catalog();
        alter(&mut document);
        let version = block_on(catalogs::load(&*self.services.db, by.tenant))?.version;
        block_on(catalogs::apply(&self.services, by, document, version)).map(drop)
    }

    /// Adds someone whom Access identifies.
    pub fn person(&self, name: &str, role: Role) -> Principal {
        let person = access(name);
        block_on(members::add(&self.services, &ROOT, &person, None, role)).unwrap();
        block_on(identity::by_access(&*self.services.db, &person, None)).unwrap().unwrap()
    }

    pub fn token(&self, by: &Principal, holder: Holder) -> Result<Principal, Refusal> {
        let new = NewToken { name: "made", holder, scope: Scope::Full, expires_at: None };
        let hash = block_on(tokens::issue(&self.services, by, &new))?.token.hash();
        Ok(block_on(identity::authenticate(&*self.services.db, &hash, self.world.runtime.now()))?.unwrap())
    }

    /// Makes a request, and lets the runner take it as far as it can.
    pub fn ask(&self, by: &Principal, request: Request) -> CommandId {
        let id = block_on(commands::request(&self.services, by, request)).unwrap().command.id;
        self.settle();
        id
    }

    /// Only approves: nothing runs until [`Self::settle`].
    pub fn approve(&self, by: &Principal, id: CommandId) -> Result<Record, Refusal> {
        block_on(approve(&self.services, by, id))
    }

    /// Asks as root, and approves if that is needed.
    pub fn run(&self, request: Request) -> Command {
        let id = self.ask(&ROOT, request);
        if self.state(id) == State::AwaitingApproval {
            self.approve(&ROOT, id).unwrap();
            self.settle();
        }
        self.command(id)
    }

    pub fn settle(&self) {
        while !self.world.commands.state.borrow().is_empty() {
            self.world.wait(SignedDuration::from_millis(1));
            block_on(self.world.deliver());
        }
    }

    pub fn command(&self, id: CommandId) -> Command {
        record(&self.world, id).command
    }

    pub fn state(&self, id: CommandId) -> State {
        self.command(id).progress.state
    }

    pub fn effects(&self) -> usize {
        self.service.borrow().effects.len()
    }

    #[track_caller]
    pub fn assert_ended(&self, id: CommandId, state: State, cause: &str) {
        let progress = self.command(id).progress;
        let failure = progress.failure.unwrap_or_default();
        assert!(progress.state == state && failure.contains(cause), "{}: {failure}", progress.state);
    }
}

pub fn access(name: &str) -> AccessIdentity {
    AccessIdentity::Email(Email::parse(&format!("{name}@example.com")).unwrap())
}

/// As a client does it: reads the command, and consents to what it read.
pub async fn approve(services: &Services, by: &Principal, id: CommandId) -> Result<Record, Refusal> {
    let command = commands::find(&*services.db, by, id).await?.command;
    let digest = command.approval_digest().map(|digest| digest.to_string()).unwrap_or_default();
    commands::approve(
        services,
        by,
        id,
        Consent { digest: &digest, typed_target: command.request.target.as_deref() },
    )
    .await
}

/// Every row, object and line of the log.
pub fn everything_kept(world: &World) -> String {
    let select = |sql: &str| futures::FutureExt::now_or_never(world.sql(sql)).unwrap().unwrap();
    let tables = select("SELECT name FROM sqlite_master WHERE type = 'table'");
    let rows: Vec<_> =
        tables.iter().flat_map(|table| select(&format!("SELECT * FROM {}", table["name"]))).collect();
    let objects: Vec<u8> = world.reports.state.borrow().values().flatten().copied().collect();
    format!("{} {} {:?}", json!(rows), String::from_utf8(objects).unwrap(), world.runtime.log.borrow())
}
