use std::collections::BTreeMap;

use futures::future::try_join_all;
use futures::try_join;
use mnemose_domain::system::{INITIALIZED_AT_KEY, TRUSTED_AUDIENCES_KEY, TRUSTED_ISSUER_KEY, VERSION_KEY};
use mnemose_store::restore;
use mnemose_store::seed::{self, Seed, Seeded};

use super::Inventory;
use crate::database::RestDatabase;
use crate::state::Unfinished;
use crate::{Installer, Result};

/// What the installer has put inside the database and the `config` namespace.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub migrations: Vec<String>,
    /// `None` until the schema is this release's, since only then can the seed be read.
    pub seeded: Option<Seeded>,
    pub settings: BTreeMap<&'static str, String>,
}

impl Installer {
    pub(crate) async fn observe_contents(&self, inventory: &Inventory, seed: &Seed) -> Result<Contents> {
        let rows = async {
            let Ok(id) = inventory.id_of(&self.environment.database()) else { return Ok((Vec::new(), None)) };
            let migrations = self.account.applied_migrations(id).await?;
            if !self.release.migrations.iter().all(|name| migrations.contains(name)) {
                return Ok((migrations, None));
            }
            let database = RestDatabase { account: &self.account, id };
            let (seeded, is_whole) = try_join!(seed::observe(&database, seed), restore::is_whole(&database))?;
            // The state says so too, unless it was lost.
            if seeded.initialized_at.is_some() && !is_whole {
                return Err(self.cut_short(Unfinished::Restore).into());
            }
            Ok((migrations, Some(seeded)))
        };
        let ((migrations, seeded), settings) = try_join!(rows, self.observe_settings(inventory))?;
        Ok(Contents { migrations, seeded, settings })
    }

    pub(crate) async fn observe_settings(
        &self,
        inventory: &Inventory,
    ) -> Result<BTreeMap<&'static str, String>> {
        let Ok(id) = inventory.id_of(&self.environment.config_namespace()) else {
            return Ok(BTreeMap::new());
        };
        let keys = [INITIALIZED_AT_KEY, VERSION_KEY, TRUSTED_AUDIENCES_KEY, TRUSTED_ISSUER_KEY];
        let values = try_join_all(keys.map(|key| self.account.value(id, key))).await?;
        let present = keys.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?)));
        Ok(present.map(|(key, value)| (key, String::from_utf8_lossy(&value).into_owned())).collect())
    }
}
