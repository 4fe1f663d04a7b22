//! With no terminal, Ansible answers a prompt with `None` and goes on.

use mnemose_catalog::{
    ansible::{Ansible, check_variable},
    resource::Operation,
};
use mnemose_repository::own::MAX_DECLARATION_BYTES;
use serde_json::json;

use super::{Repository, check_mode::Prompt};
use crate::{Problem, folder::read_text, yaml};

pub(super) fn unanswered(
    repository: &Repository,
    operation: &Operation,
    ansible: &Ansible,
    prompts: &[Prompt],
) -> Vec<Problem> {
    let input = json!(operation.input);
    // sops leaves the keys readable.
    let is_in_sops = |path: &str, name: &str| {
        let text = read_text(&repository.require_file(path).ok()?, MAX_DECLARATION_BYTES).ok()?;
        let is_assigned = text.lines().any(|line| line.split_once('=').is_some_and(|(key, _)| key == name));
        Some(is_assigned || yaml::parse_ansible(&text).ok()?.get(name).is_some())
    };
    let is_supplied = |name: &str| {
        input["required"].as_array().is_some_and(|required| required.contains(&json!(name)))
            || !input["properties"][name]["default"].is_null()
            || ansible.vars.contains_key(name)
            || ansible.secrets.contains_key(name)
            || ansible.sops.iter().any(|path| is_in_sops(path, name) == Some(true))
    };
    let problem = |Prompt { variable, file, at, .. }: &Prompt| {
        let remedy = match check_variable(variable) {
            Ok(()) => format!(
                "give it a default, or supply it in the operation {} as a required input, in `ansible.vars` or in `ansible.secrets`",
                operation.name
            ),
            Err(_) => {
                "remove the prompt, and set it in group_vars, with Ansible Vault if it is secret".into()
            }
        };
        let message = format!("an executor has no terminal at which to ask for {variable:?}; {remedy}");
        Problem::new(&repository.root.join(file), *at, message)
    };
    prompts.iter().filter(|prompt| !is_supplied(&prompt.variable)).map(problem).collect()
}
