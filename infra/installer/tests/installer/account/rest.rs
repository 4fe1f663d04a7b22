//! The REST API: its paths, its envelope and its pages.

use async_trait::async_trait;
use mnemose_cloudflare::{Request, Response, Transport};
use serde_json::{Value, json};

use super::Collection::{self, *};
use super::collections::{each, text};
use super::wire::Mishap;
use super::{ACCOUNT, Channel, Cloud, SUBDOMAIN, Wire, ZONE, ZONE_NAME};

pub type Reply<T> = Result<T, Refusal>;

#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    pub code: u32,
    pub message: String,
}

pub(super) enum Answer {
    One(Value),
    Page(Vec<Value>, Value),
    Raw(Vec<u8>),
}

impl Refusal {
    pub fn new(status: u16, code: u32, message: impl ToString) -> Self {
        Self { status, code, message: message.to_string() }
    }
}

#[async_trait(?Send)]
impl Transport for Wire {
    async fn send(&self, request: &Request) -> Result<Response, String> {
        let bytes = request.body.as_ref().map_or(&[][..], |body| &body.bytes);
        let body: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let only_selects = body["batch"].is_array() && each(&body["batch"]).all(super::d1::only_reads);
        let channel = Channel::Rest;
        let label = format!("{} {}", request.method, request.path);
        let is_write = request.method != "GET" && !only_selects;
        let (status, body) =
            match self.carry(channel, label, is_write, |cloud| cloud.answer(request, &body)).await {
                Ok(Answer::Raw(body)) => return Ok(Response { status: 200, retry_after: None, body }),
                Ok(Answer::One(result)) => (200, json!({ "success": true, "errors": [], "result": result })),
                Ok(Answer::Page(items, info)) => {
                    (200, json!({ "success": true, "errors": [], "result": items, "result_info": info }))
                }
                Err(Mishap::Refused(Refusal { status, code, message })) => {
                    let errors = json!([{ "code": code, "message": message }]);
                    (status, json!({ "success": false, "errors": errors, "result": null }))
                }
                Err(silence) => return Err(silence.to_string()),
            };
        Ok(Response { status, retry_after: None, body: serde_json::to_vec(&body).unwrap() })
    }
}

pub(super) fn parameter<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.query.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_str())
}

impl Cloud {
    fn answer(&mut self, request: &Request, body: &Value) -> Reply<Answer> {
        let method = request.method.as_str();
        let path: Vec<_> = request.path.split('/').skip(1).collect();
        let (collection, rest) = match path[..] {
            ["user", "tokens", "verify"] => {
                return Ok(Answer::One(json!({ "id": "token0", "status": "active" })));
            }
            ["user", "tokens", _] => return Err(Refusal::new(403, 9109, "unauthorized")),
            ["zones", ZONE] => {
                let zone = json!({ "name": ZONE_NAME, "status": "active", "account": { "id": ACCOUNT } });
                return Ok(Answer::One(zone));
            }
            ["zones", ZONE, "dns_records", ref rest @ ..] => (Record, rest),
            ["zones", ZONE, "workers", "routes", ref rest @ ..] => (Route, rest),
            ["accounts", ACCOUNT, ref rest @ ..] => match *rest {
                ["workers", "subdomain"] => return Ok(Answer::One(json!({ "subdomain": SUBDOMAIN }))),
                ["tokens", "verify"] => return Err(Refusal::new(401, 1000, "not an account's token")),
                ["access", "organizations"] => {
                    return Ok(Answer::One(json!({ "auth_domain": "team.cloudflareaccess.com" })));
                }
                ["workers", "scripts", ref rest @ ..] => {
                    return self.script(method, rest, body).map(Answer::One);
                }
                ["d1", "database", id, "query"] => return self.query(id, body).map(Answer::One),
                ["storage", "kv", "namespaces", id, ref rest @ ..] if !rest.is_empty() => {
                    return self.namespace(id, rest, request, body);
                }
                ["queues", id, "consumers", ref rest @ ..] => {
                    return self.consumers(method, id, rest, body.clone()).map(Answer::One);
                }
                ["d1", "database", ref rest @ ..] => (Database, rest),
                ["storage", "kv", "namespaces", ref rest @ ..] => (Namespace, rest),
                ["r2", "buckets", ref rest @ ..] => (Bucket, rest),
                ["queues", ref rest @ ..] => (Queue, rest),
                ["access", "policies", ref rest @ ..] => (Policy, rest),
                ["access", "apps", ref rest @ ..] => (Application, rest),
                _ => panic!("no route for {method} {}", request.path),
            },
            _ => panic!("no route for {method} {}", request.path),
        };
        let id = match rest {
            [name] if collection == Bucket => Some(
                text(&self.named(Bucket, name).ok_or_else(|| Bucket.missing())?["creation_date"]).to_owned(),
            ),
            _ => rest.first().map(|id| id.to_string()),
        };
        let item = match (method, id) {
            ("GET", None) => return Ok(self.list(collection, request)),
            ("POST", None) => self.create(collection, body.clone())?,
            ("GET", Some(id)) => self.item(collection, &id)?.clone(),
            ("PUT", Some(id)) => self.replace(collection, &id, body.clone())?,
            ("PATCH", Some(id)) => {
                let mut item = self.item(collection, &id)?.clone();
                item.as_object_mut().unwrap().extend(body.as_object().unwrap().clone());
                self.replace(collection, &id, item)?
            }
            ("DELETE", Some(id)) => return self.delete(collection, &id).map(Answer::One),
            _ => panic!("no route for {method} {}", request.path),
        };
        Ok(Answer::One(self.expanded(collection, &item)))
    }

    fn list(&self, collection: Collection, request: &Request) -> Answer {
        // A filter is a search, so it also finds longer names.
        let sought = parameter(request, "name").unwrap_or_default();
        let items = self.all(collection).filter(|item| text(&item[collection.shape().name]).contains(sought));
        let items: Vec<_> = items.collect();
        let page: usize = parameter(request, "page").map_or(1, |number| number.parse().unwrap());
        let shown = items.iter().skip((page - 1) * self.page_size).take(self.page_size);
        let shown: Vec<_> = shown.map(|item| self.expanded(collection, item)).collect();
        match collection {
            Route => Answer::One(json!(items)),
            Bucket => Answer::One(json!({ "buckets": shown })),
            _ => Answer::Page(
                shown,
                json!({ "page": page, "per_page": self.page_size, "total_count": items.len() }),
            ),
        }
    }

    fn expanded(&self, collection: Collection, item: &Value) -> Value {
        let mut shown = item.clone();
        match collection {
            Queue => shown["consumers"] = json!(self.named(Consumer, text(&item["queue_id"])).as_slice()),
            Application => {
                let policies =
                    each(&item["policies"]).flat_map(|policy| self.item(Policy, text(&policy["id"])));
                shown["policies"] = policies.cloned().collect();
            }
            _ => {}
        }
        shown
    }

    fn consumers(&mut self, method: &str, queue: &str, rest: &[&str], mut body: Value) -> Reply<Value> {
        self.item(Queue, queue)?;
        body["queue_id"] = queue.into();
        match (method, rest) {
            ("GET", []) => Ok(json!(self.named(Consumer, queue).as_slice())),
            ("POST", []) => self.create(Consumer, body),
            ("PUT", [id]) => self.replace(Consumer, id, body),
            ("DELETE", [id]) => self.delete(Consumer, id),
            _ => panic!("no route for {method} of consumers"),
        }
    }
}
