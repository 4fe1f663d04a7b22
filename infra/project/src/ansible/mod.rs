//! The part of a project that is Ansible's: its files, its servers and its playbooks.

pub(crate) mod check_mode;
pub(crate) mod config;
mod inventory;
mod prompts;
mod repository;
mod variables;

use std::{collections::BTreeSet, path::Path};

use mnemose_catalog::{
    Kind,
    ansible::{Ansible, check_path},
    fleet::{self, Fleet, Server},
    resource::Operation,
};
use serde_json::json;

use self::check_mode::Act;
pub(crate) use self::repository::{Repository, VARIABLE_FOLDERS};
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
                survey.problems.extend(repository.stray_variables(fleets.iter().map(|(_, fleet)| fleet)));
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
        let problem =
            |fault: &String| home(fault).unwrap_or(first).problem(&["inventory"], with_remedy(fault));
        self.problems.extend(faults.iter().map(problem));
        (are_all && faults.is_empty()).then_some(servers)
    }

    pub fn check_operations(&mut self, findings: &Findings) {
        let Some(repository) = &self.repository else { return };
        // Operations may share a playbook or a role, whose fault is told once.
        let mut shared = BTreeSet::new();
        for (declared, operation) in findings.whole::<Operation>(Kind::Operation) {
            let Some(ansible) = &operation.ansible else { continue };
            self.problems.extend(missing_files(repository, declared, ansible));
            let playbooks =
                [Some(ansible.playbook.as_str()), ansible.verify_playbook(), ansible.rollback.as_deref()];
            for playbook in BTreeSet::from_iter(playbooks.into_iter().flatten()) {
                if repository.require_file(playbook).is_err() {
                    continue;
                }
                let is_previewed = playbook == ansible.playbook;
                match check_mode::read(repository, playbook) {
                    Ok(reading) => {
                        if is_previewed {
                            self.problems.extend(unacknowledged(
                                repository,
                                declared,
                                ansible,
                                &reading.acts,
                            ));
                        }
                        shared.extend(prompts::unanswered(repository, &operation, ansible, &reading.prompts));
                        shared.extend(reading.lost_passwords);
                    }
                    Err(problem) => self.problems.extend(is_previewed.then_some(problem)),
                }
            }
        }
        self.problems.extend(shared);
    }
}

fn with_remedy(fault: &str) -> String {
    let is_twice = |name: &&str| fault.starts_with(&format!("the server {name:?}: the fleets "));
    match ["localhost", "127.0.0.1"].into_iter().find(is_twice) {
        Some(name) => {
            format!("{fault}; delete its line from the inventories, since Ansible supplies {name} itself")
        }
        None => fault.into(),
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

fn unacknowledged(
    repository: &Repository,
    declared: &Declared,
    ansible: &Ansible,
    acts: &[Act],
) -> Vec<Problem> {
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
