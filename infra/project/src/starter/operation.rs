//! Drafts the declaration of a playbook.

use std::{collections::BTreeSet, path::Path};

use mnemose_catalog::{
    Kind,
    ansible::{UNCHANGED, check_path, check_variable},
    fleet::{ALL, Server},
};
use mnemose_domain::text;

use super::{Error, add_all, declaration, handle, refused, scalar};
use crate::{
    API_VERSION, Problem,
    ansible::{
        Survey,
        check_mode::{self, Act, Prompt, Reading},
        config::inside,
    },
    declarations,
};

pub struct Draft {
    pub name: String,
    /// From the project's folder.
    pub file: String,
    pub targets: Vec<String>,
    /// What it acknowledges on its author's behalf, who must look at each.
    pub acknowledged: Vec<Problem>,
    /// The plays' `hosts` that it could not make targets of.
    pub unmatched: Vec<String>,
}

/// `playbook` starts from the project's folder, or else from the current one.
pub fn add_operation(root: &Path, playbook: &Path, name: Option<&str>) -> Result<Draft, Error> {
    let playbook = locate(root, playbook)?;
    let stem = Path::new(&playbook).file_stem().unwrap_or_default().to_string_lossy();
    let name = name.map_or_else(|| handle(&stem), Into::into);
    let findings = declarations(root).map_err(Error::Problems)?;
    let rename = "choose another with --name";
    text::RESOURCE.check(&name).map_err(|cause| refused(cause, rename))?;
    let is_declared = findings
        .declared
        .iter()
        .any(|other| other.kind == Kind::Operation && other.name.as_ref() == Some(&name));
    if is_declared || mnemose_catalog::is_reserved(&name) {
        return Err(refused(format!("the name {name} is taken"), rename));
    }
    if !findings.has(Kind::Fleet) {
        return Err(refused(
            "the project has no fleet for the playbook to run on",
            "run `mnemose init` if it has an inventory, or `mnemose add server NAME` to start one",
        ));
    }
    let survey = Survey::of(root, &findings);
    let (Some(repository), Some(servers)) = (&survey.repository, &survey.servers) else {
        return Err(Error::Problems(findings.problems.into_iter().chain(survey.problems).collect()));
    };
    repository.require_file(&playbook).map_err(|cause| refused(cause, "name a playbook that is in git"))?;
    let Reading { acts, patterns, prompts, .. } =
        check_mode::read(repository, &playbook).map_err(|problem| Error::Problems(vec![problem]))?;
    let (targets, unmatched) = targets_of(&patterns, servers);
    let problem = |act: &Act, message| Problem::new(&root.join(&act.file), act.at, message);
    if patterns.is_empty() && !acts.is_empty() {
        let unread = acts.iter().map(|act| problem(act, format!("no play can be read: {}", act.cause)));
        return Err(Error::Problems(unread.collect()));
    }
    if targets.is_empty() {
        return Err(refused(
            format!("no fleet has a server among the playbook's hosts: {}", patterns.join(", ")),
            "add those hosts to an inventory, or correct the plays' `hosts`",
        ));
    }

    let listed = targets.iter().map(|target| scalar(target)).collect::<Vec<_>>().join(", ");
    let (input, secrets) = answers(&prompts);
    let mut text = format!(
        "apiVersion: {API_VERSION}\nkind: Operation\nname: {}\ndescription: {}\nrisk: mutating\ntargets: [{listed}]\n{input}ansible:\n  playbook: {}\n  verify: {UNCHANGED}\n{secrets}",
        scalar(&name),
        scalar(&format!("Runs {playbook}.")),
        scalar(&playbook),
    );
    if !acts.is_empty() {
        text += "  # These run in every preview, before anyone has approved it. Each must change nothing.\n  actsInCheckMode:\n";
        text.extend(acts.iter().map(|act| format!("    - {}\n", scalar(&act.name))));
    }
    let (file, text) = declaration(Kind::Operation, &format!("{name}.yaml"), &text);
    if !add_all(root, vec![(file.clone(), text)])?.contains(&file) {
        return Err(refused(format!("{file} is there already"), "choose another name with --name"));
    }
    let acknowledged = acts.iter().map(|act| problem(act, format!("{}: {}", act.name, act.cause)));
    Ok(Draft { name, file, targets, acknowledged: acknowledged.collect(), unmatched })
}

/// The `input` and the `ansible.secrets` that stand in for the prompts.
fn answers(prompts: &[Prompt]) -> (String, String) {
    let named = |is_private| -> BTreeSet<_> {
        let prompts = prompts.iter().filter(|prompt| prompt.is_private == is_private);
        prompts.map(|prompt| &prompt.variable).filter(|name| check_variable(name).is_ok()).collect()
    };
    let (mut input, mut secrets, private) = (String::new(), String::new(), named(true));
    let open: Vec<_> = named(false).difference(&private).map(|name| scalar(name)).collect();
    if !open.is_empty() {
        input = format!("input:\n  required: [{}]\n  properties:\n", open.join(", "));
        input.extend(open.iter().map(|name| format!("    {name}: {{ type: string }}\n")));
    }
    if !private.is_empty() {
        secrets += "  # The playbook would ask for these unseen. Store each with `mnemose secret set NAME`.\n  secrets:\n";
        secrets
            .extend(private.iter().map(|name| format!("    {}: {}\n", scalar(name), scalar(&handle(name)))));
    }
    (input, secrets)
}

fn locate(root: &Path, playbook: &Path) -> Result<String, Error> {
    let from_here =
        || Some(playbook.canonicalize().ok()?.strip_prefix(root.canonicalize().ok()?).ok()?.to_owned());
    let found = inside(playbook).filter(|path| root.join(path).exists()).or_else(from_here);
    let path = found.and_then(|path| path.to_str().map(str::to_owned)).ok_or_else(|| {
        refused(
            format!("there is no {} in the project", playbook.display()),
            "give its path from the project's folder",
        )
    })?;
    check_path(&path).map_err(|cause| refused(cause, "rename the playbook"))?;
    Ok(path)
}

/// The names that the patterns cover, and the patterns that cover none that is known. What a pattern
/// takes away again, with `!` or `&`, is left to the play.
fn targets_of(patterns: &[String], servers: &[Server]) -> (Vec<String>, Vec<String>) {
    let known: BTreeSet<_> =
        servers.iter().flat_map(|server| server.groups.iter().chain([&server.name])).collect();
    let (mut targets, mut unmatched) = (BTreeSet::new(), BTreeSet::new());
    for pattern in patterns {
        if pattern.contains(['{', '~']) {
            targets.insert(ALL);
            unmatched.insert(pattern.as_str());
            continue;
        }
        for part in pattern.split([',', ':', ' ']).filter(|part| {
            !part.is_empty() && !part.starts_with(['!', '&']) && (part.contains('[') || !part.ends_with(']'))
        }) {
            // `web[0]` is some of `web`.
            let part = part.split('[').next().unwrap_or(part);
            let glob = regex_lite::escape(part).replace(r"\*", ".*").replace(r"\?", ".");
            let glob = regex_lite::Regex::new(&format!("^{glob}$")).ok();
            let is_meant = |name: &&str| glob.as_ref().is_some_and(|glob| glob.is_match(name));
            let meant: Vec<_> = match part {
                ALL | "*" => vec![ALL],
                "ungrouped" => servers
                    .iter()
                    .filter(|server| server.groups.is_empty())
                    .map(|server| server.name.as_str())
                    .collect(),
                _ => known.iter().map(|name| name.as_str()).filter(is_meant).collect(),
            };
            unmatched.extend((meant.is_empty() && part != "localhost").then_some(part));
            targets.extend(meant);
        }
    }
    if targets.contains(ALL) {
        targets = [ALL].into();
    }
    (targets.into_iter().map(Into::into).collect(), unmatched.into_iter().map(Into::into).collect())
}
