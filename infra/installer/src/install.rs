//! An install from its plan to its end: back up, provision, deploy, seed, verify, extend.

use mnemose_cloudflare::r2;
use mnemose_domain::token::Token;
use url::Url;

use crate::apply::Applier;
use crate::blueprint::Blueprint;
use crate::extensions::Agenda;
use crate::observe::Inventory;
use crate::recovery::Keying;
use crate::report::Recorder;
use crate::resource::Kind;
use crate::state::{Lease, Secrets, State, Verified};
use crate::{Error, Installer, Problem, Proposal, Result};

pub struct Installed {
    pub api_url: Url,
    pub console_url: Url,
    /// Whom Access admits to the console. Empty where there is no Access.
    pub admins: Vec<String>,
    pub root_token: Token,
    /// May run `system.ping` and the other probes, and nothing else.
    pub probe_token: Token,
    /// Nobody has seen the root token yet. Show it, then call [`Installer::mark_root_token_seen`].
    pub root_token_is_unseen: bool,
    /// The core works even so. Show the root token first, then fail with these.
    pub extension_failures: Vec<Problem>,
}

impl Installer {
    /// Carries out a proposal and verifies the result. If that fails once new code is live, the
    /// versions that were last verified are put back.
    pub async fn install(&self, proposal: &Proposal, recorder: &Recorder<'_>) -> Result<Installed> {
        let state = &proposal.snapshot.state;
        let serving = Verified::of(&self.release, proposal.blueprint.choices.profile, &proposal.inventory);
        let is_verified = state.verified.last() == Some(&serving);
        if proposal.plan.is_empty() && is_verified && proposal.leaves_state_as_it_is() {
            // With nothing to write, no lock is needed either.
            for phase in ["provision", "deploy", "seed"] {
                recorder.phase(phase, async { Ok::<_, Error>(()) }).await?;
            }
            self.verify(&proposal.blueprint, &proposal.inventory, &proposal.secrets, recorder).await?;
            let failures = self.apply_extensions(&proposal.extensions, None, None, recorder).await;
            return self.installed(&proposal.blueprint, &proposal.secrets, state, failures).await;
        }

        self.create_state_bucket(proposal, recorder).await?;
        let work = async |lease: &Lease<'_>| {
            if proposal.plan.touches(Kind::Migration) && !proposal.contents.migrations.is_empty() {
                self.back_up(proposal.source(proposal.keying.known()), None, recorder).await?;
            }
            self.store_intent(proposal, lease).await?;
            self.converge(proposal, &proposal.extensions, lease, recorder).await
        };
        self.state.locked(&proposal.snapshot, work).await
    }

    pub async fn mark_root_token_seen(&self) -> Result<()> {
        let snapshot = self.state.await_vacancy(self.state.load().await?, |_| {}).await?;
        self.state
            .locked(&snapshot, async |lease| lease.update(|state| state.root_token_is_unseen = false).await)
            .await
    }

    pub(crate) async fn create_state_bucket(
        &self,
        proposal: &Proposal,
        recorder: &Recorder<'_>,
    ) -> Result<()> {
        for change in proposal.plan.changes_to(Kind::StateBucket) {
            let location = proposal.blueprint.choices.location.as_deref();
            match self.account.create_bucket(&change.address.name, location).await {
                Ok(_) => recorder.changed(change.done()),
                // Another first install has just made it, and the lock inside decides between the two.
                Err(error) if error.has_code(r2::ALREADY_EXISTS) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Claims every resource, and stores new secrets, before any of them is made or used.
    async fn store_intent(&self, proposal: &Proposal, lease: &Lease<'_>) -> Result<()> {
        let mut intended = proposal.intended_state();
        if proposal.secrets_are_new || proposal.keying.known().is_some() {
            intended.secrets = Some(proposal.secrets.seal(&self.passphrase)?);
        }
        lease.update(|state| *state = intended).await
    }

    /// Extensions come last, since another cloud may fetch the gateway's discovery document.
    pub(crate) async fn converge(
        &self,
        proposal: &Proposal,
        extensions: &Agenda,
        lease: &Lease<'_>,
        recorder: &Recorder<'_>,
    ) -> Result<Installed> {
        let mut applier = Applier::new(self, proposal, lease, recorder);
        recorder.phase("provision", applier.provision()).await?;
        let secrets = match self.go_live(proposal, applier, lease, recorder).await {
            Ok(secrets) => secrets,
            Err(error) => return Err(self.fall_back(error, &proposal.blueprint.site, lease, recorder).await),
        };
        let inventory = self.observe_owned(&lease.state().await).await?;
        let verified = Verified::of(&self.release, proposal.blueprint.choices.profile, &inventory);
        lease.update(|state| state.remember(verified)).await?;
        let database = inventory.id_of(&self.environment.database())?;
        let failures = self.apply_extensions(extensions, Some(lease), Some(database), recorder).await;
        self.installed(&proposal.blueprint, &secrets, &lease.state().await, failures).await
    }

    /// Deploys, seeds and verifies. Gives the secrets as they then are.
    async fn go_live(
        &self,
        proposal: &Proposal,
        mut applier: Applier<'_>,
        lease: &Lease<'_>,
        recorder: &Recorder<'_>,
    ) -> Result<Secrets> {
        let blueprint = &proposal.blueprint;
        let deploying = async {
            applier.deploy().await?;
            let zone_id = lease.state().await.choices.zone_id;
            self.delete_planned(&proposal.plan, &proposal.inventory, zone_id.as_deref(), recorder).await?;
            lease
                .update(|state| {
                    state.choices = blueprint.choices.clone();
                    state.owned.retain(|address| blueprint.keeps(address));
                })
                .await?;
            self.observe_owned(&lease.state().await).await
        };
        let inventory = recorder.phase("deploy", deploying).await?;

        let seeding = async {
            let mut secrets = self.seed(proposal, &inventory, lease, recorder).await?;
            if let Keying::Held { id, pad } = &proposal.keying {
                let key = self.recover_key(&blueprint.site, &secrets, id, pad).await?;
                secrets.key = Some(key.clone());
                let sealed = secrets.seal(&self.passphrase)?;
                lease.update(|state| state.secrets = Some(sealed)).await?;
                recorder.step("recovered the install key from the gateway");
                applier.hand_out(&Keying::Known(key), &inventory).await?;
            }
            Ok::<_, Error>(secrets)
        };
        let secrets = recorder.phase("seed", seeding).await?;
        self.verify(blueprint, &inventory, &secrets, recorder).await?;
        Ok(secrets)
    }

    /// Expects the blueprint's builds, since the account may still be naming the previous ones.
    async fn verify(
        &self,
        blueprint: &Blueprint,
        inventory: &Inventory,
        secrets: &Secrets,
        recorder: &Recorder<'_>,
    ) -> Result<()> {
        let build = |name: &str| {
            blueprint
                .workers()
                .find(|(address, _)| address.name == name)
                .map(|(_, worker)| worker.build.clone())
        };
        let verifying = async {
            recorder.conclude(self.check(&blueprint.site, inventory, secrets, build, recorder).await?)
        };
        recorder.phase("verify", verifying).await
    }

    async fn installed(
        &self,
        blueprint: &Blueprint,
        secrets: &Secrets,
        state: &State,
        extension_failures: Vec<Problem>,
    ) -> Result<Installed> {
        Ok(Installed {
            extension_failures,
            api_url: self.edge.origin(&blueprint.site.api_host).await?,
            console_url: self.edge.origin(&blueprint.site.console_host).await?,
            admins: blueprint.choices.admins.iter().cloned().collect(),
            root_token: secrets.root_token.clone(),
            probe_token: secrets.probe_token.clone(),
            root_token_is_unseen: state.root_token_is_unseen,
        })
    }
}
