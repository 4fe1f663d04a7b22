//! The part of a project that is Ansible's: its files, its servers and its playbooks.

pub(crate) mod check_mode;
pub(crate) mod config;
mod inventory;
mod repository;

use std::{collections::BTreeSet, path::Path};

use mnemose_catalog::{
    Kind,
    ansible::{Ansible, check_path},
    fleet::{self, Fleet, Server},
    resource::Operation,
};
use serde_json::json;

pub(crate) use self::repository::Repository;
use crate::{
    Problem,
    assemble::{Declared, Findings},
};

#[derive(Default)]
pub(crate) struct Survey {
    pub repository: Option<Repository>,
    /// `None` if some could not be read.
    pub servers: Option<Vec<Server>>,
    pub problems: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Survey {
    /// It runs nothing unless a fleet is declared.
    pub fn of(root: &Path, findings: &Findings) -> Self {
        let fleets = findings.whole::<Fleet>(Kind::Fleet);
        let mut survey = Self { servers: (!findings.has(Kind::Fleet)).then(Vec::new), ..Self::default() };
        if fleets.is_empty() {
            return survey;
        }
        match Repository::of(root) {
            Ok(repository) => {
                (survey.problems, survey.warnings) = repository.check_config();
                survey.warnings.extend(repository.ignored_variables(fleets.iter().map(|(_, fleet)| fleet)));
                let declared =
                    findings.declared.iter().filter(|resource| resource.kind == Kind::Fleet).count();
                let are_all =
                    declared == fleets.len() && findings.unread.iter().all(|(kind, _)| *kind != Kind::Fleet);
                survey.servers = survey.read_servers(&repository, &fleets).filter(|_| are_all);
                survey.repository = Some(repository);
            }
            Err(cause) => survey.problems.push(Problem::new(root, None, cause)),
        }
        survey
    }

    fn read_servers(
        &mut self,
        repository: &Repository,
        fleets: &[(&Declared, Fleet)],
    ) -> Option<Vec<Server>> {
        let (mut servers, mut are_all) = (Vec::new(), true);
        for (declared, fleet) in fleets {
            // The catalog's own check tells of such a path.
            if fleet.inventory.iter().any(|path| check_path(path).is_err()) {
                are_all = false;
                continue;
            }
            match inventory::read(repository, fleet) {
                Ok(found) => servers.extend(found),
                Err(cause) => {
                    self.problems.push(declared.problem(&["inventory"], cause));
                    are_all = false;
                }
            }
        }
        let (first, _) = fleets.first()?;
        let home = |fault: &str| {
            let server =
                servers.iter().rfind(|server| fault.contains(&format!("server {:?}", server.name)))?;
            Some(fleets.iter().find(|(_, fleet)| fleet.name == server.fleet)?.0)
        };
        let faults =
            fleet::check(&fleets.iter().map(|(_, fleet)| fleet.clone()).collect::<Vec<_>>(), &servers);
        self.problems
            .extend(faults.iter().map(|fault| home(fault).unwrap_or(first).problem(&["inventory"], fault)));
        (are_all && faults.is_empty()).then_some(servers)
    }

    pub fn check_operations(&mut self, findings: &Findings) {
        let Some(repository) = &self.repository else { return };
        for (declared, operation) in findings.whole::<Operation>(Kind::Operation) {
            if let Some(ansible) = &operation.ansible {
                self.problems.extend(missing_files(repository, declared, ansible));
                self.problems.extend(unacknowledged(repository, declared, ansible));
            }
        }
    }
}

fn missing_files(repository: &Repository, declared: &Declared, ansible: &Ansible) -> Vec<Problem> {
    let playbooks = [
        ("playbook", Some(ansible.playbook.as_str())),
        ("verify", ansible.verify_playbook()),
        ("rollback", ansible.rollback.as_deref()),
    ];
    let playbooks = playbooks.into_iter().filter_map(|(key, path)| Some((format!("ansible.{key}"), path?)));
    let sops =
        ansible.sops.iter().enumerate().map(|(index, path)| (format!("ansible.sops.{index}"), path.as_str()));
    let problem = |(keys, path): (String, &str)| {
        let cause = repository.require_file(path).err()?;
        Some(declared.problem(&keys.split('.').collect::<Vec<_>>(), format!("{keys}: {cause}")))
    };
    playbooks.chain(sops).filter(|(_, path)| check_path(path).is_ok()).filter_map(problem).collect()
}

fn unacknowledged(repository: &Repository, declared: &Declared, ansible: &Ansible) -> Vec<Problem> {
    if repository.require_file(&ansible.playbook).is_err() {
        return Vec::new();
    }
    let acts = match check_mode::acts(repository, &ansible.playbook) {
        Ok(acts) => acts,
        Err(problem) => return vec![problem],
    };
    let declaration = declared.file.strip_prefix(&repository.root).unwrap_or(&declared.file).display();
    let mut problems = Vec::new();
    for act in acts.iter().filter(|act| !ansible.acts_in_check_mode.contains(&act.name)) {
        let message = format!(
            "{}; if that is safe with no approval, add this line under `ansible.actsInCheckMode` in {declaration}: - {}",
            act.cause,
            json!(act.name)
        );
        problems.push(Problem::new(&repository.root.join(&act.file), act.at, message));
    }
    let names: BTreeSet<_> = acts.iter().map(|act| &act.name).collect();
    for (index, name) in
        ansible.acts_in_check_mode.iter().enumerate().filter(|(_, name)| !names.contains(name))
    {
        let message = format!(
            "ansible.actsInCheckMode.{index}: nothing named {name:?} acts in check mode; remove this line"
        );
        problems.push(declared.problem(&["ansible", "actsInCheckMode", &index.to_string()], message));
    }
    problems
}
