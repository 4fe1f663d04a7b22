//! Workers, with their versions and the secrets that each version holds.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Collection::Consumer;
use super::collections::text;
use super::{Cloud, Refusal, Reply};

#[derive(Clone, Default)]
pub struct Worker {
    /// A version's id is its index.
    pub versions: Vec<Version>,
    serving: usize,
    pub crons: Vec<String>,
    pub workers_dev: bool,
    pub preview_urls: bool,
}

#[derive(Clone, Default)]
pub struct Version {
    pub code: String,
    pub message: Option<String>,
    pub compatibility_date: String,
    pub bindings: Vec<Value>,
    pub secrets: BTreeMap<String, String>,
}

impl Worker {
    pub fn serving(&self) -> &Version {
        &self.versions[self.serving]
    }

    /// Adds a version, which inherits the secrets that it does not set, and sends it all traffic.
    pub fn deploy(&mut self, mut version: Version) {
        let inherited = self.versions.last().map(|latest| latest.secrets.clone()).unwrap_or_default();
        version.secrets = inherited.into_iter().chain(version.secrets).collect();
        self.versions.push(version);
        self.serving = self.versions.len() - 1;
    }
}

impl Version {
    pub fn bound(&self, binding: &str, field: &str) -> &str {
        self.bindings.iter().find(|it| it["name"] == binding).map_or("", |binding| text(&binding[field]))
    }
}

impl Cloud {
    /// Replaces the code and keeps the rest, as the dashboard's editor does.
    pub fn upload_by_hand(&mut self, name: &str) -> &mut Version {
        let worker = self.workers.entry(name.into()).or_default();
        let earlier = worker.versions.last().cloned().unwrap_or_default();
        worker.deploy(Version { code: "by hand".into(), message: None, ..earlier });
        worker.versions.last_mut().unwrap()
    }

    pub(super) fn worker(&mut self, name: &str) -> Reply<&mut Worker> {
        self.workers.get_mut(name).ok_or_else(|| Refusal::new(404, 10007, "no such Worker"))
    }

    pub(super) fn script(&mut self, method: &str, path: &[&str], body: &Value) -> Reply<Value> {
        let [name, rest @ ..] = path else {
            return Ok(self.workers.keys().map(|name| json!({ "id": name })).collect());
        };
        let consumes = self.all(Consumer).any(|consumer| consumer["script_name"] == *name);
        let mut bindings = self.workers.values().flat_map(|worker| &worker.serving().bindings);
        let is_bound = bindings.any(|binding| binding["service"] == *name);
        let worker = self.worker(name)?;
        Ok(match (method, rest) {
            ("DELETE", []) if consumes => return Err(Refusal::new(403, 10064, "it consumes a queue")),
            ("DELETE", []) if is_bound => return Err(Refusal::new(400, 10142, "another Worker binds it")),
            ("DELETE", []) => {
                self.workers.remove(*name);
                Value::Null
            }
            ("GET", ["deployments"]) => {
                let share = json!({ "version_id": worker.serving.to_string(), "percentage": 100 });
                json!({ "deployments": [{ "versions": [share] }] })
            }
            ("POST", ["deployments"]) => {
                let index: usize = text(&body["versions"][0]["version_id"]).parse().unwrap();
                if worker.versions[index].secrets != worker.serving().secrets {
                    return Err(Refusal::new(400, 10220, "secrets have changed"));
                }
                worker.serving = index;
                json!({})
            }
            ("GET", ["versions", id]) => {
                let version = &worker.versions[id.parse::<usize>().unwrap()];
                let secrets =
                    version.secrets.keys().map(|name| json!({ "name": name, "type": "secret_text" }));
                let bindings: Value = version.bindings.iter().cloned().chain(secrets).collect();
                let runtime = json!({ "compatibility_date": version.compatibility_date });
                let annotations: BTreeMap<_, _> =
                    version.message.iter().map(|it| ("workers/message", it)).collect();
                let resources = json!({ "bindings": bindings, "script_runtime": runtime });
                json!({ "id": id, "annotations": annotations, "resources": resources })
            }
            ("GET", ["schedules"]) => {
                json!({ "schedules": worker.crons.iter().map(|cron| json!({ "cron": cron })).collect::<Value>() })
            }
            ("GET", ["subdomain"]) => {
                json!({ "enabled": worker.workers_dev, "previews_enabled": worker.preview_urls })
            }
            _ => panic!("no route for {method} {path:?}"),
        })
    }
}
