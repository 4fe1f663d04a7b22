use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use crate::account::{codes, found};
use crate::{Account, Method, Request, Result};

const MISSING: &[u32] = &[10007, 10090];
pub const SECRETS_CHANGED: &[u32] = &[10220];

#[derive(Debug, Clone, Deserialize)]
pub struct Share {
    pub version_id: String,
    pub percentage: f64,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Version {
    pub id: String,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
    pub resources: Resources,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Resources {
    #[serde(default)]
    pub bindings: Vec<Binding>,
    #[serde(default)]
    pub script_runtime: Runtime,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Runtime {
    pub compatibility_date: String,
    pub compatibility_flags: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Binding {
    pub name: String,
    #[serde(flatten)]
    pub target: Target,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Target {
    Assets,
    /// Replies name the database in either field, or in both.
    D1 {
        id: Option<String>,
        database_id: Option<String>,
    },
    KvNamespace {
        namespace_id: String,
    },
    PlainText {
        text: String,
    },
    Queue {
        queue_name: String,
    },
    R2Bucket {
        bucket_name: String,
    },
    SecretText,
    Service {
        service: String,
        entrypoint: Option<String>,
    },
    #[serde(other)]
    Other,
}

/// Whether a Worker answers on workers.dev.
#[derive(Debug, Clone, Deserialize)]
pub struct Exposure {
    pub enabled: bool,
    #[serde(default)]
    pub previews_enabled: bool,
}

impl Version {
    /// What `wrangler deploy --message` said of this version.
    pub fn message(&self) -> Option<&str> {
        self.annotations.get("workers/message").map(String::as_str)
    }
}

impl Account {
    /// The account's name under workers.dev, if it has registered one.
    pub async fn workers_subdomain(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Reply {
            subdomain: String,
        }
        let reply =
            found(self.call::<Reply>(Request::get(self.path("workers/subdomain"))).await, codes(MISSING))?;
        Ok(reply.map(|reply| reply.subdomain))
    }

    /// The versions that serve a Worker's traffic now, or `None` when there is no such Worker.
    pub async fn traffic(&self, worker: &str) -> Result<Option<Vec<Share>>> {
        #[derive(Deserialize)]
        struct Reply {
            deployments: Vec<Deployment>,
        }
        #[derive(Deserialize)]
        struct Deployment {
            versions: Vec<Share>,
        }
        let request = Request::get(self.script_path(worker, "/deployments"));
        let reply = found(self.call::<Reply>(request).await, codes(MISSING))?;
        Ok(reply
            .map(|reply| reply.deployments.into_iter().take(1).flat_map(|newest| newest.versions).collect()))
    }

    pub async fn version(&self, worker: &str, id: &str) -> Result<Version> {
        self.call(Request::get(self.script_path(worker, &format!("/versions/{id}")))).await
    }

    /// Sends all traffic to one version. Never forced, so it fails if secrets have changed since.
    pub async fn deploy_version(&self, worker: &str, id: &str) -> Result<()> {
        let body = json!({ "strategy": "percentage", "versions": [{ "version_id": id, "percentage": 100 }] });
        self.perform(
            Request::json(Method::POST, self.script_path(worker, "/deployments"), &body).idempotent(),
        )
        .await
    }

    pub async fn crons(&self, worker: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Reply {
            schedules: Vec<Schedule>,
        }
        #[derive(Deserialize)]
        struct Schedule {
            cron: String,
        }
        let reply: Reply = self.call(Request::get(self.script_path(worker, "/schedules"))).await?;
        Ok(reply.schedules.into_iter().map(|schedule| schedule.cron).collect())
    }

    pub async fn exposure(&self, worker: &str) -> Result<Exposure> {
        self.call(Request::get(self.script_path(worker, "/subdomain"))).await
    }

    /// Never forced, so it fails while another Worker is bound to this one.
    pub async fn delete_worker(&self, worker: &str) -> Result<()> {
        found(self.perform(Request::delete(self.script_path(worker, ""))).await, codes(MISSING)).map(drop)
    }

    fn script_path(&self, worker: &str, rest: &str) -> String {
        self.path(format_args!("workers/scripts/{worker}{rest}"))
    }
}
