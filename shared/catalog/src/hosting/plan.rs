//! What the catalog makes of a request on a deployment.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use mnemose_domain::{
    digest::Digest,
    executor::Scope,
    request::Request,
    terms::{self, Basis, Terms},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Action, Brief, Deployment, Hosting, Instance, Situation, admission, brief::SECRET_PREFIX};
use crate::{
    Catalog, Playbooks, Work,
    fleet::{Fleet, OR},
    plan::offer,
    resource::substance,
    rules::no_rules,
};

const DECLARATION_TIME_LIMIT: SignedDuration = SignedDuration::from_secs(15);

/// A record that is to become the intent.
#[derive(Debug, Clone)]
pub struct Declaration {
    pub record: Deployment,
    pub text: String,
    /// The file of the record that it replaces.
    pub earlier_text: Option<String>,
    /// The sum of the revisions that it was checked against: its own, and its neighbours'.
    pub revisions: u32,
    pub is_published: bool,
}

impl Catalog {
    pub(crate) fn plan_hosting(
        &self,
        action: Action,
        request: &Request,
        situation: &Situation,
    ) -> Result<(Terms, Work), String> {
        let hosting = self.enabled_hosting()?;
        let id = request.target.as_deref().ok_or("it needs a deployment as its target")?;
        admission::check_answers(action, id, &request.input)?;
        let input = action.input().complete(&request.input)?;
        match (action, &situation.instance) {
            (Action::Declare, _) => self.plan_declaration(id, input, situation),
            (_, Some(instance)) => {
                let brief = brief(action, hosting, instance, &input, situation)?;
                self.plan_step(brief, instance, input)
            }
            (_, None) => Err(format!("there is no deployment {id}; `mnemose deployment list` shows them")),
        }
    }

    /// Whether `record` could be declared now, and the environment that it would be in.
    pub fn admit_record(&self, record: &Deployment, situation: &Situation) -> Result<&str, String> {
        self.check_record(record)?;
        admission::check_succession(self, record, situation)?;
        let (_, environment) = self.home_of(&record.all_servers())?;
        let mut earlier =
            situation.instance.iter().flat_map(Instance::records).flat_map(Deployment::all_servers);
        // Its own environment's policies must govern every change of it.
        match earlier.find_map(|name| Some(self.server(name)?.environment(&self.fleets))) {
            Some(earlier) if earlier != environment => {
                Err(format!("it is in {earlier}, and cannot move to {environment}"))
            }
            _ => Ok(environment),
        }
    }

    pub(crate) fn hosting_digest(&self, action: Action) -> Digest {
        let step = self.step(action).map(|operation| self.operation_digest(&operation.name));
        let settings = self.hosting.first().map(|hosting| (&hosting.repositories, hosting.retention_days));
        Digest::of_json(&json!([action, step, settings]))
    }

    fn plan_declaration(
        &self,
        id: &str,
        input: Map<String, Value>,
        situation: &Situation,
    ) -> Result<(Terms, Work), String> {
        let record = Deployment::parse(input.get("record").unwrap_or(&Value::Null))?;
        if record.name != id {
            return Err(format!("its target must be the record's name, and not {id}"));
        }
        let environment = self.admit_record(&record, situation)?;
        let (instance, all) =
            (situation.instance.as_ref(), situation.neighbours.iter().chain(&situation.instance));
        if instance.is_some_and(|instance| instance.record == record) {
            return Err(format!("that is the record of {id} already"));
        }
        let declaration = Declaration {
            text: record.to_text(),
            earlier_text: instance.map(|instance| instance.text.clone()),
            revisions: all.map(|instance| instance.revision).sum(),
            is_published: input.get("publish") == Some(&json!(true)) && self.step(Action::Publish).is_some(),
            record,
        };
        let target = terms::Target {
            id: id.into(),
            environment: environment.into(),
            digest: Digest::of(id),
            servers: Vec::new(),
        };
        let terms = self.hosting_terms(Action::Declare, instance, input, target);
        Ok((terms, Work::Runner(crate::Action::Declare(declaration.into()))))
    }

    fn plan_step(
        &self,
        brief: Brief,
        instance: &Instance,
        input: Map<String, Value>,
    ) -> Result<(Terms, Work), String> {
        let Brief { action, record, .. } = &brief;
        let unbound = || {
            format!("no operation is bound to it; name one under `steps.{}` in the Hosting", action.step())
        };
        let operation = self.step(*action).ok_or_else(unbound)?;
        let mut ansible = operation.ansible.clone().ok_or_else(unbound)?;
        if renders_environment(*action) {
            // The Hosting may have stopped sharing a secret since the record was declared.
            self.check_secret_names(record)?;
            let secrets = record
                .secrets
                .iter()
                .map(|(name, secret)| (format!("{SECRET_PREFIX}{name}"), secret.clone()));
            ansible.secrets.extend(secrets);
        }

        let mut names = self.servers_of(&brief);
        if matches!(action, Action::Provision | Action::Suspend | Action::Teardown) {
            names.extend(
                instance.touched.iter().map(String::as_str).filter(|name| self.server(name).is_some()),
            );
        }
        let (fleet, environment) = self.home_of(&names)?;
        let servers: Vec<_> = names.iter().filter_map(|name| self.server(name)).collect();
        if let Some(stranger) =
            servers.iter().find(|server| !operation.targets.iter().any(|name| server.is_in(name)))
        {
            return Err(format!("{} is outside the targets of {}", stranger.name, operation.name));
        }
        let names: Vec<_> = names.into_iter().map(str::to_owned).collect();
        let target = terms::Target {
            id: record.name.clone(),
            environment: environment.into(),
            digest: Digest::of_json(&json!([substance(record), substance(fleet), servers])),
            servers: names.clone(),
        };
        let repository = self.repository.clone().ok_or("the catalog has no pinned repository")?;
        let terms = Terms {
            risk: action.risk().max(operation.risk),
            time_limit: operation.time_limit(),
            repository: Some(repository.digest.clone()),
            deployment: Some(Basis {
                revision: instance.revision,
                backup: brief.backup.as_ref().map(|backup| backup.id),
            }),
            ..self.hosting_terms(*action, Some(instance), input, target)
        };
        let scope = Scope {
            fleet: fleet.name.clone(),
            inventory: fleet.inventory.clone(),
            target: names.join(OR),
            servers: names,
        };
        Ok((terms, Work::Executor(Playbooks { ansible, repository, scope, brief: Some(brief) }.into())))
    }

    /// No more than the step needs, so that a server which is down keeps as little as possible from running.
    fn servers_of<'a>(&self, Brief { action, record, previous, .. }: &'a Brief) -> BTreeSet<&'a str> {
        let all = record.all_servers();
        match (action, record.database_place()) {
            (Action::Publish, _) => all.into_iter().take(1).collect(),
            (Action::Backup, Some((server, _))) if !record.storage.volumes.is_empty() => {
                record.application_servers().into_iter().chain([server]).collect()
            }
            (Action::Backup | Action::Drill, Some((server, _))) => [server].into(),
            // One that has left the inventory has nothing left to clean up.
            (Action::Teardown, _) => all.into_iter().filter(|name| self.server(name).is_some()).collect(),
            _ => previous
                .iter()
                .flat_map(Deployment::all_servers)
                .filter(|name| self.server(name).is_some())
                .chain(all)
                .collect(),
        }
    }

    /// The one fleet and environment of these servers.
    pub(crate) fn home_of(&self, names: &BTreeSet<&str>) -> Result<(&Fleet, &str), String> {
        let mut homes = BTreeSet::new();
        for name in names {
            let gone = || {
                format!(
                    "its server {name} is in no inventory; put a server of that name back, or provision a record without it"
                )
            };
            let server = self.server(name).ok_or_else(gone)?;
            homes.insert((server.fleet.as_str(), server.environment(&self.fleets)));
        }
        let home = homes.first().filter(|_| homes.len() == 1);
        home.and_then(|&(name, environment)| {
            Some((self.fleets.iter().find(|fleet| fleet.name == name)?, environment))
        })
        .ok_or_else(|| {
            format!("its servers must be in one fleet and one environment: {}", offer(names.iter().copied()))
        })
    }

    fn hosting_terms(
        &self,
        action: Action,
        instance: Option<&Instance>,
        input: Map<String, Value>,
        target: terms::Target,
    ) -> Terms {
        Terms {
            operation_digest: self.hosting_digest(action),
            risk: action.risk(),
            idempotent: false,
            time_limit: DECLARATION_TIME_LIMIT,
            input,
            target: Some(target),
            rules: no_rules(),
            repository: None,
            deployment: Some(Basis {
                revision: instance.map_or(0, |instance| instance.revision),
                backup: None,
            }),
        }
    }
}

fn brief(
    action: Action,
    hosting: &Hosting,
    instance: &Instance,
    input: &Map<String, Value>,
    situation: &Situation,
) -> Result<Brief, String> {
    instance.allows(action)?;
    let backs_up = input.get("backup") == Some(&json!(true));
    let backup = admission::check_data(action, instance, situation, backs_up)?.cloned();
    let record = if matches!(action, Action::Provision | Action::Publish) {
        &instance.record
    } else {
        instance.layout()
    };
    if renders_environment(action) {
        admission::check_secrets(record, situation)?;
    }
    let text = |name: &str| input.get(name).and_then(Value::as_str);
    let git_ref = match (action, text("ref"), record.source.as_ref().map(|source| source.r#ref.as_str())) {
        (Action::Provision, Some(_), _) if !instance.releases.is_empty() => {
            return Err("it has a release already, so `ref` belongs to deployment.release".into());
        }
        (Action::Provision, given, declared) => given.or(declared).filter(|_| instance.releases.is_empty()),
        (Action::Release, given, declared) => {
            Some(given.or(declared).ok_or("its record has no `source`, so it needs a `ref`")?)
        }
        _ => None,
    };
    let repository = record.source.as_ref().filter(|_| renders_environment(action)).map(|source| {
        let url = hosting.repositories.get(&source.repository).cloned();
        url.ok_or_else(|| format!("the Hosting no longer has its repository {}", source.repository))
    });
    Ok(Brief {
        action,
        stage: instance.stage,
        record: record.clone(),
        previous: instance.provisioned.clone().filter(|_| action == Action::Provision),
        text: (action == Action::Publish).then(|| instance.text.clone()),
        repository: repository.transpose()?,
        git_ref: git_ref.map(Into::into),
        kept_release: text("to").map(|start| admission::kept_release(instance, start)).transpose()?,
        releases: instance.releases.clone(),
        backs_up,
        backup,
        retained_until: (action == Action::Suspend)
            .then(|| Brief::end_of_grace(situation.now, hosting.retention_days)),
        inbox: String::new(),
    })
}

/// Only these are given the deployment's secrets.
fn renders_environment(action: Action) -> bool {
    matches!(action, Action::Provision | Action::Release | Action::Rollback)
}

impl Deployment {
    pub(super) fn parse(fields: &Value) -> Result<Self, String> {
        Self::deserialize(fields)
            .map_err(|cause| format!("its record is not valid: {}", crate::hide_secrets(&cause.to_string())))
    }
}
