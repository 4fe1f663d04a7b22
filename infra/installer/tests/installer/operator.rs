//! Someone at a terminal, who runs the installer's commands as the command line does.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mnemose_cloudflare::Account;
use mnemose_domain::key::KEY_SECRET;
use mnemose_domain::token::Token;
use mnemose_installer::plan::Plan;
use mnemose_installer::preflight::Footing;
use mnemose_installer::release::Release;
use mnemose_installer::report::{Entry, Progress, Recorder, Report};
use mnemose_installer::settings::Requested;
use mnemose_installer::state::{Passphrase, Secrets, State};
use mnemose_installer::{Backup, InstallOptions, Installed, Installer, RestoreOptions, Result};
use mnemose_providers::Provider;
use secrecy::SecretString;
use tempfile::TempDir;
use url::Url;

use crate::account::{ACCOUNT, Cloud, Fault, Wire, ZONE};
use crate::providers::{Fake, NoWire};
use crate::releases::Releases;

pub struct Operator {
    pub wire: Wire,
    pub releases: Rc<Releases>,
    pub release: Release,
    pub environment: &'static str,
    pub passphrase: SecretString,
    pub backup_passphrase: Option<SecretString>,
    pub requested: Requested,
    pub options: InstallOptions,
    pub restore_options: RestoreOptions,
    pub providers: Vec<Fake>,
    /// The root token that was printed last.
    shown: RefCell<Option<Token>>,
    home: TempDir,
}

type Traces = (Vec<String>, BTreeSet<String>, Vec<usize>, bool);

struct Quiet;

impl Progress for Quiet {
    fn phase_started(&self, _: &'static str) {}
    fn step(&self, _: &str) {}
    fn check_finished(&self, _: &Entry) {}
    fn phase_finished(&self, _: &Entry) {}
}

impl Operator {
    /// About to install the first release as `dev`, with a zone and Access.
    pub fn new(cloud: Cloud) -> Self {
        let releases = Rc::new(Releases::build());
        let admins = vec!["ops@example.com".into()];
        Self {
            wire: Wire::to(cloud),
            release: releases.first.clone(),
            releases,
            environment: "dev",
            passphrase: Passphrase::generate().unwrap(),
            requested: Requested { zone_id: Some(ZONE.into()), admins, ..Requested::default() },
            options: InstallOptions::default(),
            restore_options: RestoreOptions::default(),
            backup_passphrase: None,
            providers: Vec::new(),
            shown: None.into(),
            home: tempfile::tempdir().unwrap(),
        }
    }

    /// Has installed, and users have since put something in each store.
    pub async fn installed() -> Self {
        let operator = Self::new(Cloud::shared(1));
        operator.install().await.unwrap();
        operator.write_data("precious");
        operator
    }

    pub fn write_data(&self, word: &str) {
        let mut cloud = self.wire.cloud();
        cloud.column("mnemose-dev", &format!("INSERT INTO probes SELECT id, '{word}', '', 0 FROM tenants"));
        cloud.values.get_mut("mnemose-config-dev").unwrap().insert(word.into(), word.into());
        cloud.put_object("mnemose-reports-dev", word, word.as_bytes()).unwrap();
    }

    /// The same person, with an empty home folder and a copy of the account.
    pub fn fork(&self) -> Self {
        let copy = self.wire.cloud().clone();
        self.facing(copy)
    }

    /// The same person, with an empty home folder and this account.
    pub fn facing(&self, cloud: Cloud) -> Self {
        Self {
            wire: Wire::to(cloud),
            releases: self.releases.clone(),
            release: self.release.clone(),
            environment: self.environment,
            passphrase: self.passphrase.clone(),
            requested: self.requested.clone(),
            options: self.options.clone(),
            restore_options: self.restore_options,
            backup_passphrase: self.backup_passphrase.clone(),
            providers: self.providers.iter().map(Fake::copy).collect(),
            shown: self.shown.clone(),
            home: tempfile::tempdir().unwrap(),
        }
    }

    pub async fn plan(&self) -> Result<Plan> {
        let (installer, footing, _) = self.preflight().await?;
        Ok(installer.propose(footing, self.options.clone()).await?.plan)
    }

    pub async fn install(&self) -> Result<()> {
        self.install_with_report().await.map(drop)
    }

    /// An extension's failure shows only in the report.
    pub async fn install_with_report(&self) -> Result<Report> {
        let (installer, footing, recorder) = self.preflight().await?;
        let proposal = installer.propose(footing, self.options.clone()).await?;
        self.conclude(&installer, installer.install(&proposal, &recorder).await?).await?;
        Ok(recorder.finish(None))
    }

    pub async fn state(&self) -> State {
        self.preflight().await.unwrap().1.snapshot.state
    }

    pub async fn note(&self, extension: &str, name: &str) -> Option<String> {
        let (installer, footing, _) = self.preflight().await.unwrap();
        installer.extension_note(&footing.snapshot.state, extension, name).unwrap()
    }

    pub async fn roll_back(&self) -> Result<()> {
        let (installer, footing, recorder) = self.preflight().await?;
        installer.roll_back(&installer.propose_rollback(footing).await?, &recorder).await
    }

    pub async fn back_up(&self) -> Result<PathBuf> {
        let (installer, footing, recorder) = self.preflight().await?;
        Ok(installer.backup(footing, None, &recorder).await?.folder().into())
    }

    pub async fn restore(&self, folder: &Path) -> Result<()> {
        let backup = Backup::open(folder)?;
        let (installer, footing, recorder) = self.preflight_for(Some(&backup)).await?;
        let restoration =
            installer.propose_restore(footing, self.options.clone(), self.restore_options, backup).await?;
        self.conclude(&installer, installer.restore(&restoration, &recorder).await?).await
    }

    pub async fn destroy(&self, back_up: bool) -> Result<()> {
        let (installer, footing, recorder) = self.preflight().await?;
        let teardown = installer.propose_teardown(footing).await?;
        installer.destroy(&teardown, back_up && !teardown.plan.is_empty(), &recorder).await.map(drop)
    }

    /// Runs `command`, and kills it just after its first write whose label has all of `words`.
    pub async fn kill_after(&self, words: &[&str], command: impl AsyncFn(&Self) -> Result<()>) {
        let rehearsal = self.fork();
        let (_, calls) = rehearsal.wire.watch(None, command(&rehearsal)).await;
        let number =
            calls.iter().position(|call| call.is_write && words.iter().all(|word| call.label.contains(word)));
        let fault = (number.unwrap_or_else(|| panic!("no {words:?} in {calls:#?}")), Fault::KillAfter);
        assert!(self.wire.watch(Some(fault), command(self)).await.0.is_none());
    }

    /// The rows that [`Self::write_data`] wrote.
    pub fn words(&self) -> Vec<String> {
        self.wire.cloud().column("mnemose-dev", "SELECT id FROM probes ORDER BY id")
    }

    /// The finished backups in the home folder, oldest first.
    pub fn backups(&self) -> impl Iterator<Item = Backup> {
        self.backup_folders().into_iter().flat_map(|folder| Backup::open(&folder))
    }

    /// All that a run has left for the next: two runs with equal traces need not both be followed up.
    pub fn traces(&self) -> Traces {
        let cloud = self.wire.cloud();
        let files = self.backup_folders().into_iter().map(|folder| fs::read_dir(folder).unwrap().count());
        let shown = self.shown.borrow().is_some();
        (cloud.writes.clone(), cloud.outline(), files.collect(), shown)
    }

    fn backup_folders(&self) -> BTreeSet<PathBuf> {
        let entries = fs::read_dir(self.home.path().join("backups")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    /// The install key that each Worker holds.
    pub fn keys(&self) -> Vec<Option<String>> {
        let workers = &self.wire.cloud().workers;
        let key =
            |role| workers[&format!("mnemose-{role}-{}", self.environment)].serving().secrets.get(KEY_SECRET);
        ["gateway", "agent", "command-runner"].map(|role| key(role).cloned()).into()
    }

    /// Nothing is left to do with this release, the Workers hold the state's key, and the root token
    /// that was shown last works.
    pub async fn assert_settled_on(&self, release: &Release) {
        let (mut installer, footing, _) = self.preflight().await.unwrap();
        let secrets = Secrets::open(footing.snapshot.state.secrets.as_ref().unwrap(), &installer.passphrase);
        assert_eq!(self.keys(), vec![Some(secrets.unwrap().key.unwrap().expose()); 3]);

        installer.release = release.clone();
        let proposal = installer.propose(footing, InstallOptions::default()).await.unwrap();
        assert_eq!(proposal.plan.changes, []);

        let origin: Url = format!("https://{}", proposal.blueprint.site.api_host).parse().unwrap();
        self.wire.cloud().admit(&origin, self.shown.borrow().as_ref().expect("a root token")).unwrap();
    }

    async fn preflight(&self) -> Result<(Installer, Footing, Recorder<'static>)> {
        self.preflight_for(None).await
    }

    async fn preflight_for(
        &self,
        backup: Option<&Backup>,
    ) -> Result<(Installer, Footing, Recorder<'static>)> {
        let installer = Installer {
            environment: self.environment.parse()?,
            release: self.release.clone(),
            account: Account::new(ACCOUNT, self.wire.clone()),
            objects: Box::new(self.wire.clone()),
            wrangler: Box::new(self.wire.clone()),
            edge: Box::new(self.wire.clone()),
            providers: self
                .providers
                .iter()
                .map(|fake| Box::new(fake.clone()) as Box<dyn Provider>)
                .collect(),
            wire: Box::new(NoWire),
            state: self.wire.state_store(self.environment),
            passphrase: Passphrase::new(self.passphrase.clone()),
            backup_passphrase: self.backup_passphrase.clone().map(Passphrase::new),
            config_dir: self.home.path().join("wrangler"),
            backup_dir: self.home.path().join("backups"),
        };
        let (token, recorder) = (installer.account.token().await?, Recorder::new(&Quiet));
        let mut requested = self.requested.clone();
        if let Some(backup) = backup {
            requested.defaults = installer.choices_in(backup)?;
        }
        let footing = installer.survey(&token, &requested, async || Vec::new(), &recorder).await?;
        Ok((installer, footing, recorder))
    }

    async fn conclude(&self, installer: &Installer, installed: Installed) -> Result<()> {
        if installed.root_token_is_unseen {
            self.shown.replace(Some(installed.root_token));
            installer.mark_root_token_seen().await?;
        }
        Ok(())
    }
}
