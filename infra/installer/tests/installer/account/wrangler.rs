//! Wrangler, as the separate calls that it makes for a rendered config.

use std::fs;
use std::path::Path;

use async_trait::async_trait;
use mnemose_cloudflare::wrangler::{Secrets, Wrangler, WranglerError};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::Collection::{Bucket, Database, Namespace, Queue};
use super::collections::{each, text};
use super::workers::Version;
use super::{Channel, Cloud, Refusal, Reply, Wire};

#[async_trait(?Send)]
impl Wrangler for Wire {
    async fn deploy(&self, config: &Path, message: &str, secrets: &Secrets) -> Result<(), WranglerError> {
        let config: Value = serde_json::from_slice(&fs::read(config)?).unwrap();
        let name = text(&config["name"]);
        let version = Version {
            code: fs::read_to_string(text(&config["main"]))?,
            message: Some(message.into()),
            compatibility_date: text(&config["compatibility_date"]).into(),
            bindings: bindings(&config),
            secrets: secrets
                .iter()
                .map(|(&name, value)| (name.into(), value.expose_secret().into()))
                .collect(),
        };
        self.step(format!("upload {name}"), |cloud| {
            if let Some(binding) = version.bindings.iter().find(|binding| !cloud.can_bind(binding)) {
                return Err(Refusal::new(400, 10021, format!("cannot bind {binding}")));
            }
            cloud.workers.entry(name.into()).or_default().deploy(version.clone());
            Ok(())
        })
        .await?;
        self.step(format!("set workers.dev for {name}"), |cloud| {
            let worker = cloud.worker(name)?;
            worker.workers_dev = config["workers_dev"].as_bool().unwrap_or(true);
            worker.preview_urls = config["preview_urls"].as_bool().unwrap_or(worker.workers_dev);
            Ok(())
        })
        .await?;
        let Some(crons) = config["triggers"]["crons"].as_array() else { return Ok(()) };
        self.step(format!("set the crons of {name}"), |cloud| {
            cloud.worker(name)?.crons = crons.iter().map(|cron| text(cron).into()).collect();
            Ok(())
        })
        .await
    }
}

impl Wire {
    async fn step<T>(
        &self,
        label: String,
        effect: impl Fn(&mut Cloud) -> Reply<T>,
    ) -> Result<T, WranglerError> {
        let outcome = self.carry(Channel::Wrangler, label, true, effect).await;
        outcome.map_err(|mishap| WranglerError::Failed(mishap.to_string()))
    }
}

impl Cloud {
    pub(super) fn can_bind(&self, binding: &Value) -> bool {
        match text(&binding["type"]) {
            "d1" => self.item(Database, text(&binding["id"])).is_ok(),
            "kv_namespace" => self.item(Namespace, text(&binding["namespace_id"])).is_ok(),
            "r2_bucket" => self.named(Bucket, text(&binding["bucket_name"])).is_some(),
            "queue" => self.named(Queue, text(&binding["queue_name"])).is_some(),
            "service" => self.workers.contains_key(text(&binding["service"])),
            _ => true,
        }
    }
}

fn bindings(config: &Value) -> Vec<Value> {
    let stores = [
        (&config["d1_databases"], "d1", "database_id", "id"),
        (&config["kv_namespaces"], "kv_namespace", "id", "namespace_id"),
        (&config["r2_buckets"], "r2_bucket", "bucket_name", "bucket_name"),
        (&config["queues"]["producers"], "queue", "queue", "queue_name"),
        (&config["services"], "service", "service", "service"),
    ];
    let stores = stores.into_iter().flat_map(|(declared, kind, from, to)| {
        each(declared)
            .map(move |binding| json!({ "name": binding["binding"], "type": kind, to: binding[from] }))
    });
    let variables = config["vars"].as_object().into_iter().flatten();
    let variables =
        variables.map(|(name, value)| json!({ "name": name, "type": "plain_text", "text": value }));
    let assets = config.get("assets").map(|assets| json!({ "name": assets["binding"], "type": "assets" }));
    stores.chain(variables).chain(assets).collect()
}
