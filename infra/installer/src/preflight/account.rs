//! The half of pre-flight that depends on what is already installed.

use mnemose_cloudflare::tokens::Token;

use super::permissions::{self, ACCESS, CORE, Findings};
use crate::blueprint::Site;
use crate::report::Recorder;
use crate::settings::{Choices, Requested};
use crate::state::{Snapshot, State};
use crate::{Error, Installer, Problem, Result};

/// What a run stands on: the state as it was read, and choices that the account can carry.
pub struct Footing {
    pub snapshot: Snapshot,
    pub choices: Choices,
    /// Tells which of the choices this run made on purpose.
    pub requested: Requested,
    /// A backup or a destroy can do without it, as they must when a domain has lapsed.
    pub site: Result<Site>,
    pub lacks_state_bucket: bool,
    /// Permissions to write that the token may or may not have.
    pub unproven: Vec<&'static str>,
}

impl Installer {
    /// `ask_admins` is called when a zone is first used and no admin was named.
    pub async fn survey(
        &self,
        token: &Token,
        requested: &Requested,
        ask_admins: impl AsyncFnOnce() -> Vec<String>,
        recorder: &Recorder<'_>,
    ) -> Result<Footing> {
        recorder.note(|report| {
            report.environment = Some(self.environment.to_string());
            report.version = Some(self.release.version.to_string());
        });
        // If the state cannot be read, a missing permission is the better explanation.
        let loaded = self.load_state(recorder).await;
        let stored = loaded.as_ref().ok().and_then(Option::as_ref);
        let earlier = stored.map(|snapshot| snapshot.state.choices.clone()).unwrap_or_default();
        let has_state = stored.is_some_and(|snapshot| snapshot.state != State::default());
        let mut choices = if has_state { &earlier } else { &requested.defaults }.amended(requested);
        if loaded.is_ok() && !has_state && requested.defaults != Choices::default() {
            recorder
                .step("the zone, hosts, people and profile are the backup's, unless this run names others");
        }
        if loaded.is_ok()
            && choices.zone_id.is_some()
            && earlier.zone_id.is_none()
            && choices.admins.is_empty()
        {
            let answer = Requested { admins: ask_admins().await, ..Requested::default() };
            Error::unless_empty(answer.problems())?;
            choices = choices.amended(&answer);
        }

        let mut needed = CORE.to_vec();
        needed.extend(
            choices
                .zone_id
                .as_deref()
                .or(earlier.zone_id.as_deref())
                .into_iter()
                .flat_map(permissions::in_zone),
        );
        if choices.uses_access() || earlier.uses_access() {
            needed.extend(ACCESS);
        }
        let (findings, site) =
            futures::join!(permissions::check(&self.account, token, &needed), self.site(&choices));
        let Findings { mut problems, unproven } = findings?;
        if loaded.is_ok() {
            problems.extend(choices.problems(&earlier));
        }
        if let (Err(Error::Problems(found)), false) = (&site, problems.is_empty()) {
            problems.extend(found.iter().cloned());
        }
        Error::unless_empty(problems)?;

        let stored = loaded?;
        if choices.location != earlier.location
            && stored.as_ref().is_some_and(|stored| stored.state.secrets.is_some())
        {
            recorder
                .step("--location applies to stores that are created from now on; existing ones do not move");
        }
        Ok(Footing {
            lacks_state_bucket: stored.is_none(),
            snapshot: stored.unwrap_or_default(),
            choices,
            requested: requested.clone(),
            site,
            unproven,
        })
    }

    /// `None` when the bucket that would hold the state does not exist yet.
    async fn load_state(&self, recorder: &Recorder<'_>) -> Result<Option<Snapshot>> {
        if let Some(bucket) = &self.state.own_bucket
            && self.account.bucket(bucket).await?.is_none()
        {
            return Ok(None);
        }
        let snapshot = self.state.load().await?;
        if snapshot == Snapshot::default() {
            self.state.require_no_foreign_object().await?;
        }
        self.state.await_vacancy(snapshot, |text| recorder.step(text)).await.map(Some)
    }

    async fn site(&self, choices: &Choices) -> Result<Site> {
        let Some(zone_id) = &choices.zone_id else {
            let subdomain = self.account.workers_subdomain().await?.ok_or_else(|| {
                let remedy = "choose one in the dashboard, under Workers & Pages, or set CLOUDFLARE_ZONE_ID";
                Problem::new("this account has no workers.dev name", remedy)
            })?;
            return Ok(Site::on_workers_dev(&self.environment, &subdomain));
        };
        let zone = self.account.zone(zone_id).await?;
        if zone.account.id != self.account.id() {
            let remedy = "use a zone of the account in CLOUDFLARE_ACCOUNT_ID";
            return Err(
                Problem::new(format!("the zone {} belongs to another account", zone.name), remedy).into()
            );
        }
        if zone.status != "active" {
            let remedy = "point the domain at Cloudflare's name servers, and wait until it is active";
            return Err(Problem::new(format!("the zone {} is {}", zone.name, zone.status), remedy).into());
        }
        Site::in_zone(&self.environment, &zone.name, choices).map_err(Error::Problems)
    }
}
