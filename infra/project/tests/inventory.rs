//! Projects with fleets, read by the real ansible-inventory.
#![cfg(test)]

#[path = "inventory/hosting.rs"]
mod hosting;

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
};

use insta::assert_snapshot;
use mnemose_project::{
    Problem, Project,
    starter::{self, NewServer},
};
use serde_json::json;
use tempfile::TempDir;

/// The line `web1`, under a password that no test gives.
const VAULTED: &str = "$ANSIBLE_VAULT;1.1;AES256
36646130343131636365613133386462653034633262633563613066313566656232663231663032
3238366632346632326633623661616535623765336563300a323464393931343966653064316664
32613634633566613163396631633739316234313461323762323636366333336139633437363339
6431313836306633640a333066643963306465656434383033623962616136373665363439303265
6432
";

struct Team(TempDir);

impl Team {
    fn with(files: &[(&str, &str)]) -> Self {
        let team = Self(TempDir::new().unwrap());
        files.iter().for_each(|(file, text)| team.write(file, text));
        team
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.root().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        if text.starts_with("#!") {
            fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        }
    }

    fn fleet(&self, name: &str, inventory: &str) {
        let text = format!("apiVersion: mnemose/v1\nkind: Fleet\nname: {name}\ninventory: [{inventory}]\n");
        self.write(&format!("fleets/{name}.yaml"), &text);
    }

    fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.current_dir(self.root()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]).args(arguments.split(' '));
        assert!(git.output().unwrap().status.success(), "{arguments}");
    }

    fn load(&self) -> Project {
        mnemose_project::load(self.root()).unwrap_or_else(|problems| panic!("{}", self.lines(&problems)))
    }

    fn errors(&self) -> String {
        self.lines(&mnemose_project::read(self.root()).unwrap_err())
    }

    fn lines(&self, problems: &[Problem]) -> String {
        let lines: Vec<_> = problems.iter().map(ToString::to_string).collect();
        lines.join("\n").replace(&format!("{}/", self.root().display()), "")
    }
}

#[test]
fn ini_yaml_scripts_and_group_vars_are_read_with_no_password_and_no_secret_leaves() {
    let script = r#"#!/bin/sh
echo '{"cloud": ["vm1"], "_meta": {"hostvars": {"vm1": {"token": "hunter2"}}}}'"#;
    let inline =
        format!("mnemose: {{ environment: staging }}\nkey: !vault |\n  {}", VAULTED.replace('\n', "\n  "));
    let config = "[defaults]\ninventory = inventory\nvault_password_file = ~/nowhere\nask_vault_pass = true
vars_plugins_enabled = host_group_vars,community.sops.sops\nroles_path = galaxy:~/.ansible/roles\n";
    let team = Team::with(&[
        ("ansible.cfg", config),
        (".gitignore", "local.yml\ngalaxy\ngeerlingguy.*\nansible_collections\n__pycache__\n"),
        ("roles/own/tasks/main.yml", ""),
        ("roles/__pycache__/a.pyc", ""),
        ("roles/geerlingguy.ntp/tasks/main.yml", ""),
        ("collections/requirements.yml", ""),
        ("collections/ansible_collections/community/general/MANIFEST.json", ""),
        ("group_vars/cloud.yml", "mnemose: { zone: a }"),
        ("galaxy/nginx/tasks/main.yml", ""),
        ("inventory/static", "[web]\r\nweb[1:2] ansible_password=hunter2\r\n[eu:children]\r\nweb\r\n"),
        ("inventory/db.yml", "db: { hosts: { db1: { mnemose: { rack: 4 } } } }"),
        ("inventory/cloud.sh", script),
        ("inventory/group_vars/web.yml", &inline),
        ("inventory/group_vars/all/vault.yml", VAULTED),
        ("inventory/group_vars/all/local.yml", "a: 1"),
        ("inventory/group_vars/all/db.sops.yml", "password: ENC[AES256_GCM,data:abc]\nsops: { version: 3 }"),
        ("host_vars/db1", VAULTED),
    ]);
    starter::lay_out(team.root(), None).unwrap();
    let project = team.load();
    let web = |name| json!({ "name": name, "fleet": "main", "groups": ["eu", "web"], "vars": { "environment": "staging" } });
    let db = json!({ "name": "db1", "fleet": "main", "groups": ["db"], "vars": { "rack": 4 } });
    let vm = json!({ "name": "vm1", "fleet": "main", "groups": ["cloud"], "vars": { "zone": "a" } });
    assert_eq!(json!(project.catalog.servers), json!([db, vm, web("web1"), web("web2")]));
    assert_eq!(project.catalog.operations.len(), 4);
    assert_eq!(fs::read_to_string(team.root().join("host_vars/db1")).unwrap(), VAULTED);
    assert_snapshot!(team.lines(&project.warnings));
}

#[test]
fn an_inventory_that_cannot_be_used_is_an_error_that_quotes_no_value() {
    let team = Team::with(&[
        (
            "ansible.cfg",
            "[defaults]\ninventory = /etc/ansible/hosts\nroles_path = roles:../shared\nfilter_plugins = ~/filters\n",
        ),
        (".gitignore", "ignored.ini"),
        ("ignored.ini", "web1"),
        ("broken.ini", "[web]\nweb1\nweb2 hunter2\n"),
        ("empty.ini", "[web]\n"),
        ("templated.ini", "web1 mnemose='{\"a\": \"{{ hunter2 }}\"}'"),
        ("vaulted.ini", VAULTED),
    ]);
    for name in ["broken", "empty", "ignored", "missing", "templated", "vaulted"] {
        team.fleet(name, &format!("{name}.ini"));
    }
    team.fleet("configured", "");
    team.fleet("outside", "../hosts");
    let errors = team.errors();
    assert!(!errors.contains("hunter2"));
    assert_snapshot!(errors);
}

#[test]
fn a_declaration_must_name_real_files_and_acknowledge_exactly_what_acts_in_check_mode() {
    let operation = "apiVersion: mnemose/v1\nkind: Operation\nname: site\nrisk: mutating\ntargets: [web, wbe]
ansible:\n  playbook: site.yml\n  verify: verify.yml\n  rollback: undo.yml\n  sops: [secrets.yml]
  actsInCheckMode:\n    - Known\n    - Gone\n";
    let team = Team::with(&[
        ("hosts", "[web]\nweb1"),
        (".gitignore", "secrets.yml"),
        ("secrets.yml", ""),
        (
            "site.yml",
            "- hosts: web\n  roles: [web]\n  tasks:\n    - { name: Known, command: id, check_mode: false }",
        ),
        ("roles/web/tasks/main.yml", "- ping:\n- name: 'Look: \"here\"'\n  command: id\n  check_mode: off"),
        ("verify.yml", "- { hosts: web, check_mode: false }"),
        ("operations/site.yaml", operation),
    ]);
    team.fleet("main", "hosts");
    let errors = team.errors();
    assert_snapshot!(errors);

    let line = errors.rsplit_once("operations/site.yaml: ").unwrap().1;
    team.write("operations/site.yaml", &operation.replace("- Gone", line).replace(", wbe", ""));
    [("undo.yml", ""), (".gitignore", "")].into_iter().for_each(|(file, text)| team.write(file, text));
    assert_eq!(team.load().catalog.servers.len(), 1);
}

#[test]
fn a_new_project_goes_from_its_first_server_to_a_valid_draft() {
    let team = Team::with(&[]);
    let web = NewServer {
        name: "web1".into(),
        address: Some("::1".into()),
        user: Some("1000".into()),
        port: Some(2222),
        groups: vec!["web".into(), "eu".into()],
        environment: Some("staging".into()),
    };
    starter::add_server(team.root(), &web).unwrap();
    starter::add_server(team.root(), &NewServer { name: "db1".into(), ..NewServer::default() }).unwrap();
    let site = "- hosts: web[0:1]:!eu,cache\n  tasks: [{ name: 'a: #b', command: id, check_mode: no }]\n- hosts: [db*, localhost]
  vars_prompt: [{ name: release, private: no }, { name: db_password }, { name: colour, default: red }]";
    team.write("plays/My Site.yml", site);

    let draft = starter::add_operation(team.root(), Path::new("./plays/My Site.yml"), None).unwrap();
    assert_eq!((draft.name.as_str(), draft.acknowledged.len()), ("my-site", 1));
    assert_eq!([draft.targets, draft.unmatched], [vec!["db1", "web"], vec!["cache"]]);
    assert!(starter::add_operation(team.root(), Path::new("plays/My Site.yml"), None).is_err());

    team.write("tabs.yml", "- hosts: web\n\ttasks: []");
    let refusal = starter::add_operation(team.root(), Path::new("tabs.yml"), None).err().unwrap();
    assert!(
        matches!(refusal, starter::Error::Problems(all) if all[0].message.ends_with("not valid YAML here"))
    );

    let catalog = team.load().catalog;
    let environments: Vec<_> =
        catalog.servers.iter().map(|server| server.environment(&catalog.fleets)).collect();
    assert_eq!(environments, ["production", "staging"]);
    let drafted = json!(catalog.operation("my-site").unwrap());
    let ansible = json!({ "playbook": "plays/My Site.yml", "verify": "unchanged", "actsInCheckMode": ["a: #b"], "secrets": { "db_password": "db_password" } });
    assert_eq!(drafted["input"]["required"], json!(["release"]));
    assert_eq!([&drafted["risk"], &drafted["ansible"]], [&json!("mutating"), &ansible]);
}

#[test]
fn apply_can_tell_whether_an_executor_could_fetch_what_it_pins() {
    let team = Team::with(&[("hosts", "web1")]);
    team.fleet("main", "hosts");
    ["init -q", "add hosts", "commit -qm hosts"].into_iter().for_each(|step| team.git(step));
    let clean = team.load();
    assert!(clean.unpublished().unwrap().ends_with("the last commit is on no remote's branch; push it"));
    team.git("update-ref refs/remotes/origin/main HEAD");
    assert_eq!(clean.unpublished(), None);

    team.write("site.yml", "");
    let edited = team.load();
    assert!(edited.unpublished().unwrap().contains("the last commit differs in site.yml;"));
    let [before, after] = [clean, edited].map(|project| project.catalog.repository.unwrap());
    assert!(before.digest != after.digest && before.commit == after.commit && before.commit.is_some());
}

#[test]
fn what_would_go_wrong_in_silence_on_an_executor_is_an_error_with_a_remedy() {
    let operation = "apiVersion: mnemose/v1\nkind: Operation\nname: site\nrisk: mutating\ntargets: [all]
input: { properties: { optional: { type: string }, defaulted: { type: string, default: a } } }
ansible: { playbook: plays/site.yml, verify: plays/verify.yml, vars: { fixed: 1 }, sops: [sops.yml] }";
    let team = Team::with(&[
        ("one", "localhost ansible_connection=local"),
        ("two", "localhost ansible_connection=local"),
        ("sops.yml", "hidden: ENC[AES256_GCM,data:abc]"),
        ("operations/site.yaml", operation),
        ("plays/group_vars/all.yml", "a: 1\nmnemose: { environment: staging }"),
        ("undeclared/group_vars/all.yml", "mnemose: { environment: staging }"),
        (
            "plays/site.yml",
            "- hosts: all\n  vars_prompt: [name: optional, name: defaulted, name: fixed, name: hidden]",
        ),
        ("plays/verify.yml", "- hosts: all\n  tasks: [debug: { msg: \"{{ lookup('password', 'db') }}\" }]"),
    ]);
    ["one", "two"].into_iter().for_each(|name| team.fleet(name, name));
    let errors = team.errors();
    let expected = [
        ("fleets/two.yaml:", "delete its line from the inventories, since Ansible supplies localhost itself"),
        ("plays/group_vars/all.yml:2:", "move it to the group_vars beside the fleet's inventory"),
        ("plays/site.yml:2:", "no terminal at which to ask for \"optional\""),
        ("plays/verify.yml:2:", "each run would make a new one and lose it"),
    ];
    assert_eq!(errors.lines().count(), expected.len(), "{errors}");
    for (line, (place, words)) in errors.lines().zip(expected) {
        assert!(line.starts_with(place) && line.contains(words), "{errors}");
    }
}
