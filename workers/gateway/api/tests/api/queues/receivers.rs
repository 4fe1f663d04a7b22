//! Two webhooks, `chat` and `pager`, and a service whose operation can be made to go wrong.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use mnemose_store::{WebReply, WebRequest};
use serde_json::{Value, json};

use crate::{code, scene::Actor};

pub const CHAT: &str = "https://chat.example.com/services/hunter2";
pub const PAGER: &str = "https://pager.example.com/hook";
pub const RUN: &str = "https://shop.example.com/restart";
pub const VERIFY: &str = "https://shop.example.com/health";

#[derive(Clone, Default)]
pub struct Receivers {
    /// Each request, with the status that it got.
    requests: Rc<RefCell<Vec<(WebRequest, u16)>>>,
    statuses: Rc<RefCell<BTreeMap<&'static str, u16>>>,
}

pub fn catalog() -> Value {
    let origin = |name: &str| json!({ "name": name, "url": format!("https://{name}.example.com") });
    json!({
        "format": 1,
        "origins": [origin("chat"), origin("pager"), origin("shop")],
        "targets": [{ "name": "shop", "environment": "live", "origin": "shop" }],
        "operations": [{ "name": "shop.restart", "risk": "mutating", "targets": ["shop"], "http": {
            "run": { "method": "POST", "path": "/restart" },
            "verify": { "path": "/health", "expect": { "status": 200 } },
            "rollback": { "method": "POST", "path": "/undo" },
        } }],
        "notifications": [
            { "name": "chat", "origin": "chat", "path": { "secret": "chat-path" } },
            { "name": "pager", "origin": "pager", "path": "/hook" },
        ],
    })
}

#[track_caller]
pub fn apply(admin: &Actor, document: Value) {
    let version = admin.get("{ catalog { version } }")["version"].take();
    let mutation = "mutation($document: JSON!, $base: Int!) { applyCatalog(document: $document, baseVersion: $base) { version } }";
    let reply = admin.ask(mutation, json!({ "document": document, "base": version }));
    assert_eq!(code(&reply), "OK", "{reply}");
}

pub fn set_chat_path(admin: &Actor, value: &str) {
    admin.get(&format!(r#"mutation {{ setSecret(name: "chat-path", value: "{value}") {{ name }} }}"#));
}

impl Receivers {
    pub fn of(admin: &Actor) -> Self {
        apply(admin, catalog());
        set_chat_path(admin, "/services/hunter2");
        let receivers = Self::default();
        let Self { requests, statuses } = receivers.clone();
        admin.world.serve(move |request| {
            let status = statuses.borrow().get(request.url.as_str()).copied().unwrap_or(200);
            requests.borrow_mut().push((request.clone(), status));
            // Some servers quote the path that they do not know.
            let body = if request.url == CHAT { CHAT } else { "{}" };
            (status != 0).then(|| WebReply { status, body: body.into() })
        });
        receivers
    }

    /// 0 is no reply.
    pub fn answer(&self, url: &'static str, status: u16) {
        self.statuses.borrow_mut().insert(url, status);
    }

    pub fn count(&self) -> usize {
        self.requests.borrow().len()
    }

    pub fn tries(&self, url: &str) -> Vec<WebRequest> {
        let requests = self.requests.borrow();
        requests
            .iter()
            .filter(|(request, _)| request.url == url)
            .map(|(request, _)| request.clone())
            .collect()
    }

    /// The bodies that were accepted.
    pub fn got(&self, url: &str) -> Vec<Value> {
        let requests = self.requests.borrow();
        let accepted = requests.iter().filter(|(request, status)| request.url == url && *status == 200);
        accepted.map(|(request, _)| serde_json::from_str(request.body.as_ref().unwrap()).unwrap()).collect()
    }

    pub fn types(&self, url: &str) -> Vec<String> {
        self.got(url).iter().map(|body| body["type"].as_str().unwrap().into()).collect()
    }
}
