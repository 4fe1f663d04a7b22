//! Reads what exists in the account at a given set of addresses. It changes nothing.

mod contents;
mod workers;

use std::collections::{BTreeMap, BTreeSet};

pub use contents::Contents;
use futures::future::try_join_all;
use futures::try_join;
use mnemose_cloudflare::Account;
use mnemose_cloudflare::queues::Subscription;
use workers::Deployed;
pub use workers::Serving;

use crate::blueprint::{
    Blueprint, application_fields, consumer_fields, delivery_fields, dns_fields, policy_fields, route_fields,
};
use crate::release::GATEWAY;
use crate::resource::{Address, Fields, Kind, list};
use crate::settings::Environment;
use crate::state::{Claim, Ownership, State};
use crate::{Installer, Problem, Result};

#[derive(Debug, Clone, Default)]
pub struct Inventory {
    pub resources: BTreeMap<Address, Live>,
    /// By Worker's name. One whose traffic is split between versions is left out.
    pub serving: BTreeMap<String, Serving>,
    /// The Workers that each Worker binds.
    pub callees: BTreeMap<String, BTreeSet<String>>,
    /// The audience tag of each Access application, by domain.
    pub audiences: BTreeMap<String, String>,
    /// Who signs the account's Access JWTs, where Access is used.
    pub issuer: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Live {
    pub id: String,
    pub fields: Fields,
    /// A hostname does not say whose it is, so what stands there is adopted only if it bears this
    /// environment's mark. Everything else bears it in its name.
    pub is_unmarked: bool,
}

impl Live {
    fn new(id: impl Into<String>, fields: Fields) -> Self {
        Self { id: id.into(), fields, is_unmarked: false }
    }
}

impl Inventory {
    pub fn id_of(&self, address: &Address) -> Result<&str, Problem> {
        let missing = || Problem::new(format!("the {address} does not exist"), "run `mnemose install`");
        self.resources.get(address).map(|live| live.id.as_str()).ok_or_else(missing)
    }

    pub(crate) fn holds_data(&self) -> bool {
        self.resources.keys().any(|address| address.kind.holds_data())
    }

    /// How many Workers lead to this one through their bindings. A caller has fewer than what it binds.
    pub(crate) fn callers_of(&self, worker: &str) -> usize {
        let (mut reached, mut pending) = (BTreeSet::from([worker]), vec![worker]);
        while let Some(callee) = pending.pop() {
            let callers = self.callees.iter().filter(|(_, callees)| callees.contains(callee));
            pending
                .extend(callers.map(|(caller, _)| caller.as_str()).filter(|caller| reached.insert(caller)));
        }
        reached.len() - 1
    }

    /// Names the install key that the Workers were deployed with.
    pub(crate) fn key_id(&self) -> Option<String> {
        self.serving.values().find_map(|serving| serving.key_id.clone())
    }
}

type Found = Vec<(Address, Live)>;

struct Observer<'a> {
    account: &'a Account,
    environment: &'a Environment,
    owned: &'a Ownership,
    zone_id: Option<&'a str>,
    addresses: BTreeSet<Address>,
}

impl Installer {
    /// Looks at what should exist, and at what was ours before.
    pub(crate) async fn observe(&self, blueprint: &Blueprint, state: &State) -> Result<Inventory> {
        let zone_id = blueprint.choices.zone_id.as_deref().or(state.choices.zone_id.as_deref());
        let addresses = blueprint.resources.keys().cloned().chain(state.owned.addresses()).collect();
        Observer {
            account: &self.account,
            environment: &self.environment,
            owned: &state.owned,
            zone_id,
            addresses,
        }
        .observe()
        .await
    }

    pub(crate) async fn observe_owned(&self, state: &State) -> Result<Inventory> {
        let (zone_id, addresses) = (state.choices.zone_id.as_deref(), state.owned.addresses().collect());
        Observer {
            account: &self.account,
            environment: &self.environment,
            owned: &state.owned,
            zone_id,
            addresses,
        }
        .observe()
        .await
    }
}

impl Observer<'_> {
    async fn observe(&self) -> Result<Inventory> {
        let (stores, buckets, queues, dns, routes, (access, audiences, issuer)) = try_join!(
            self.stores(),
            self.buckets(),
            self.queues(),
            self.dns(),
            self.routes(),
            self.access()
        )?;
        let mut found: Found = [stores, buckets, queues, dns, routes, access].into_iter().flatten().collect();
        found.retain(|(address, _)| self.addresses.contains(address));
        // DNS records and Access policies may share a name. Ours goes last, and so takes the address.
        found.sort_by_key(|(address, live)| {
            (self.owned.claim_on(address) == Some(&Claim::Made(live.id.clone())), !live.is_unmarked)
        });
        let mut resources = BTreeMap::new();
        resources.extend(found);

        let workers = self.names(Kind::Worker).map(|name| Deployed::find(self.account, name));
        let workers: Vec<_> = try_join_all(workers).await?.into_iter().flatten().collect();
        // All are listed before any is described, since one may bind another.
        resources.extend(workers.iter().map(|worker| (Kind::Worker.named(worker.name), Live::default())));
        let mut inventory = Inventory { resources, audiences, issuer, ..Inventory::default() };
        for worker in workers {
            let name = worker.name;
            let (facts, serving) = worker.describe(&inventory.resources);
            inventory.resources.insert(Kind::Worker.named(name), Live::new(name, facts.fields()));
            inventory.serving.extend(serving.map(|serving| (name.to_owned(), serving)));
            inventory.callees.insert(name.to_owned(), worker.callees());
        }
        Ok(inventory)
    }

    fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.addresses.iter().filter(move |address| address.kind == kind).map(|address| address.name.as_str())
    }

    async fn stores(&self) -> Result<Found> {
        let (databases, namespaces) = try_join!(self.account.databases(), self.account.namespaces())?;
        let databases =
            databases.into_iter().map(|database| (Kind::Database.named(database.name), database.uuid));
        let namespaces =
            namespaces.into_iter().map(|namespace| (Kind::Namespace.named(namespace.title), namespace.id));
        Ok(databases.chain(namespaces).map(|(address, id)| (address, Live::new(id, Fields::new()))).collect())
    }

    async fn buckets(&self) -> Result<Found> {
        let buckets = try_join_all(self.names(Kind::Bucket).map(|name| self.account.bucket(name))).await?;
        let buckets = buckets.into_iter().flatten();
        Ok(buckets
            .map(|bucket| (Kind::Bucket.named(bucket.name), Live::new(bucket.creation_date, Fields::new())))
            .collect())
    }

    async fn queues(&self) -> Result<Found> {
        let mut found = Found::new();
        for queue in self.account.queues().await? {
            if let Some(consumer) = queue.consumers.into_iter().next() {
                let fields = consumer_fields(&Subscription {
                    worker: consumer.worker().unwrap_or("none (pulled over HTTP)").to_owned(),
                    dead_letter_queue: consumer.dead_letter_queue.filter(|name| !name.is_empty()),
                    settings: consumer.settings,
                });
                found
                    .push((Kind::Consumer.named(&queue.queue_name), Live::new(consumer.consumer_id, fields)));
            }
            let live = Live::new(queue.queue_id, delivery_fields(&queue.settings));
            found.push((Kind::Queue.named(queue.queue_name), live));
        }
        Ok(found)
    }

    async fn dns(&self) -> Result<Found> {
        let Some(zone) = self.zone_id else { return Ok(Found::new()) };
        let mark = Some(self.environment.dns_comment());
        let mut found = Found::new();
        for host in self.names(Kind::DnsRecord) {
            for record in self.account.address_records(zone, host).await? {
                let live = Live::new(&record.id, dns_fields(&record.entry));
                found.push((
                    Kind::DnsRecord.named(host),
                    Live { is_unmarked: record.entry.comment != mark, ..live },
                ));
            }
        }
        Ok(found)
    }

    async fn routes(&self) -> Result<Found> {
        let Some(zone) = self.zone_id else { return Ok(Found::new()) };
        let gateway = Some(self.environment.name_of(GATEWAY));
        let routes = self.account.routes(zone).await?.into_iter().map(|route| {
            let live = Live::new(route.id, route_fields(&list(&route.script)));
            (Kind::Route.named(route.pattern), Live { is_unmarked: route.script != gateway, ..live })
        });
        Ok(routes.collect())
    }

    async fn access(&self) -> Result<(Found, BTreeMap<String, String>, Option<String>)> {
        if self.names(Kind::AccessPolicy).chain(self.names(Kind::AccessApplication)).next().is_none() {
            return Ok(Default::default());
        }
        let account = self.account;
        let (policies, applications, team) =
            try_join!(account.access_policies(), account.access_applications(), account.team_domain())?;
        let policies = policies.iter().map(|policy| {
            let live = Live::new(&policy.id, policy_fields(&policy.decision, &policy.subjects()));
            (Kind::AccessPolicy.named(&policy.name), live)
        });
        let found = applications.iter().map(|app| {
            let live = Live::new(
                &app.id,
                application_fields(&app.name, app.policies.iter().map(|policy| &policy.name)),
            );
            let is_unmarked = app.name != self.environment.name_of("console");
            (Kind::AccessApplication.named(&app.domain), Live { is_unmarked, ..live })
        });
        let found = policies.chain(found).collect();
        Ok((
            found,
            applications.into_iter().map(|app| (app.domain, app.aud)).collect(),
            Some(format!("https://{team}")),
        ))
    }
}
