//! Makes one catalog of the documents, and puts its faults back where they were written. A fault
//! that may only follow from another error is left out.

use std::path::{Path, PathBuf};

use mnemose_catalog::{Catalog, Fault, Kind, MAX_BYTES, Missing};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};

use crate::{Problem, Project, ansible::Survey, shape::Shaped, spelling};

/// The checks of other fields read these, so nothing can be concluded while one has a stand-in.
const DECISIVE: [&str; 21] = [
    "additionalProperties",
    "ansible",
    "audit",
    "environment",
    "expect",
    "http",
    "input",
    "json",
    "method",
    "operation",
    "preview",
    "properties",
    "risk",
    "run",
    "safe",
    "show",
    "target",
    "targets",
    "timeout",
    "type",
    "verify",
];
/// The same, of whatever is under these keys of a deployment's record.
const DECISIVE_IN_A_RECORD: [&str; 3] = ["components", "servers", "source"];
/// Each takes a comparison with every name.
const MAX_HINTS: usize = 100;

#[derive(Default)]
pub(crate) struct Findings {
    pub problems: Vec<Problem>,
    pub declared: Vec<Declared>,
    /// What could not be read at all, with its name if that is known.
    pub unread: Vec<(Kind, Option<String>)>,
}

pub(crate) struct Declared {
    pub kind: Kind,
    pub name: Option<String>,
    pub file: PathBuf,
    pub shaped: Shaped,
}

impl Findings {
    /// Those of a kind that have no error in their shape.
    pub fn whole<T: DeserializeOwned>(&self, kind: Kind) -> Vec<(&Declared, T)> {
        let whole = self
            .declared
            .iter()
            .filter(|resource| resource.kind == kind && resource.shaped.stand_ins.is_empty());
        whole.filter_map(|resource| Some((resource, from_value(resource.fields()).ok()?))).collect()
    }

    /// Whether it declares anything of this kind, or tries to.
    pub fn has(&self, kind: Kind) -> bool {
        self.declared.iter().any(|resource| resource.kind == kind)
            || self.unread.iter().any(|(other, _)| *other == kind)
    }

    pub fn into_project(self, root: &Path) -> Result<Project, Vec<Problem>> {
        let mut survey = Survey::of(root, &self);
        survey.check_operations(&self);
        let Self { mut problems, declared, mut unread } = self;
        problems.append(&mut survey.problems);
        let (whole, damaged): (Vec<_>, Vec<_>) =
            declared.iter().partition(|resource| resource.shaped.stand_ins.is_empty());
        unread.extend(damaged.iter().map(|resource| (resource.kind, resource.name.clone())));

        let lacks_servers = survey.servers.is_none();
        let mut catalog = Catalog {
            servers: survey.servers.unwrap_or_default(),
            repository: survey.repository.as_ref().map(|repository| repository.pin()),
            ..Catalog::default()
        };

        // The whole resources are checked before any stand-in has joined them.
        let mut added = Kind::ALL.map(|_| Vec::new());
        for batch in [whole, damaged] {
            let checked = added.each_ref().map(Vec::len);
            for resource in batch {
                match add(&mut catalog, resource) {
                    Ok(()) => added[resource.kind as usize].push(resource),
                    Err(cause) => problems.push(resource.problem(&[""; 0], cause)),
                }
            }
            if json!(catalog).to_string().len() > MAX_BYTES {
                let message = format!("as JSON, the catalog is larger than the limit of {MAX_BYTES} bytes");
                problems.push(Problem::new(root, None, message));
                break;
            }
            for fault in &catalog.check() {
                // The survey has told what is wrong with the servers.
                let Some(resources) = added.get(fault.kind as usize) else { continue };
                let resource = resources[fault.index];
                let is_known =
                    fault.index < checked[fault.kind as usize] || (lacks_servers && may_need_servers(fault));
                if !is_known && !resource.may_have_caused(fault) && !may_be_unread(fault, &unread) {
                    let hint = if problems.len() < MAX_HINTS { hint(fault, &added) } else { String::new() };
                    problems.push(resource.problem(&fault.path, format!("{fault}{hint}")));
                }
            }
        }
        problems.sort();
        problems.dedup();
        if problems.is_empty() {
            Ok(Project { catalog, warnings: survey.warnings, repository: survey.repository })
        } else {
            Err(problems)
        }
    }
}

impl Declared {
    /// At the value that `keys` lead to, or else at the nearest thing that holds it.
    pub fn problem(&self, keys: &[impl ToString], message: impl ToString) -> Problem {
        let keys: Vec<_> = keys.iter().map(ToString::to_string).collect();
        let at = (0..=keys.len()).rev().find_map(|length| self.shaped.positions.get(&keys[..length]));
        Problem::new(&self.file, at.copied(), message)
    }

    fn fields(&self) -> Value {
        let mut fields = self.shaped.value.clone();
        if let Value::Object(fields) = &mut fields {
            fields.retain(|key, _| key != "apiVersion" && key != "kind");
        }
        fields
    }

    fn may_have_caused(&self, fault: &Fault) -> bool {
        // A rule's step may have its target from the rule.
        let is_of_a_target = fault.path.last().is_some_and(|key| key == "target");
        let stands_alone = fault.is_a_secret() || (fault.missing.is_some() && !is_of_a_target);
        let is_decisive = |keys: &[String]| match self.kind {
            Kind::Deployment | Kind::DeploymentTemplate => {
                keys.first().is_some_and(|key| DECISIVE_IN_A_RECORD.contains(&key.as_str()))
            }
            _ => keys.last().is_some_and(|key| DECISIVE.contains(&key.as_str())),
        };
        self.shaped
            .stand_ins
            .iter()
            .any(|keys| fault.path.starts_with(keys) || (!stands_alone && is_decisive(keys)))
    }
}

fn add(catalog: &mut Catalog, resource: &Declared) -> serde_json::Result<()> {
    let fields = resource.fields();
    match resource.kind {
        Kind::Origin => catalog.origins.push(from_value(fields)?),
        Kind::Target => catalog.targets.push(from_value(fields)?),
        Kind::Operation => catalog.operations.push(from_value(fields)?),
        Kind::Policy => catalog.policies.push(from_value(fields)?),
        Kind::Notification => catalog.notifications.push(from_value(fields)?),
        Kind::Fleet => catalog.fleets.push(from_value(fields)?),
        Kind::AlertRule => catalog.alert_rules.push(from_value(fields)?),
        Kind::Schedule => catalog.schedules.push(from_value(fields)?),
        Kind::HealthCheck => catalog.health_checks.push(from_value(fields)?),
        Kind::Model => catalog.models.push(from_value(fields)?),
        Kind::Hosting => catalog.hosting.push(from_value(fields)?),
        Kind::DeploymentTemplate => catalog.deployment_templates.push(from_value(fields)?),
        Kind::Deployment => catalog.deployments.push(from_value(fields)?),
        Kind::Server | Kind::Repository => {}
    }
    Ok(())
}

fn may_need_servers(fault: &Fault) -> bool {
    let needs = |kind| fault.missing.as_ref().is_some_and(|missing| missing.kind == kind);
    needs(Kind::Fleet) || (fault.kind == Kind::Policy && needs(Kind::Target))
}

fn may_be_unread(fault: &Fault, unread: &[(Kind, Option<String>)]) -> bool {
    let Some(missing) = &fault.missing else { return false };
    let may_be = |name: &Option<String>| name.is_none() || missing.name.is_none() || *name == missing.name;
    // What a schedule or a rule acts on may be a fleet's server or a declared target.
    let may_be_target = matches!(fault.kind, Kind::Schedule | Kind::AlertRule) && missing.kind == Kind::Fleet;
    let is_needed = |kind| kind == missing.kind || (may_be_target && kind == Kind::Target);
    unread.iter().any(|(kind, name)| is_needed(*kind) && may_be(name))
}

/// The name that may have been meant, or where the twin of a name is.
fn hint(fault: &Fault, added: &[Vec<&Declared>]) -> String {
    let hint = if let Some(Missing { kind, name: Some(name) }) = &fault.missing {
        let names = added[*kind as usize].iter().filter_map(|resource| resource.name.as_deref());
        let meant = spelling::closest(name, names).filter(|meant| meant != name);
        meant.map(|meant| format!("; did you mean {meant:?}?"))
    } else {
        let (earlier, this) = added[fault.kind as usize].split_at(fault.index);
        let twin = earlier.iter().find(|other| fault.path == ["name"] && other.name == this[0].name);
        twin.map(|twin| format!(" (see {})", twin.problem(&fault.path, "").place()))
    };
    hint.unwrap_or_default()
}
