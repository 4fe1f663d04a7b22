//! An account with one database, one namespace and one bucket.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;
use std::rc::Rc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use mnemose_backup::{Backup, BackupError, Label, Stores, replace_database, take};
use mnemose_cloudflare::s3::{Object, Objects};
use mnemose_cloudflare::{Account, Page, Request, Response, Transport};
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::d1;

const PAGE: usize = 3;

pub enum Fate {
    Answered,
    /// The call has its effect, but its reply does not arrive.
    ReplyLost,
    /// The call has no effect and is not repeated, as if the program had died.
    Refused,
}

/// Runs before each call, given its number and its path and body.
type Hook = Box<dyn FnMut(&State, usize, &str) -> Fate>;

pub struct State {
    pub database: Connection,
    /// The value, and the key as it is listed.
    pub values: RefCell<BTreeMap<String, (Vec<u8>, Value)>>,
    pub objects: RefCell<BTreeMap<String, Object>>,
    /// How often bulk calls will yet fail on the first of their keys.
    pub bulk_failures: Cell<usize>,
    pub calls: Cell<usize>,
    pub longest_reply: Cell<usize>,
    hook: RefCell<Hook>,
}

#[derive(Clone)]
pub struct Cloud(Rc<State>);

impl std::ops::Deref for Cloud {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

pub fn label() -> Label {
    Label {
        environment: "prod".into(),
        account_id: "a".into(),
        release: Some("0.1.0".into()),
        taken_at: "2026-01-02T03:04:05Z".parse().unwrap(),
        sealed_key: Some("age\nfile".into()),
        key_id: Some("0f".into()),
        choices: serde_json::json!({ "profile": "prod", "admins": ["ops@example.com"] }),
        is_partial: false,
    }
}

impl Cloud {
    pub fn with(sql: &str) -> Self {
        let database = d1::open();
        database.execute_batch(sql).unwrap();
        Self(Rc::new(State {
            database,
            values: RefCell::default(),
            objects: RefCell::default(),
            bulk_failures: Cell::default(),
            calls: Cell::default(),
            longest_reply: Cell::default(),
            hook: RefCell::new(Box::new(|_, _, _| Fate::Answered)),
        }))
    }

    pub fn before_each_call(&self, hook: impl FnMut(&State, usize, &str) -> Fate + 'static) {
        self.calls.set(0);
        *self.hook.borrow_mut() = Box::new(hook);
    }

    pub fn account(&self) -> Account {
        Account::new("a", self.clone())
    }

    pub fn dump(&self) -> Vec<String> {
        d1::dump(&self.database)
    }

    pub async fn back_up_into(&self, folder: &Path) -> Result<Backup, BackupError> {
        let stores = Stores {
            account: &self.account(),
            objects: self,
            database: Some("d".into()),
            namespaces: [("config".into(), "n".into())].into(),
            buckets: [("reports".into(), "b".into())].into(),
        };
        take(&stores, label(), folder, &|_| {}).await
    }

    pub async fn back_up(&self) -> (Backup, TempDir) {
        let parent = TempDir::new().unwrap();
        (self.back_up_into(&parent.path().join("backup")).await.unwrap(), parent)
    }

    pub async fn restore_database(&self, backup: &Backup) -> Result<(), BackupError> {
        replace_database(&self.account(), "d", &backup.database()?.unwrap(), &|_| {}).await
    }

    fn fate(&self, call: &str) -> Fate {
        (self.hook.borrow_mut())(self, self.calls.replace(self.calls.get() + 1), call)
    }

    fn answer(&self, request: &Request, body: &Value) -> Response {
        let path = request.path.strip_prefix("/accounts/a/").unwrap();
        let mut values = self.values.borrow_mut();
        match path.strip_prefix("storage/kv/namespaces/n/") {
            None => d1::run(&self.database, body)
                .map_or_else(|error| refusal(7500, error), |rows| success(rows, None)),
            Some("keys") => {
                let cursor = request.query.iter().find(|(name, _)| *name == "cursor");
                let Page { items, next } = page(&values, cursor.map(|(_, cursor)| cursor.as_str()));
                success(items.iter().map(|key| values[key].1.clone()).collect(), next)
            }
            Some(bulk @ ("bulk" | "bulk/delete")) => {
                let failures = self.bulk_failures.replace(self.bulk_failures.get().saturating_sub(1));
                let (failed, done) = body.as_array().unwrap().split_at(failures.min(1));
                let key = |item: &Value| item.get("key").unwrap_or(item).as_str().unwrap().to_owned();
                for item in done {
                    values.remove(&key(item));
                    if bulk == "bulk" {
                        let mut listed = item.as_object().unwrap().clone();
                        assert_eq!(listed.remove("base64"), Some(json!(true)));
                        let value = BASE64_STANDARD.decode(listed.remove("value").unwrap().as_str().unwrap());
                        let name = listed.remove("key").unwrap();
                        listed.insert("name".into(), name);
                        values.insert(key(item), (value.unwrap(), listed.into()));
                    }
                }
                success(json!({ "unsuccessful_keys": failed.iter().map(key).collect::<Vec<_>>() }), None)
            }
            Some(rest) => {
                let key = percent_encoding::percent_decode_str(rest.strip_prefix("values/").unwrap());
                match values.get(key.decode_utf8().unwrap().as_ref()) {
                    Some((value, _)) => Response { status: 200, retry_after: None, body: value.clone() },
                    None => refusal(10009, "key not found"),
                }
            }
        }
    }
}

#[async_trait(?Send)]
impl Transport for Cloud {
    async fn send(&self, request: &Request) -> Result<Response, String> {
        let body = request.body.as_ref().map_or("null", |body| str::from_utf8(&body.bytes).unwrap());
        let fate = self.fate(&format!("{} {body}", request.path));
        if let Fate::Refused = fate {
            return Ok(refusal(10000, "refused"));
        }
        let response = self.answer(request, &serde_json::from_str(body).unwrap());
        self.longest_reply.update(|longest| longest.max(response.body.len()));
        if let Fate::ReplyLost = fate { Err("connection reset".into()) } else { Ok(response) }
    }
}

#[async_trait(?Send)]
impl Objects for Cloud {
    async fn list(&self, _: &str, cursor: Option<&str>) -> mnemose_cloudflare::Result<Page<Vec<String>>> {
        Ok(page(&self.objects.borrow(), cursor))
    }

    async fn get(&self, bucket: &str, key: &str) -> mnemose_cloudflare::Result<Option<Object>> {
        self.fate(&format!("/{bucket}/{key}"));
        Ok(self.objects.borrow().get(key).cloned())
    }

    async fn put(&self, _: &str, key: &str, object: &Object) -> mnemose_cloudflare::Result<()> {
        self.objects.borrow_mut().insert(key.into(), object.clone());
        Ok(())
    }

    async fn delete(&self, _: &str, keys: &[String]) -> mnemose_cloudflare::Result<()> {
        self.objects.borrow_mut().retain(|key, _| !keys.contains(key));
        Ok(())
    }
}

fn page<T>(store: &BTreeMap<String, T>, cursor: Option<&str>) -> Page<Vec<String>> {
    let after = store.range::<str, _>((cursor.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
    let items: Vec<_> = after.take(PAGE).map(|(key, _)| key.clone()).collect();
    Page { next: items.get(PAGE - 1).cloned(), items }
}

fn success(result: Value, cursor: Option<String>) -> Response {
    let body =
        format!(r#"{{"success":true,"result":{result},"result_info":{}}}"#, json!({ "cursor": cursor }));
    Response { status: 200, retry_after: None, body: body.into() }
}

fn refusal(code: u32, message: impl ToString) -> Response {
    let body = json!({ "success": false, "errors": [{ "code": code, "message": message.to_string() }] });
    Response { status: 400, retry_after: None, body: body.to_string().into() }
}

pub fn saved(backup: &Backup) -> Vec<String> {
    d1::dump(&Connection::open(backup.folder().join("database.sqlite")).unwrap())
}

/// The start of a statement that can select `n` from `numbers`, which counts from 1.
pub fn numbers(count: usize) -> String {
    format!("WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {count})")
}
