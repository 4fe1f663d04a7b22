//! The seed phase: the first rows of the database and the keys of the `config` namespace.

use jiff::Timestamp;
use mnemose_store::seed::{self, TokenStanding};

use crate::database::RestDatabase;
use crate::observe::Inventory;
use crate::plan::seed::{Trust, settings_to_write};
use crate::report::Recorder;
use crate::resource::Kind;
use crate::state::{Lease, Secrets};
use crate::{Installer, Proposal, Result};

impl Installer {
    /// Gives the secrets as they now are.
    pub(crate) async fn seed(
        &self,
        proposal: &Proposal,
        inventory: &Inventory,
        lease: &Lease<'_>,
        recorder: &Recorder<'_>,
    ) -> Result<Secrets> {
        let mut secrets = proposal.secrets.clone();
        if !proposal.plan.touches(Kind::Seed) && !proposal.plan.touches(Kind::Setting) {
            return Ok(secrets);
        }
        let database =
            RestDatabase { account: &self.account, id: inventory.id_of(&self.environment.database())? };

        // A revoked token is never revived. Where one is needed, a new one takes its place.
        let seeded = seed::observe(&database, &secrets.seed(&proposal.blueprint.choices)).await?;
        let replace_root = proposal.options.root_token.replaces(seeded.root_token);
        let replace_probe = seeded.probe_token == TokenStanding::Revoked;
        if replace_root || replace_probe {
            let fresh = Secrets::generate(None)?;
            secrets = Secrets {
                root_token: if replace_root { fresh.root_token } else { secrets.root_token },
                probe_token: if replace_probe { fresh.probe_token } else { secrets.probe_token },
                ..secrets
            };
            let sealed = secrets.seal(&self.passphrase)?;
            lease
                .update(|state| {
                    state.secrets = Some(sealed);
                    state.root_token_is_unseen |= replace_root;
                })
                .await?;
        }
        let initialized_at =
            seed::apply(&database, &secrets.seed(&proposal.blueprint.choices), Timestamp::now()).await?;
        proposal.plan.changes_to(Kind::Seed).for_each(|change| recorder.changed(change.done()));

        let namespace = inventory.id_of(&self.environment.config_namespace())?;
        let trust = Trust::of(&proposal.blueprint, inventory);
        let live = &proposal.contents.settings;
        for (key, value) in settings_to_write(live, Some(initialized_at), &self.release.version, trust) {
            self.account.put_value(namespace, key, &value).await?;
            recorder.changed(format_args!("wrote {}", Kind::Setting.named(key)));
        }
        Ok(secrets)
    }
}
