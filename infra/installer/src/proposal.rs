//! Gathers what the planner needs, and keeps it with the plan until the user has agreed.

use mnemose_domain::key::Key;
use mnemose_domain::system::VERSION_KEY;
use mnemose_store::seed::TokenStanding;

use crate::backup::Source;
use crate::blueprint::{Blueprint, Site};
use crate::extensions::Agenda;
use crate::observe::{Contents, Inventory};
use crate::plan::{Action, Change, Plan, Planner, Standing};
use crate::preflight::Footing;
use crate::recovery::Keying;
use crate::resource::Kind;
use crate::settings::Choices;
use crate::state::{Claim, Secrets, Snapshot, State};
use crate::{Error, Installer, Problem, Result};

#[derive(Debug, Clone, Default)]
pub struct InstallOptions {
    /// Take over resources that bear our names but are not in the state.
    pub adopt: bool,
    pub allow_downgrade: bool,
    pub root_token: RootToken,
    /// Call no provider, whatever the state remembers.
    pub skips_extensions: bool,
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
    pub(crate) keying: Keying,
    /// Whether `secrets` were generated for this run and have yet to be stored.
    pub(crate) secrets_are_new: bool,
    pub(crate) snapshot: Snapshot,
    pub(crate) extensions: Agenda,
}

/// What a proposal starts from.
pub(crate) struct Premises {
    pub snapshot: Snapshot,
    pub choices: Choices,
    pub site: Site,
    pub lacks_state_bucket: bool,
    pub options: InstallOptions,
    /// `None` where there are none yet, or where they are to be replaced.
    pub secrets: Option<Secrets>,
    /// The key that goes with new secrets. With none, the Workers keep theirs if they have one.
    pub key: Option<Key>,
    /// The stores' contents are about to be replaced, so a store that has vanished may be made anew.
    pub is_restore: bool,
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
    pub async fn propose(&self, mut footing: Footing, options: InstallOptions) -> Result<Proposal> {
        self.choose_extensions(&mut footing)?;
        let Footing { snapshot, choices, requested, site, lacks_state_bucket, .. } = footing;
        self.require_settled(&snapshot.state)?;
        let secrets = match self.open_secrets(&snapshot.state) {
            Err(_) if options.adopt => None,
            opened => opened?,
        };
        let premises = Premises {
            snapshot,
            choices,
            site: site?,
            lacks_state_bucket,
            options,
            secrets,
            key: None,
            is_restore: false,
        };
        let mut proposal = self.propose_from(premises).await?;
        self.require_faithful_adoption(&proposal, &requested).await?;
        self.plan_extensions(&mut proposal, &requested.forgotten).await?;
        Ok(proposal)
    }

    pub(crate) async fn propose_from(&self, premises: Premises) -> Result<Proposal> {
        let Premises { snapshot, choices, site, options, is_restore, .. } = premises;
        let api = self.edge.origin(&site.api_host).await?;
        let console = self.edge.origin(&site.console_host).await?;
        let blueprint =
            Blueprint::draw(&self.release, &self.environment, &choices, site)?.reached_at(&api, &console);
        let inventory = self.observe(&blueprint, &snapshot.state).await?;

        let secrets_are_new = premises.secrets.is_none();
        let mut secrets = premises.secrets.map_or_else(|| Secrets::generate(premises.key), Ok)?;
        let keying = Keying::decide(secrets.key.as_ref(), &inventory)?;
        secrets.key = keying.known().cloned();
        let blueprint = blueprint.keyed(&keying);

        let contents = if is_restore {
            // The schema is about to be replaced, so only the version can show a downgrade. The
            // namespace that holds it may be what has vanished.
            let mut settings = self.observe_settings(&inventory).await?;
            if let Some(verified) = snapshot.state.verified.last() {
                settings.entry(VERSION_KEY).or_insert_with(|| verified.version.to_string());
            }
            Contents { settings, ..Contents::default() }
        } else {
            self.observe_contents(&inventory, &secrets.seed(&choices)).await?
        };
        let planner = Planner {
            release: &self.release,
            blueprint: &blueprint,
            inventory: &inventory,
            contents: &contents,
            owned: &snapshot.state.owned,
            options: &options,
            is_restore,
        };
        let mut plan = planner.plan().map_err(Error::Problems)?;
        keying.require_reachable(&inventory, &self.environment)?;
        if let Some(bucket) = self.state.own_bucket.as_ref().filter(|_| premises.lacks_state_bucket) {
            plan.changes.insert(0, Change::bare(Action::Create, Kind::StateBucket.named(bucket)));
        }
        Ok(Proposal {
            plan,
            blueprint,
            options,
            inventory,
            contents,
            secrets,
            keying,
            secrets_are_new,
            snapshot,
            extensions: Agenda::empty(),
        })
    }
}

impl Proposal {
    /// Why some extensions have no part in the plan.
    pub fn extension_failures(&self) -> Vec<Problem> {
        self.extensions.failures()
    }

    /// The stores as this run found them, to be backed up.
    pub(crate) fn source<'a>(&'a self, key: Option<&'a Key>) -> Source<'a> {
        let source = Source::new(&self.snapshot.state, &self.inventory, key);
        if self.has_state() { source } else { Source { choices: &self.blueprint.choices, ..source } }
    }

    pub(crate) fn has_state(&self) -> bool {
        self.snapshot.state != State::default()
    }

    /// A run that was cut short may have left its lock, or claims on what it had already deleted.
    pub(crate) fn leaves_state_as_it_is(&self) -> bool {
        let state = &self.snapshot.state;
        self.intended_state() == *state
            && self.extensions.is_settled()
            && !self.snapshot.is_locked()
            && state.owned.addresses().all(|address| self.blueprint.keeps(&address))
    }

    /// The state to store before anything is changed, so that a crash at any later point leaves
    /// nothing that the next run does not know to be ours.
    pub(crate) fn intended_state(&self) -> State {
        let earlier = &self.snapshot.state;
        let mut state = earlier.clone();
        // A zone is left only once what we made there is gone.
        if self.blueprint.choices.zone_id.is_some() || earlier.choices.zone_id.is_none() {
            state.choices = self.blueprint.choices.clone();
        }
        state.choices.extensions = self.blueprint.choices.extensions.clone();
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
