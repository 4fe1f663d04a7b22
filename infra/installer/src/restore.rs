//! Replaces an environment's data with a backup's, and installs whatever is missing around it.

use jiff::Timestamp;
use mnemose_backup::{Backup, LocalDatabase, replace_bucket, replace_database, replace_namespace};
use mnemose_cloudflare::queues::Delivery;
use mnemose_domain::key::Key;
use mnemose_domain::system::{CORS_ORIGINS_KEY, TRUSTED_AUDIENCES_KEY, TRUSTED_ISSUER_KEY, VERSION_KEY};

use crate::apply::Applier;
use crate::observe::Inventory;
use crate::plan::{Action, Change};
use crate::preflight::Footing;
use crate::proposal::Premises;
use crate::report::Recorder;
use crate::resource::{Fields, Kind, fields};
use crate::state::{Lease, Unfinished};
use crate::{Error, InstallOptions, Installed, Installer, Problem, Proposal, Result};

/// These describe the install as it is now. Whom it trusted then would also be old authority.
const LIVE_SETTINGS: [&str; 4] = [VERSION_KEY, TRUSTED_AUDIENCES_KEY, TRUSTED_ISSUER_KEY, CORS_ORIGINS_KEY];

pub struct Restoration {
    pub proposal: Proposal,
    backup: Backup,
    /// The backup's database as it will go live: migrated, and with its authority void.
    database: LocalDatabase,
    /// The key of the data that is about to be replaced.
    replaced_key: Option<Key>,
}

impl Installer {
    /// Does all that can be done offline, so that a backup which cannot be used changes nothing.
    pub async fn propose_restore(
        &self,
        footing: Footing,
        options: InstallOptions,
        backup: Backup,
    ) -> Result<Restoration> {
        let Footing { snapshot, choices, site, lacks_state_bucket, .. } = footing;
        let replaced_key = match self.open_secrets(&snapshot.state) {
            Err(_) if options.adopt => None,
            opened => opened?.and_then(|secrets| secrets.key),
        };
        let key = self.key_in(&backup)?.or_else(|| replaced_key.clone());
        let database = self.prepare_database(&backup).await?;

        let premises = Premises {
            snapshot,
            choices,
            site: site?,
            lacks_state_bucket,
            options,
            secrets: None,
            key,
            is_restore: true,
        };
        let mut proposal = self.propose_from(premises).await?;
        let source =
            fields([("contents", &format_args!("those of the backup of {:.0}", backup.label().taken_at))]);
        let stores = proposal.blueprint.resources.keys().filter(|address| address.kind.holds_data());
        proposal.plan.changes.extend(
            stores.map(|address| Change::new(Action::Restore, address.clone(), &Fields::new(), &source)),
        );
        Ok(Restoration { proposal, backup, database, replaced_key })
    }

    /// If this is killed, the state says so, and nothing but another restore or a destroy will run.
    pub async fn restore(&self, restoration: &Restoration, recorder: &Recorder<'_>) -> Result<Installed> {
        let proposal = &restoration.proposal;
        self.create_state_bucket(proposal, recorder).await?;
        let work = async |lease: &Lease<'_>| {
            let has_data = proposal.inventory.resources.keys().any(|address| address.kind.holds_data());
            // What an unfinished run left is only a part of what it backed up before it began.
            if has_data && proposal.snapshot.state.unfinished.is_none() {
                self.back_up(&proposal.inventory, restoration.replaced_key.as_ref(), None, recorder).await?;
            }
            self.store_intent(proposal, lease, |state| {
                state.unfinished = Some(Unfinished::Restore);
                state.verified.retain(|release| release.has_key(&proposal.keying.id()));
            })
            .await?;

            let replacing = async {
                let mut applier = Applier::new(self, proposal, lease, recorder);
                applier.provision().await?;
                self.replace_contents(restoration, &applier.inventory, recorder).await?;
                lease.update(|state| state.unfinished = None).await?;
                self.propose_from(Premises {
                    snapshot: lease.snapshot().await,
                    choices: proposal.blueprint.choices.clone(),
                    site: proposal.blueprint.site.clone(),
                    lacks_state_bucket: false,
                    options: InstallOptions { allow_downgrade: true, ..proposal.options.clone() },
                    secrets: Some(proposal.secrets.clone()),
                    key: None,
                    is_restore: false,
                })
                .await
            };
            let rest = recorder.phase("restore", replacing).await?;
            self.converge(&rest, lease, recorder).await
        };
        self.state.locked(&proposal.snapshot, work).await
    }

    fn key_in(&self, backup: &Backup) -> Result<Option<Key>, Problem> {
        let open = |sealed: &String| {
            let key =
                self.passphrase.decrypt(sealed).and_then(|bytes| String::from_utf8(bytes).ok()?.parse().ok());
            key.ok_or_else(|| {
                let remedy = "set the passphrase that was in use when the backup was taken, and pass --adopt if it has changed";
                Problem::new("PULUMI_CONFIG_PASSPHRASE does not open the backup's key", remedy)
            })
        };
        backup.label().sealed_key.as_ref().map(open).transpose()
    }

    async fn prepare_database(&self, backup: &Backup) -> Result<LocalDatabase> {
        let database = backup
            .database()?
            .ok_or_else(|| Problem::new("this backup holds no database", "use an earlier one"))?;
        let applied = database.applied_migrations()?;
        if let Some(name) = applied.iter().find(|name| !self.release.migrations.contains(name)) {
            let cause = format!(
                "the backup has the migration {name}, which release {} predates",
                self.release.version
            );
            return Err(
                Problem::new(cause, "restore it with the release that took it, or a later one").into()
            );
        }
        for name in self.release.migrations.iter().filter(|name| !applied.contains(name)) {
            database.migrate(name, &self.release.migration(name)?)?;
        }
        mnemose_store::restore::void_authority(&database, backup.label().taken_at, Timestamp::now()).await?;
        Ok(database)
    }

    /// The queues are paused, so that no consumer writes meanwhile. The install that follows finds
    /// them so, and resumes them.
    async fn replace_contents(
        &self,
        restoration: &Restoration,
        inventory: &Inventory,
        recorder: &Recorder<'_>,
    ) -> Result<()> {
        let Restoration { proposal, backup, database, .. } = restoration;
        for address in proposal.blueprint.resources.keys().filter(|address| address.kind == Kind::Queue) {
            let paused = Delivery { delivery_paused: true, ..Delivery::default() };
            self.account.set_delivery(inventory.id_of(address)?, &paused).await?;
        }
        for change in proposal.plan.changes.iter().filter(|change| change.action == Action::Restore) {
            let (address, id) = (&change.address, inventory.id_of(&change.address)?);
            let role = self.environment.role_in(&address.name);
            let is_live = |key: &str| LIVE_SETTINGS.contains(&key);
            match (address.kind, role) {
                (Kind::Database, _) => {
                    replace_database(&self.account, id, database, &|text| recorder.step(text)).await
                }
                (Kind::Namespace, "sessions") => {
                    replace_namespace(&self.account, id, backup, role, &|_| false, &|_| false).await
                }
                (Kind::Namespace, _) => {
                    replace_namespace(&self.account, id, backup, role, &|key| !is_live(key), &is_live).await
                }
                _ => replace_bucket(&*self.objects, &address.name, backup, role).await,
            }
            .map_err(Error::from)?;
            recorder.changed(change.done());
        }
        Ok(())
    }
}
