//! What the catalog makes of a request that an executor is to run.

use std::collections::{BTreeMap, BTreeSet};

use mnemose_domain::{
    command::Command,
    digest::Digest,
    evidence::Phase,
    executor::{Job, Pin, Scope, SealedSecret},
    id::AttemptId,
    playbook::Demand,
    terms::{self, Risk},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Catalog,
    ansible::Ansible,
    fleet::Server,
    hosting::{self, Brief},
    plan::offer,
    resource::{Operation, substance},
};

/// A job keeps these, so that an `apply` in mid-run changes neither its verification nor its rollback.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Playbooks {
    pub ansible: Ansible,
    pub repository: Pin,
    pub scope: Scope,
    /// Set if they are a deployment's step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brief: Option<Brief>,
}

impl Catalog {
    /// The error follows the operation's name.
    pub(crate) fn plan_playbooks(
        &self,
        operation: &Operation,
        ansible: &Ansible,
        target: Option<&str>,
    ) -> Result<(terms::Target, Playbooks), String> {
        let allowed = || offer(operation.targets.iter().map(String::as_str));
        let id = match (target, &operation.targets[..]) {
            (Some(id), _) => id,
            (None, [only]) => only,
            (None, _) => return Err(format!("needs a target: a server or a group within {}", allowed())),
        };
        let mut servers: Vec<_> = self.servers.iter().filter(|server| server.is_in(id)).collect();
        servers.sort_by_key(|server| &server.name);
        let is_allowed = |server: &&Server| operation.targets.iter().any(|target| server.is_in(target));
        if servers.is_empty() {
            let known = offer(self.servers.iter().filter(is_allowed).map(|server| server.name.as_str()));
            return Err(format!(
                "needs a target that is a server or a group, and {id:?} matches no server; it may act on {known}"
            ));
        }
        if let Some(stranger) = servers.iter().find(|server| !is_allowed(server)) {
            return Err(format!("may act only within {}, and {} is outside that", allowed(), stranger.name));
        }

        let fleets: BTreeSet<_> = servers.iter().map(|server| server.fleet.as_str()).collect();
        let environments: BTreeSet<_> =
            servers.iter().map(|server| server.environment(&self.fleets)).collect();
        let spread = |what: &str, names: BTreeSet<&str>| {
            let names = offer(names.into_iter());
            format!("acts in one {what} at a time, and {id} spans {names}; narrow it, as in `{id}:&NAME`")
        };
        if fleets.len() > 1 {
            return Err(spread("fleet", fleets));
        }
        // Policies go by the environment.
        if environments.len() > 1 && operation.risk != Risk::Read {
            return Err(spread("environment", environments));
        }
        let fleet = self.fleets.iter().find(|fleet| fleets.contains(fleet.name.as_str()));
        let (fleet, repository) = fleet.zip(self.repository.clone()).ok_or("has no pinned repository")?;

        let names: Vec<_> = servers.iter().map(|server| server.name.clone()).collect();
        let target = terms::Target {
            id: id.into(),
            environment: offer(environments.into_iter()),
            digest: Digest::of_json(&json!([substance(fleet), servers])),
            servers: names.clone(),
        };
        let scope = Scope {
            fleet: fleet.name.clone(),
            inventory: fleet.inventory.clone(),
            target: id.into(),
            servers: names,
        };
        Ok((target, Playbooks { ansible: ansible.clone(), repository, scope, brief: None }))
    }

    /// Whether `names` between them cover all of `target`.
    pub(crate) fn covers(&self, names: &[String], target: &terms::Target) -> bool {
        if names.contains(&target.id) || target.servers.is_empty() {
            return names.contains(&target.id);
        }
        let mut servers =
            self.servers.iter().filter(|server| target.servers.binary_search(&server.name).is_ok());
        servers.all(|server| names.iter().any(|name| server.is_in(name)))
    }
}

impl Playbooks {
    pub fn job(
        &self,
        command: &Command,
        (attempt, phase): (AttemptId, Phase),
        secrets: BTreeMap<String, SealedSecret>,
    ) -> Job {
        let Self { ansible, repository, scope, brief } = self.clone();
        let playbook = self.playbook(phase).to_owned();
        let is_the_run = self.other_playbook(phase).is_none();
        let mut vars = ansible.vars;
        match brief {
            Some(brief) => vars.extend([(hosting::VARIABLE.into(), brief.variable(command))]),
            None => vars.extend(command.terms.input.clone()),
        }
        vars.insert("mnemose_command".into(), json!(command.id));
        Job {
            command: command.id,
            operation: command.request.operation.clone(),
            attempt,
            phase,
            time_limit: command.terms.time_limit,
            check_mode: self.demand(command, phase).needs_check_mode(),
            tags: if is_the_run { ansible.tags } else { Vec::new() },
            playbook,
            repository,
            scope,
            vars,
            secrets,
            sops: ansible.sops,
        }
    }

    pub fn playbook(&self, phase: Phase) -> &str {
        self.other_playbook(phase).unwrap_or(&self.ansible.playbook)
    }

    fn other_playbook(&self, phase: Phase) -> Option<&str> {
        match phase {
            Phase::Preview | Phase::Run => None,
            Phase::Verify => self.ansible.verify_playbook(),
            Phase::Rollback => self.ansible.rollback.as_deref(),
        }
    }

    pub fn demand(&self, Command { request, terms, .. }: &Command, phase: Phase) -> Demand {
        let by_check_mode = self.ansible.verify_playbook().is_none();
        match phase {
            _ if !terms.changes_things() => Demand::Reading,
            Phase::Preview => Demand::Forecast { must_see: by_check_mode || request.audit },
            Phase::Verify if by_check_mode => Demand::NoChange,
            Phase::Verify => Demand::Proof,
            Phase::Run | Phase::Rollback => Demand::Success,
        }
    }
}
