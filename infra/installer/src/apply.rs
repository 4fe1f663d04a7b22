//! Carries out a plan's changes to resources. It makes no choices: those were the plan's.

use std::fs;
use std::path::PathBuf;

use futures::future::join_all;
use mnemose_cloudflare::queues::Delivery;
use mnemose_cloudflare::{s3, wrangler};

use crate::blueprint::{Blueprint, Resource, Worker};
use crate::observe::{Inventory, Live, Serving};
use crate::plan::{Action, Change, Plan};
use crate::recovery::Keying;
use crate::report::Recorder;
use crate::resource::{Address, Kind};
use crate::state::{Claim, Lease};
use crate::{Error, Installer, Problem, Proposal, Result};

pub(crate) struct Applier<'a> {
    installer: &'a Installer,
    blueprint: &'a Blueprint,
    plan: &'a Plan,
    keying: &'a Keying,
    /// As observed, with the ids of what has been created since.
    pub inventory: Inventory,
    lease: &'a Lease<'a>,
    recorder: &'a Recorder<'a>,
}

impl<'a> Applier<'a> {
    pub fn new(
        installer: &'a Installer,
        proposal: &'a Proposal,
        lease: &'a Lease,
        recorder: &'a Recorder,
    ) -> Self {
        let Proposal { blueprint, plan, keying, inventory, .. } = proposal;
        Self { installer, blueprint, plan, keying, inventory: inventory.clone(), lease, recorder }
    }

    /// Access comes first, so that the console's host is never served unguarded.
    pub async fn provision(&mut self) -> Result<()> {
        self.stage(&[Kind::Database, Kind::Namespace, Kind::Bucket, Kind::Queue, Kind::AccessPolicy]).await?;
        self.stage(&[Kind::AccessApplication]).await?;
        self.render_configs()
    }

    /// Migrations come first, so that code never meets an older schema.
    pub async fn deploy(&mut self) -> Result<()> {
        self.migrate().await?;
        self.upload_workers().await?;
        self.stage(&[Kind::Consumer, Kind::DnsRecord, Kind::Route]).await
    }

    /// Uploads again each Worker that lacks a key which has only now been recovered.
    pub async fn hand_out(&self, keying: &Keying, inventory: &Inventory) -> Result<()> {
        for (Address { name, .. }, worker) in self.blueprint.workers() {
            if !inventory.serving.get(name).is_some_and(|serving| serving.holds_key) {
                self.upload(name, worker, keying.secrets_for(worker.role, None)).await?;
            }
        }
        Ok(())
    }

    /// A Worker waits only for those that it binds and that do not exist yet.
    async fn upload_workers(&mut self) -> Result<()> {
        let mut due = self.due(&[Kind::Worker]);
        while !due.is_empty() {
            let exists = |callee: Address| self.inventory.resources.contains_key(&callee);
            let (waiting, ready): (Vec<_>, Vec<_>) = due.into_iter().partition(
                |(_, resource)| matches!(resource, Resource::Worker(worker) if !worker.callees().all(exists)),
            );
            if ready.is_empty() {
                // No order can help, and Cloudflare's refusal names the binding.
                return self.make(&waiting).await;
            }
            self.make(&ready).await?;
            due = waiting;
        }
        Ok(())
    }

    async fn stage(&mut self, kinds: &[Kind]) -> Result<()> {
        self.make(&self.due(kinds)).await
    }

    fn due(&self, kinds: &[Kind]) -> Vec<(&'a Change, &'a Resource)> {
        let (blueprint, plan) = (self.blueprint, self.plan);
        let due = plan
            .changes
            .iter()
            .filter(|change| kinds.contains(&change.address.kind) && change.action != Action::Restore);
        due.filter_map(|change| Some((change, blueprint.resources.get(&change.address)?))).collect()
    }

    /// Makes these changes all at once. None is cut short when another fails, so that the state knows
    /// of everything that was made.
    async fn make(&mut self, due: &[(&Change, &Resource)]) -> Result<()> {
        if due.is_empty() {
            return Ok(());
        }
        let this = &*self;
        let outcomes = join_all(due.iter().map(async |&(change, resource)| {
            let id = this.apply(change, resource).await?;
            this.recorder.changed(change.done());
            Ok((&change.address, id))
        }));
        let outcomes: Vec<Result<_>> = outcomes.await;

        let made = || outcomes.iter().flatten();
        self.lease
            .update(|state| {
                made().for_each(|(address, id)| state.owned.claim(address, Claim::Made(id.clone())))
            })
            .await?;
        for (address, id) in made() {
            self.inventory.resources.insert((*address).clone(), Live { id: id.clone(), ..Live::default() });
        }
        outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))
    }

    /// Gives the resource's id.
    async fn apply(&self, change: &Change, resource: &Resource) -> Result<String> {
        let account = &self.installer.account;
        let name = &change.address.name;
        let location = self.blueprint.choices.location.as_deref();
        let zone = self.blueprint.choices.zone_id.as_deref().unwrap_or_default();
        let id_of = |kind: Kind, name: &str| self.inventory.id_of(&kind.named(name));
        let existing = self.inventory.id_of(&change.address).ok().map(str::to_owned);

        Ok(match (resource, existing) {
            (Resource::Database | Resource::Namespace | Resource::Bucket, Some(id)) => id,
            (_, Some(id)) if change.fields.is_empty() => id,
            (Resource::Database, None) => account.create_database(name, location).await?.uuid,
            (Resource::Namespace, None) => account.create_namespace(name).await?.id,
            (Resource::Bucket, None) => account.create_bucket(name, location).await?.creation_date,
            (Resource::Queue, None) => account.create_queue(name).await?.queue_id,
            (Resource::Queue, Some(id)) => {
                account.set_delivery(&id, &Delivery::default()).await.map(|()| id)?
            }
            (Resource::AccessPolicy { emails }, None) => account.create_access_policy(name, emails).await?.id,
            (Resource::AccessPolicy { emails }, Some(id)) => {
                account.update_access_policy(&id, name, emails).await.map(|()| id)?
            }
            (Resource::AccessApplication { name: title, policy }, None) => {
                account.create_access_application(title, name, id_of(Kind::AccessPolicy, policy)?).await?.id
            }
            (Resource::AccessApplication { name: title, policy }, Some(id)) => {
                account
                    .update_access_application(&id, title, name, id_of(Kind::AccessPolicy, policy)?)
                    .await?;
                id
            }
            (Resource::Worker(worker), _) => {
                let secrets = self.keying.secrets_for(worker.role, self.inventory.serving.get(name));
                self.upload(name, worker, secrets).await.map(|()| name.clone())?
            }
            (Resource::Consumer(subscription), Some(id)) if !change.alters("worker") => {
                account.update_consumer(id_of(Kind::Queue, name)?, &id, subscription).await.map(|()| id)?
            }
            (Resource::Consumer(subscription), other) => {
                let queue = id_of(Kind::Queue, name)?;
                if let Some(id) = other {
                    account.delete_consumer(queue, &id).await?;
                }
                account.create_consumer(queue, subscription).await?.consumer_id
            }
            (Resource::DnsRecord(entry), None) => account.create_dns_record(zone, entry).await?.id,
            (Resource::DnsRecord(entry), Some(id)) => {
                account.update_dns_record(zone, &id, entry).await.map(|()| id)?
            }
            (Resource::Route { worker }, None) => account.create_route(zone, name, worker).await?,
            (Resource::Route { worker }, Some(id)) => {
                account.update_route(zone, &id, name, worker).await.map(|()| id)?
            }
        })
    }

    fn render_configs(&self) -> Result<()> {
        let folder = &self.installer.config_dir;
        fs::create_dir_all(folder).map_err(Error::file("create", folder))?;
        for (_, worker) in self.blueprint.workers() {
            let config =
                worker.render(|address| Ok::<_, Problem>(self.inventory.id_of(address)?.to_owned()))?;
            let path = self.config_path(worker.role);
            fs::write(&path, format!("{config:#}\n")).map_err(Error::file("write", &path))?;
        }
        Ok(())
    }

    fn config_path(&self, role: &str) -> PathBuf {
        self.installer.config_dir.join(format!("{role}.json"))
    }

    async fn migrate(&self) -> Result<()> {
        let Installer { account, environment, release, .. } = self.installer;
        for change in self.plan.changes_to(Kind::Migration) {
            let (database, name) = (self.inventory.id_of(&environment.database())?, &change.address.name);
            let migrated = account.migrate(database, name, &release.migration(name)?).await;
            migrated.map_err(|cause| Error::Migration { name: name.clone(), cause })?;
            self.recorder.changed(change.done());
        }
        Ok(())
    }

    async fn upload(&self, name: &str, worker: &Worker, secrets: wrangler::Secrets) -> Result<()> {
        let message = Serving::message_for(&worker.facts.code);
        let deployed =
            self.installer.wrangler.deploy(&self.config_path(worker.role), &message, &secrets).await;
        deployed.map_err(|cause| Error::Wrangler { action: format!("deploy the Worker {name}"), cause })
    }
}

impl Installer {
    /// Makes a plan's deletions, one at a time, since each may be what holds the next in place.
    pub(crate) async fn delete_planned(
        &self,
        plan: &Plan,
        inventory: &Inventory,
        zone_id: Option<&str>,
        recorder: &Recorder<'_>,
    ) -> Result<()> {
        // The state's bucket can go only once the lock has, and an extension makes its own deletions.
        let is_due = |change: &&Change| {
            change.action == Action::Delete
                && !matches!(change.address.kind, Kind::StateBucket | Kind::Extension)
        };
        for change in plan.changes.iter().filter(is_due) {
            self.delete(&change.address, inventory, zone_id.unwrap_or_default()).await?;
            recorder.changed(change.done());
        }
        Ok(())
    }

    async fn delete(&self, address: &Address, inventory: &Inventory, zone: &str) -> Result<()> {
        let (account, name, id) = (&self.account, &address.name, inventory.id_of(address)?);
        match address.kind {
            Kind::Route => account.delete_route(zone, id).await?,
            Kind::DnsRecord => account.delete_dns_record(zone, id).await?,
            Kind::Consumer => account.delete_consumer(inventory.id_of(&Kind::Queue.named(name))?, id).await?,
            Kind::Worker => account.delete_worker(name).await?,
            Kind::AccessApplication => account.delete_access_application(id).await?,
            Kind::AccessPolicy => account.delete_access_policy(id).await?,
            Kind::Queue => account.delete_queue(id).await?,
            Kind::Bucket | Kind::StateBucket => {
                s3::empty(&*self.objects, name).await?;
                account.delete_bucket(name).await?;
            }
            Kind::Namespace => account.delete_namespace(id).await?,
            Kind::Database => account.delete_database(id).await?,
            // These go with the store that holds them.
            Kind::Migration | Kind::Seed | Kind::Setting | Kind::Extension => {}
        }
        Ok(())
    }
}

impl Change {
    fn alters(&self, field: &str) -> bool {
        self.fields.iter().any(|change| change.name == field)
    }

    pub(crate) fn done(&self) -> String {
        let verb = match (self.action, self.address.kind) {
            (_, Kind::Migration | Kind::Seed) => "applied",
            (Action::Create, _) => "created",
            (Action::Update, _) => "updated",
            (Action::Adopt, _) => "adopted",
            (Action::Restore, _) => "restored",
            (Action::Delete, _) => "deleted",
        };
        format!("{verb} {}", self.address)
    }
}
