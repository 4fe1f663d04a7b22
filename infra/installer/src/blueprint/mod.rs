//! What an environment should consist of.
//!
//! The Workers' wrangler configs are the one description of the platform: whatever they bind or
//! consume is provisioned.

mod site;
mod worker;

use std::collections::BTreeMap;

use mnemose_cloudflare::queues::{Delivery, Subscription};
use mnemose_cloudflare::zones::DnsEntry;
use mnemose_domain::system::{CONSOLE_URL_VARIABLE, ENVIRONMENT_VARIABLE, ISSUER_VARIABLE};
pub use site::Site;
use url::Url;
pub use worker::{KEY_ID_VARIABLE, Worker, WorkerFacts};

use crate::Problem;
use crate::recovery::Keying;
use crate::release::{GATEWAY, Release};
use crate::resource::{Address, Fields, Kind, fields, list};
use crate::settings::{Choices, Environment};

#[derive(Debug, Clone)]
pub struct Blueprint {
    pub environment: Environment,
    pub choices: Choices,
    pub site: Site,
    pub resources: BTreeMap<Address, Resource>,
}

#[derive(Debug, Clone)]
pub enum Resource {
    Database,
    Namespace,
    Bucket,
    Queue,
    AccessPolicy { emails: Vec<String> },
    AccessApplication { name: String, policy: String },
    Worker(Box<Worker>),
    Consumer(Subscription),
    DnsRecord(DnsEntry),
    Route { worker: String },
}

impl Blueprint {
    pub fn draw(
        release: &Release,
        environment: &Environment,
        choices: &Choices,
        site: Site,
    ) -> Result<Self, Problem> {
        let mut resources = BTreeMap::new();
        for bundle in &release.bundles {
            let worker = Worker::draw(release, bundle, environment, choices)?;
            resources.extend(worker.dependencies());
            resources.insert(
                Kind::Worker.named(environment.name_of(bundle.role)),
                Resource::Worker(worker.into()),
            );
        }
        if choices.zone_id.is_some() {
            for host in [&site.api_host, &site.console_host] {
                let route = Resource::Route { worker: environment.name_of(GATEWAY) };
                resources.insert(Kind::Route.named(format!("{host}/*")), route);
                resources
                    .insert(Kind::DnsRecord.named(host), Resource::DnsRecord(placeholder(host, environment)));
            }
        }
        if choices.uses_access() {
            let policy = environment.name_of("admins");
            let emails = choices.admins.union(&choices.admitted).cloned().collect();
            resources.insert(Kind::AccessPolicy.named(&policy), Resource::AccessPolicy { emails });
            let application = Resource::AccessApplication { name: environment.name_of("console"), policy };
            resources.insert(Kind::AccessApplication.named(&site.console_host), application);
        }
        Ok(Self { environment: environment.clone(), choices: choices.clone(), site, resources })
    }

    /// Tells the Workers that ask which environment they serve and where it is reached, which on a
    /// local Cloudflare is not its hostnames.
    pub(crate) fn reached_at(mut self, api: &Url, console: &Url) -> Self {
        let variables = [
            (ENVIRONMENT_VARIABLE, self.environment.to_string()),
            (ISSUER_VARIABLE, api.origin().ascii_serialization()),
            (CONSOLE_URL_VARIABLE, console.origin().ascii_serialization()),
        ];
        for resource in self.resources.values_mut() {
            let Resource::Worker(worker) = resource else { continue };
            for (name, value) in &variables {
                if worker.has_variable(name) {
                    worker.set_variable(name, value.clone());
                }
            }
        }
        self
    }

    /// Says which install key the Workers should hold, which is known only once they are observed.
    pub(crate) fn keyed(mut self, keying: &Keying) -> Self {
        for resource in self.resources.values_mut() {
            if let Resource::Worker(worker) = resource {
                worker.set_key(keying);
            }
        }
        self
    }

    /// Only `destroy` deletes a data store, even one that no Worker binds any more.
    pub(crate) fn keeps(&self, address: &Address) -> bool {
        self.resources.contains_key(address) || address.kind.holds_data()
    }

    pub fn workers(&self) -> impl Iterator<Item = (&Address, &Worker)> {
        self.resources.iter().filter_map(|(address, resource)| match resource {
            Resource::Worker(worker) => Some((address, worker.as_ref())),
            _ => None,
        })
    }
}

impl Environment {
    pub fn database(&self) -> Address {
        Kind::Database.named(format!("mnemose-{self}"))
    }

    pub fn config_namespace(&self) -> Address {
        Kind::Namespace.named(self.name_of("config"))
    }

    /// Marks a DNS record as this environment's, so that it can be told apart when the state is lost.
    pub(crate) fn dns_comment(&self) -> String {
        format!("Mnemose environment {self}")
    }
}

/// A route needs a proxied record. `100::` discards traffic, so none can pass the Worker by.
fn placeholder(host: &str, environment: &Environment) -> DnsEntry {
    let comment = Some(environment.dns_comment());
    DnsEntry { kind: "AAAA".into(), name: host.into(), content: "100::".into(), proxied: true, comment }
}

impl Resource {
    pub fn fields(&self) -> Fields {
        match self {
            Self::Database | Self::Namespace | Self::Bucket => Fields::new(),
            Self::Queue => delivery_fields(&Delivery::default()),
            Self::AccessPolicy { emails } => policy_fields("allow", emails),
            Self::AccessApplication { name, policy } => application_fields(name, [policy]),
            Self::Worker(worker) => worker.facts.fields(),
            Self::Consumer(subscription) => consumer_fields(subscription),
            Self::DnsRecord(entry) => dns_fields(entry),
            Self::Route { worker } => route_fields(worker),
        }
    }
}

// Observation describes what it finds with these same functions, so the two cannot drift apart.

pub(crate) fn delivery_fields(delivery: &Delivery) -> Fields {
    fields([("delivery_delay", &delivery.delivery_delay), ("delivery_paused", &delivery.delivery_paused)])
}

pub(crate) fn policy_fields(decision: &str, subjects: &[String]) -> Fields {
    fields([("decision", &decision), ("include", &list(subjects))])
}

pub(crate) fn application_fields<'a>(name: &str, policies: impl IntoIterator<Item = &'a String>) -> Fields {
    fields([("name", &name), ("policies", &list(policies))])
}

pub(crate) fn consumer_fields(Subscription { worker, dead_letter_queue, settings }: &Subscription) -> Fields {
    fields([
        ("worker", worker),
        ("dead_letter_queue", &list(dead_letter_queue)),
        ("batch_size", &settings.batch_size),
        ("max_retries", &settings.max_retries),
        ("max_wait_time_ms", &settings.max_wait_time_ms),
        ("retry_delay", &settings.retry_delay),
    ])
}

pub(crate) fn dns_fields(entry: &DnsEntry) -> Fields {
    let comment = list(&entry.comment);
    fields([
        ("type", &entry.kind),
        ("content", &entry.content),
        ("proxied", &entry.proxied),
        ("comment", &comment),
    ])
}

pub(crate) fn route_fields(worker: &str) -> Fields {
    fields([("worker", &worker)])
}
