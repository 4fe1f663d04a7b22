//! With the state lost, the choices are too. A run that merely leaves one out must not take away a
//! profile, a domain or Access that the live install shows it has.

use mnemose_domain::system::PROFILE_VARIABLE;

use crate::plan::Standing;
use crate::release::GATEWAY;
use crate::resource::Kind;
use crate::settings::{Profile, Requested};
use crate::{Error, Installer, Problem, Proposal, Result};

impl Installer {
    pub(crate) async fn require_faithful_adoption(
        &self,
        proposal: &Proposal,
        requested: &Requested,
    ) -> Result<()> {
        let gateway = Kind::Worker.named(self.environment.name_of(GATEWAY));
        let Standing::Foreign(live) =
            Standing::of(&gateway, &proposal.inventory, &proposal.snapshot.state.owned)
        else {
            return Ok(());
        };
        let shows = |field: &str, value: &str| live.fields.get(field).is_some_and(|shown| shown == value);
        let choices = &proposal.blueprint.choices;

        let mut problems = Vec::new();
        let is_prod = shows(&format!("binding.{PROFILE_VARIABLE}"), Profile::Prod.as_str());
        if is_prod && choices.profile != Profile::Prod && requested.profile.is_none() {
            problems.push(Problem::new(
                format!("the {gateway} has the profile `prod`, and this run would make it `solo`"),
                "pass --profile prod, or --profile solo if you mean that",
            ));
        }
        match &choices.zone_id {
            None if shows("workers_dev", "false") && !requested.no_zone => problems.push(Problem::new(
                format!("the {gateway} has workers.dev off, and this run would switch it on"),
                "set CLOUDFLARE_ZONE_ID to the zone that serves it, or pass --no-zone if you mean that",
            )),
            None => {}
            Some(zone) => {
                problems.extend(self.forgotten_hosts(proposal, requested, zone).await?);
                problems.extend(self.forgotten_admins(proposal).await?);
            }
        }
        Error::unless_empty(problems)
    }

    /// Users may add routes of their own, so another route counts only where a derived host has none.
    async fn forgotten_hosts(
        &self,
        proposal: &Proposal,
        requested: &Requested,
        zone: &str,
    ) -> Result<Option<Problem>> {
        let (site, resources) = (&proposal.blueprint.site, &proposal.blueprint.resources);
        let is_new = |host: &str| proposal.inventory.id_of(&Kind::Route.named(format!("{host}/*"))).is_err();
        let hosts = [(&requested.api_host, &site.api_host), (&requested.console_host, &site.console_host)];
        let Some((_, host)) = hosts.into_iter().find(|(named, host)| named.is_none() && is_new(host)) else {
            return Ok(None);
        };
        let gateway = Some(self.environment.name_of(GATEWAY));
        let mut routes = self.account.routes(zone).await?.into_iter();
        let other = routes.find(|route| {
            route.script == gateway && !resources.contains_key(&Kind::Route.named(&route.pattern))
        });
        Ok(other.map(|route| {
            Problem::new(
                format!("the gateway is served at {}, and this run would move it to {host}", route.pattern),
                "name its hosts with --api-host and --console-host",
            )
        }))
    }

    async fn forgotten_admins(&self, proposal: &Proposal) -> Result<Option<Problem>> {
        if proposal.blueprint.choices.uses_access() {
            return Ok(None);
        }
        let policies = match self.account.access_policies().await {
            Err(error) if error.is_ambiguous() => return Err(error.into()),
            // An install without Access needs neither Zero Trust nor the permission to look.
            listed => listed.unwrap_or_default(),
        };
        let name = self.environment.name_of("admins");
        Ok(policies.iter().any(|policy| policy.name == name).then(|| {
            Problem::new(
                format!("the Access policy {name} exists, and this run names no admin"),
                "name each with --admin EMAIL",
            )
        }))
    }
}
