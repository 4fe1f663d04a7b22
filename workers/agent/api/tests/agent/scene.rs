//! An install with a small catalog, and the holders of its tokens.

use futures::executor::block_on;
use mnemose_agent_api::Endpoint;
use mnemose_domain::{
    executor::{Answer, Call, Enrolment},
    gate::Consent,
    id::Id,
    playbook::{Ending, Report, ServerReport},
    principal::{Principal, Role, Scope},
    token::Token,
};
use mnemose_http::{Request, Response};
use mnemose_store::{
    Runtime, WebReply, catalogs, commands, executors,
    fakes::World,
    identity,
    seed::{self, Seed},
    tokens::{self, Holder, NewToken},
};
use serde_json::{Value, json};

pub const SERVERS: usize = 60;

pub struct Member<'a> {
    pub world: &'a World,
    token: Token,
}

pub fn installed() -> World {
    let world = World::migrated();
    let [root_token, probe_token] = [1, 2].map(|byte| Token::from_entropy([byte; 32]).hash());
    let seed = Seed { root_token, probe_token, admins: Vec::new() };
    block_on(seed::apply(&world.db.state, &seed, world.runtime.now())).unwrap();
    world.serve(|_| Some(WebReply { status: 200, body: json!({ "replicas": 2 }).to_string().into() }));
    Member::root(&world).apply(catalog());
    world
}

pub fn catalog() -> Value {
    let change = |name: &str, risk: &str| {
        json!({
            "name": name, "risk": risk, "targets": ["shop"],
            "input": { "required": ["replicas"], "properties": { "replicas": { "type": "integer", "maximum": 9 } } },
            "http": {
                "preview": { "path": "/", "show": { "replicas": "/replicas" } },
                "run": { "method": "PUT", "path": "/", "json": { "replicas": "{{ input.replicas }}" } },
                "verify": { "path": "/", "expect": { "json": { "/replicas": "{{ input.replicas }}" } } },
            },
        })
    };
    let servers = (0..SERVERS).map(|index| json!({ "name": format!("web{index:02}"), "fleet": "main" }));
    json!({
        "format": 1,
        "origins": [{ "name": "shop", "url": "https://shop.example.com" }],
        "targets": [{ "name": "shop", "environment": "staging", "origin": "shop" }],
        "fleets": [{ "name": "main" }],
        "servers": servers.collect::<Vec<_>>(),
        "repository": { "digest": "d1" },
        "operations": [
            change("shop.scale", "mutating"),
            change("shop.wipe", "destructive"),
            read("shop.status"),
            { "name": "site", "risk": "mutating", "targets": ["all"], "ansible": { "playbook": "s.yml", "verify": "unchanged" } },
            { "name": "facts", "risk": "read", "targets": ["all"], "ansible": { "playbook": "f.yml", "keep": true } },
        ],
    })
}

pub fn read(name: &str) -> Value {
    json!({ "name": name, "risk": "read", "http": { "origin": "shop", "run": { "path": "/" } } })
}

pub fn scaling() -> Value {
    json!({ "target": "shop", "input": { "replicas": 2 }, "reason": "the sale begins" })
}

pub fn send(world: &World, path: &str, request: Request) -> Response {
    let request = Request {
        url: if request.url.is_empty() { format!("https://api.example.com{path}") } else { request.url },
        ..request
    };
    block_on(Endpoint::at(path).answer(&world.services(), request))
}

pub fn body(response: &Response) -> Value {
    serde_json::from_str(&response.body).unwrap()
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
}

impl<'a> Member<'a> {
    pub fn root(world: &'a World) -> Self {
        Self { world, token: Token::from_entropy([1; 32]) }
    }

    pub fn new(world: &'a World, role: Role, scope: Scope) -> Self {
        let new =
            NewToken { name: &role.to_string(), holder: Holder::NewMember(role), scope, expires_at: None };
        let issued =
            block_on(tokens::issue(&world.services(), &Self::root(world).principal(), &new)).unwrap();
        Self { world, token: issued.token }
    }

    pub fn agent(world: &'a World) -> Self {
        Self::new(world, Role::Agent, Scope::Full)
    }

    pub fn principal(&self) -> Principal {
        block_on(identity::authenticate(&self.world.db.state, &self.token.hash(), self.world.runtime.now()))
            .unwrap()
            .unwrap()
    }

    pub fn post(&self, body: &Value) -> Request {
        Request { method: "POST".into(), body: body.to_string().into(), ..Request::default() }
            .with_header("content-type", "application/json")
            .with_header("authorization", format!("Bearer {}", self.token.expose()))
    }

    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        body(&send(self.world, "/mcp", self.post(&message)))
    }

    pub fn tools(&self) -> Vec<Value> {
        self.rpc("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    pub fn tool_names(&self) -> Vec<String> {
        self.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }

    pub fn attempt(&self, name: &str, arguments: Value) -> Value {
        self.rpc("tools/call", json!({ "name": name, "arguments": arguments }))
    }

    #[track_caller]
    pub fn call(&self, name: &str, arguments: Value) -> Value {
        let reply = self.attempt(name, arguments);
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        reply["result"]["structuredContent"].clone()
    }

    #[track_caller]
    pub fn error(&self, name: &str, arguments: Value) -> String {
        let reply = self.attempt(name, arguments);
        assert_eq!(reply["result"]["isError"], true, "{reply}");
        reply["result"]["structuredContent"]["error"].as_str().unwrap().into()
    }

    /// Requests a change, and lets the runner preview it. Gives the arguments that name the command.
    pub fn held(&self) -> Value {
        let id = self.call("run_shop_scale", scaling())["id"].clone();
        block_on(self.world.deliver());
        json!({ "id": id })
    }

    pub fn apply(&self, catalog: Value) {
        let by = self.principal();
        let version = block_on(catalogs::load(&self.world.db.state, by.tenant)).unwrap().version;
        block_on(catalogs::apply(&self.world.services(), &by, catalog, version)).unwrap();
    }

    pub fn approve(&self, id: &Value) {
        let (by, id) = (self.principal(), id.as_str().unwrap().parse().unwrap());
        let digest = block_on(commands::find(&self.world.db.state, &by, id))
            .unwrap()
            .command
            .approval_digest()
            .unwrap();
        let consent = Consent { digest: digest.as_str(), typed_target: None };
        block_on(commands::approve(&self.world.services(), &by, id, consent)).unwrap();
    }

    /// Takes a job as an executor, and reports what `outcome` says of each server.
    pub fn execute(&self, outcome: impl Fn(&str) -> ServerReport) {
        let call =
            |call| block_on(executors::answer(&self.world.services(), &self.principal(), call)).unwrap();
        call(Call::Enrol(Enrolment {
            public_key: "key".into(),
            version: "1".into(),
            ansible_version: "2".into(),
        }));
        let Answer::Job(job) = call(Call::Claim { attempt: Id::new(self.world.runtime.random_uuid()) })
        else {
            panic!("there is no job");
        };
        let servers = job.scope.servers.iter().map(|name| (name.clone(), outcome(name))).collect();
        let report = Report { servers, ..Report::of(Ending::Exited { code: 0, error: None }) };
        call(Call::Report { attempt: job.attempt, phase: job.phase, report });
    }
}
