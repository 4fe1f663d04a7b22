//! A Worker's wrangler config, from the release's template to the file that wrangler is given.

use std::collections::BTreeMap;

use mnemose_cloudflare::queues::{ConsumerSettings, Subscription};
use mnemose_domain::key::{KEY_SECRET, PAD_SECRET};
use mnemose_domain::system::{BUILD_VARIABLE, EXECUTORS_VARIABLE, PROFILE_VARIABLE};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Resource;
use crate::Problem;
use crate::recovery::Keying;
use crate::release::{Bundle, GATEWAY, Release, unreadable};
use crate::resource::{Address, Fields, Kind, fields, list};
use crate::settings::{Choices, Environment};

/// Cloudflare never shows a secret, so this says which install key a Worker holds.
pub const KEY_ID_VARIABLE: &str = "MNEMOSE_KEY_ID";

#[derive(Debug, Clone)]
pub struct Worker {
    pub role: &'static str,
    /// What the Worker says of itself when it answers.
    pub build: String,
    pub facts: WorkerFacts,
    /// The config, with names where ids belong.
    config: Value,
    declared: Declared,
}

/// What can be read back from a deployed Worker.
#[derive(Debug, Clone, Default)]
pub struct WorkerFacts {
    pub code: String,
    pub compatibility_date: String,
    pub compatibility_flags: Vec<String>,
    pub bindings: BTreeMap<String, String>,
    pub crons: Vec<String>,
    pub workers_dev: bool,
    pub preview_urls: bool,
}

/// The parts of a wrangler config that the installer acts on.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Declared {
    name: String,
    compatibility_date: String,
    compatibility_flags: Vec<String>,
    vars: BTreeMap<String, String>,
    d1_databases: Vec<Binding>,
    kv_namespaces: Vec<Binding>,
    r2_buckets: Vec<Binding>,
    queues: Queues,
    services: Vec<Binding>,
    assets: Option<Assets>,
    triggers: Triggers,
}

#[derive(Debug, Clone, Deserialize)]
struct Binding {
    binding: String,
    #[serde(
        alias = "database_name",
        alias = "bucket_name",
        alias = "queue",
        alias = "service",
        alias = "id"
    )]
    target: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Queues {
    producers: Vec<Binding>,
    consumers: Vec<Consumer>,
}

#[derive(Debug, Clone, Deserialize)]
struct Consumer {
    queue: String,
    max_batch_size: u32,
    max_batch_timeout: u32,
    max_retries: u32,
    retry_delay: u32,
    dead_letter_queue: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
struct Assets {
    binding: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Triggers {
    crons: Vec<String>,
}

impl WorkerFacts {
    pub const ASSETS: &str = "static assets";
    pub const SECRET: &str = "secret";

    pub fn fields(&self) -> Fields {
        let mut all = fields([
            ("code", &self.code),
            ("compatibility_date", &self.compatibility_date),
            ("compatibility_flags", &list(&self.compatibility_flags)),
            ("crons", &list(&self.crons)),
            ("workers_dev", &self.workers_dev),
            ("preview_urls", &self.preview_urls),
        ]);
        all.extend(self.bindings.iter().map(|(name, target)| (format!("binding.{name}"), target.clone())));
        all
    }
}

impl Worker {
    pub(super) fn draw(
        release: &Release,
        bundle: &Bundle,
        environment: &Environment,
        choices: &Choices,
    ) -> Result<Self, Problem> {
        let workers_dev = bundle.role == GATEWAY && choices.zone_id.is_none();
        let folder = release.config_folder();
        let mut config = bundle.template.clone();
        rename(&mut config, environment);
        for path in ["/main", "/assets/directory", "/d1_databases/0/migrations_dir"] {
            if let Some(Value::String(path)) = config.pointer_mut(path) {
                *path = folder.join(&path).display().to_string();
            }
        }
        config["workers_dev"] = json!(workers_dev);
        config["preview_urls"] = json!(false);
        config["vars"][BUILD_VARIABLE] = json!(bundle.digest);
        config["vars"][PROFILE_VARIABLE] = json!(choices.profile);
        if bundle.role == GATEWAY {
            let admission = if choices.refuses_executors { "refused" } else { "allowed" };
            config["vars"][EXECUTORS_VARIABLE] = json!(admission);
        }
        let declared =
            Declared::deserialize(&config).map_err(|error| unreadable(&folder.join(bundle.role), error))?;
        // Wrangler removes a cron only when it is given a list, and never removes a consumer.
        config["triggers"]["crons"] = json!(declared.triggers.crons);
        // The list is for `wrangler dev`. The installer sets and checks secrets itself.
        config.as_object_mut().and_then(|config| config.remove("secrets"));
        if let Some(queues) = config.get_mut("queues").and_then(Value::as_object_mut) {
            queues.remove("consumers");
        }

        let mut bindings = declared.vars.clone();
        bindings.extend(declared.bound().map(|(name, target)| (name.to_owned(), target.to_string())));
        bindings.extend(
            declared.assets.iter().map(|assets| (assets.binding.clone(), WorkerFacts::ASSETS.into())),
        );
        bindings.insert(KEY_SECRET.into(), WorkerFacts::SECRET.into());
        let facts = WorkerFacts {
            code: bundle.digest.clone(),
            compatibility_date: declared.compatibility_date.clone(),
            compatibility_flags: declared.compatibility_flags.clone(),
            bindings,
            crons: declared.triggers.crons.clone(),
            workers_dev,
            preview_urls: false,
        };
        Ok(Self { role: bundle.role, build: bundle.digest.clone(), facts, config, declared })
    }

    pub(super) fn set_variable(&mut self, name: &str, value: String) {
        self.config["vars"][name] = json!(value);
        self.facts.bindings.insert(name.into(), value);
    }

    pub(super) fn has_variable(&self, name: &str) -> bool {
        self.declared.vars.contains_key(name)
    }

    /// The other Workers that it binds, without which Cloudflare refuses its upload.
    pub(crate) fn callees(&self) -> impl Iterator<Item = Address> {
        let others = self.declared.services.iter().filter(|binding| binding.target != self.declared.name);
        others.map(|binding| Kind::Worker.named(&binding.target))
    }

    pub(super) fn set_key(&mut self, keying: &Keying) {
        self.set_variable(KEY_ID_VARIABLE, keying.id());
        if keying.known().is_none() && self.role == GATEWAY {
            self.facts
                .bindings
                .insert(PAD_SECRET.into(), "a new secret, with which to recover the key".into());
        }
    }

    /// The stores and queues that this Worker binds or consumes, and its subscriptions.
    pub(super) fn dependencies(&self) -> Vec<(Address, Resource)> {
        let resource = |kind| match kind {
            Kind::Database => Resource::Database,
            Kind::Namespace => Resource::Namespace,
            Kind::Bucket => Resource::Bucket,
            _ => Resource::Queue,
        };
        let bound = self.declared.bound().filter(|(_, target)| target.kind != Kind::Worker);
        let mut all: Vec<_> = bound.map(|(_, target)| (target.clone(), resource(target.kind))).collect();
        for consumer in &self.declared.queues.consumers {
            let queues = consumer.dead_letter_queue.iter().chain([&consumer.queue]);
            all.extend(queues.map(|name| (Kind::Queue.named(name), Resource::Queue)));
            let subscription = Subscription {
                worker: self.declared.name.clone(),
                dead_letter_queue: consumer.dead_letter_queue.clone(),
                settings: ConsumerSettings {
                    batch_size: consumer.max_batch_size,
                    max_retries: consumer.max_retries,
                    max_wait_time_ms: consumer.max_batch_timeout * 1000,
                    retry_delay: consumer.retry_delay,
                },
            };
            all.push((Kind::Consumer.named(&consumer.queue), Resource::Consumer(subscription)));
        }
        all
    }

    /// The config that wrangler deploys from.
    pub fn render<E>(&self, id_of: impl Fn(&Address) -> Result<String, E>) -> Result<Value, E> {
        let mut config = self.config.clone();
        for (index, database) in self.declared.d1_databases.iter().enumerate() {
            config["d1_databases"][index]["database_id"] =
                id_of(&Kind::Database.named(&database.target))?.into();
        }
        for (index, namespace) in self.declared.kv_namespaces.iter().enumerate() {
            config["kv_namespaces"][index]["id"] = id_of(&Kind::Namespace.named(&namespace.target))?.into();
        }
        Ok(config)
    }
}

impl Declared {
    fn bound(&self) -> impl Iterator<Item = (&str, Address)> {
        let kinds = [
            (Kind::Database, &self.d1_databases),
            (Kind::Namespace, &self.kv_namespaces),
            (Kind::Bucket, &self.r2_buckets),
            (Kind::Queue, &self.queues.producers),
            (Kind::Worker, &self.services),
        ];
        kinds.into_iter().flat_map(|(kind, bindings)| {
            bindings.iter().map(move |binding| (binding.binding.as_str(), kind.named(&binding.target)))
        })
    }
}

/// Templates are written for the environment `local`, so that `wrangler dev` can use them as they are.
fn rename(value: &mut Value, environment: &Environment) {
    match value {
        Value::String(text) if text.starts_with("mnemose-") => {
            if let Some(stem) = text.strip_suffix("-local") {
                *text = format!("{stem}-{environment}");
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rename(item, environment)),
        Value::Object(members) => members.values_mut().for_each(|member| rename(member, environment)),
        _ => {}
    }
}
