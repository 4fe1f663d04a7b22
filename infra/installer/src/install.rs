//! An install from start to end: propose a plan, then provision, deploy, seed and verify.

use mnemose_domain::token::Token;
use mnemose_store::seed::{self, TokenStanding};
use url::Url;

use crate::apply::Applier;
use crate::blueprint::Blueprint;
use crate::database::RestDatabase;
use crate::observe::{Contents, Inventory, Observer};
use crate::plan::{Action, Change, Plan, Planner, Standing};
use crate::preflight::Footing;
use crate::release::{GATEWAY, RUNNER};
use crate::report::{Recorder, Status};
use crate::resource::Kind;
use crate::state::{Claim, Lease, Secrets, Snapshot, State};
use crate::verify::Expected;
use crate::{Error, Installer, Problem, Result};

#[derive(Debug, Clone, Default)]
pub struct InstallOptions {
    /// Take over resources that bear our names but are not in the state.
    pub adopt: bool,
    pub allow_downgrade: bool,
    pub root_token: RootToken,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RootToken {
    #[default]
    Keep,
    ReplaceIfRevoked,
    Replace,
}

/// A plan, with everything that it was made from.
pub struct Proposal {
    pub plan: Plan,
    pub blueprint: Blueprint,
    pub(crate) options: InstallOptions,
    pub(crate) inventory: Inventory,
    pub(crate) contents: Contents,
    pub(crate) secrets: Secrets,
    /// Whether `secrets` were generated for this run and have yet to be stored.
    secrets_are_new: bool,
    snapshot: Snapshot,
}

pub struct Installed {
    pub api_url: Url,
    pub console_url: Url,
    pub root_token: Token,
    /// May run `system.ping` and the other probes, and nothing else.
    pub probe_token: Token,
    /// Nobody has seen the root token yet. Show it, then call [`Installer::mark_root_token_seen`].
    pub root_token_is_unseen: bool,
}

impl RootToken {
    pub(crate) fn replaces(self, standing: TokenStanding) -> bool {
        match standing {
            TokenStanding::Absent => false,
            TokenStanding::Active => self == Self::Replace,
            TokenStanding::Revoked => self != Self::Keep,
        }
    }
}

impl Installer {
    /// Observes and plans. It changes nothing, and takes no lock.
    pub async fn propose(&self, footing: Footing, options: InstallOptions) -> Result<Proposal> {
        let Footing { snapshot, choices, site, lacks_state_bucket, .. } = footing;
        let stored = self.open_secrets(&snapshot.state)?;
        let secrets_are_new = stored.is_none();
        let secrets = stored.map_or_else(Secrets::generate, Ok)?;

        let blueprint = Blueprint::draw(&self.release, &self.environment, &choices, site, &secrets.key.id())?;
        let inventory = self.observe(&blueprint, &snapshot.state).await?;
        let contents = self.observe_contents(&inventory, &secrets.seed()).await?;
        let planner = Planner {
            release: &self.release,
            blueprint: &blueprint,
            inventory: &inventory,
            contents: &contents,
            owned: &snapshot.state.owned,
            options: &options,
        };
        let mut plan = planner.plan().map_err(Error::Problems)?;
        if let Some(bucket) = self.state.own_bucket.as_ref().filter(|_| lacks_state_bucket) {
            plan.changes.insert(0, Change::bare(Action::Create, Kind::StateBucket.named(bucket)));
        }
        Ok(Proposal { plan, blueprint, options, inventory, contents, secrets, secrets_are_new, snapshot })
    }

    /// Carries out a proposal and verifies the result.
    pub async fn install(&self, proposal: &Proposal, recorder: &Recorder<'_>) -> Result<Installed> {
        let mut intended = proposal.intended_state();
        if proposal.plan.is_empty() && intended == proposal.snapshot.state {
            for phase in ["provision", "deploy", "seed"] {
                recorder.phase(phase, async { Ok::<_, Error>(()) }).await?;
            }
            let verifying =
                self.verify(&proposal.blueprint, &proposal.inventory, &proposal.secrets, recorder);
            recorder.phase("verify", verifying).await?;
            return self.installed(&proposal.blueprint, &proposal.secrets, &intended).await;
        }

        if let Some(change) =
            proposal.plan.changes.iter().find(|change| change.address.kind == Kind::StateBucket)
        {
            self.account
                .create_bucket(&change.address.name, proposal.blueprint.choices.location.as_deref())
                .await?;
            recorder.changed(change.done());
        }
        if proposal.secrets_are_new {
            intended.secrets = Some(proposal.secrets.seal(&self.passphrase)?);
        }
        let work = async |lease: &Lease<'_>| {
            lease.update(|state| *state = intended).await?;
            self.converge(proposal, lease, recorder).await
        };
        self.state.locked(&proposal.snapshot, work).await
    }

    pub async fn mark_root_token_seen(&self) -> Result<()> {
        let snapshot = self.state.await_vacancy(self.state.load().await?, |_| {}).await?;
        self.state
            .locked(&snapshot, async |lease| lease.update(|state| state.root_token_is_unseen = false).await)
            .await
    }

    async fn converge(
        &self,
        proposal: &Proposal,
        lease: &Lease<'_>,
        recorder: &Recorder<'_>,
    ) -> Result<Installed> {
        let Proposal { blueprint, plan, .. } = proposal;
        let inventory = proposal.inventory.clone();
        let mut applier = Applier {
            installer: self,
            blueprint,
            plan,
            key: &proposal.secrets.key,
            inventory,
            lease,
            recorder,
        };
        recorder.phase("provision", applier.provision()).await?;

        let deploying = async {
            applier.deploy().await?;
            let zone_id = lease.state().await.choices.zone_id;
            self.delete_planned(plan, &proposal.inventory, zone_id.as_deref(), recorder).await?;
            lease
                .update(|state| {
                    state.choices = blueprint.choices.clone();
                    state.owned.retain(|address| {
                        blueprint.resources.contains_key(address) || address.kind.holds_data()
                    });
                })
                .await?;
            self.observe(blueprint, &lease.state().await).await
        };
        let inventory = recorder.phase("deploy", deploying).await?;
        let secrets = recorder.phase("seed", self.seed(proposal, &inventory, lease, recorder)).await?;
        recorder.phase("verify", self.verify(blueprint, &inventory, &secrets, recorder)).await?;
        self.installed(blueprint, &secrets, &lease.state().await).await
    }

    /// Looks at what should exist, and at what was ours before.
    pub(crate) async fn observe(&self, blueprint: &Blueprint, state: &State) -> Result<Inventory> {
        let observer = Observer {
            account: &self.account,
            environment: &self.environment,
            zone_id: blueprint.choices.zone_id.as_deref().or(state.choices.zone_id.as_deref()),
            addresses: blueprint.resources.keys().cloned().chain(state.owned.addresses()).collect(),
        };
        observer.observe().await
    }

    pub(crate) fn open_secrets(&self, state: &State) -> Result<Option<Secrets>, Problem> {
        let wrong_passphrase = || {
            Problem::new(
                "PULUMI_CONFIG_PASSPHRASE does not open this environment's secrets",
                "set the passphrase that it was installed with; if that is lost, run `mnemose install --adopt`",
            )
        };
        state
            .secrets
            .as_ref()
            .map(|sealed| Secrets::open(sealed, &self.passphrase).ok_or_else(wrong_passphrase))
            .transpose()
    }

    /// Runs the checks against an install as it stands. It changes nothing.
    pub async fn verify_installed(&self, footing: Footing, recorder: &Recorder<'_>) -> Result<()> {
        let state = &footing.snapshot.state;
        let not_installed =
            || Problem::new(format!("{} is not installed", self.environment), "run `mnemose install`");
        let secrets = self.open_secrets(state)?.ok_or_else(not_installed)?;
        let blueprint = Blueprint::draw(
            &self.release,
            &self.environment,
            &state.choices,
            footing.site,
            &secrets.key.id(),
        )?;
        let verifying = async {
            self.verify(&blueprint, &self.observe(&blueprint, state).await?, &secrets, recorder).await
        };
        recorder.phase("verify", verifying).await
    }

    async fn verify(
        &self,
        blueprint: &Blueprint,
        inventory: &Inventory,
        secrets: &Secrets,
        recorder: &Recorder<'_>,
    ) -> Result<()> {
        let build = |role| {
            inventory.serving.get(&self.environment.name_of(role)).and_then(|serving| serving.build.clone())
        };
        // A database that cannot be read is for the checks to report.
        let seeded = match inventory.id_of(&self.environment.database()) {
            Ok(id) => seed::observe(&RestDatabase { account: &self.account, id }, &secrets.seed()).await.ok(),
            Err(_) => None,
        };
        let expected = Expected {
            probe_token: secrets.probe_token.clone(),
            gateway_build: build(GATEWAY),
            runner_build: build(RUNNER),
            initialized_at: seeded.and_then(|seeded| seeded.initialized_at),
        };
        let api = self.edge.origin(&blueprint.site.api_host).await?;
        let console = self.edge.origin(&blueprint.site.console_host).await?;
        let checks = self.edge.check(&api, &expected, recorder).await?;

        let failed = checks.iter().filter(|check| check.status == Status::Fail);
        let failed: Vec<_> = failed
            .map(|check| format!("{}: {}", check.name, check.detail.as_deref().unwrap_or_default()))
            .collect();
        recorder.note(|report| {
            report.api_url = Some(api.origin().ascii_serialization());
            report.console_url = Some(console.origin().ascii_serialization());
            report.checks = checks;
        });
        if failed.is_empty() { Ok(()) } else { Err(Error::Unverified(failed)) }
    }

    async fn installed(&self, blueprint: &Blueprint, secrets: &Secrets, state: &State) -> Result<Installed> {
        Ok(Installed {
            api_url: self.edge.origin(&blueprint.site.api_host).await?,
            console_url: self.edge.origin(&blueprint.site.console_host).await?,
            root_token: secrets.root_token.clone(),
            probe_token: secrets.probe_token.clone(),
            root_token_is_unseen: state.root_token_is_unseen,
        })
    }
}

impl Proposal {
    /// The state to store before anything is changed, so that a crash at any later point leaves
    /// nothing that the next run does not know to be ours.
    fn intended_state(&self) -> State {
        let earlier = &self.snapshot.state;
        let mut state = State { choices: self.blueprint.choices.clone(), ..earlier.clone() };
        if state.choices.zone_id.is_none() && earlier.choices.zone_id.is_some() {
            // A zone is left only once what we made there is gone.
            state.choices = earlier.choices.clone();
        }
        state.root_token_is_unseen |= self.secrets_are_new;
        for address in self.blueprint.resources.keys() {
            let claim = match Standing::of(address, &self.inventory, &earlier.owned) {
                Standing::Ours(live) | Standing::Foreign(live) => Claim::Made(live.id.clone()),
                Standing::Absent | Standing::Vanished => Claim::Intended,
            };
            state.owned.claim(address, claim);
        }
        state
    }
}
