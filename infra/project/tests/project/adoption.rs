//! What Mnemose adds to a team's repository, and what it leaves alone. None of it runs Ansible.

use mnemose_project::starter::{self, Found, NewServer};

use super::*;

const HOSTS: &str = "[web]\nweb1\n";
const YAML_HOSTS: &str = "all: { hosts: { web1: } }";

fn empty() -> Shop {
    Shop(TempDir::new().unwrap())
}

/// Each fleet that `init` declares among these files, with its inventory and its environment.
fn fleets(files: &[(&str, &str)]) -> String {
    let team = empty();
    files.iter().for_each(|(file, text)| _ = team.write(file, text));
    let layout = starter::lay_out(team.0.path(), None).unwrap();
    assert!(matches!(layout.found, Found::Ansible { .. }));
    assert!(files.iter().all(|(file, text)| team.text(file) == *text));
    let values = |file: &String| {
        let text = team.text(file);
        let lines = text.lines().skip(3).filter(|line| !line.starts_with('#'));
        lines.map(|line| line.split_once(": ").unwrap().1).collect::<Vec<_>>().join(" ")
    };
    layout.added.iter().filter(|file| file.starts_with("fleets/")).map(values).collect::<Vec<_>>().join("; ")
}

#[test]
fn init_finds_inventories_where_teams_keep_them() {
    let names = |path| format!("[defaults]\ninventory = {path}\n");
    assert_eq!(fleets(&[("hosts", HOSTS)]), "main [hosts] production");
    assert_eq!(
        fleets(&[("inventory.yml", YAML_HOSTS), ("staging.yml", "- hosts: all")]),
        "main [inventory.yml] production"
    );
    assert_eq!(
        fleets(&[("ansible.cfg", &names("./boxes.ini")), ("boxes.ini", HOSTS), ("hosts", HOSTS)]),
        "boxes production"
    );
    assert_eq!(
        fleets(&[("production", HOSTS), ("staging", HOSTS)]),
        "production [production] production; staging [staging] staging"
    );
    assert_eq!(
        fleets(&[
            ("inventory/aws.yml", "plugin: aws_ec2"),
            ("inventory/static", HOSTS),
            ("inventory/group_vars/all", "")
        ]),
        "main [inventory] production"
    );
    assert_eq!(
        fleets(&[
            ("inventory/dev.yml", YAML_HOSTS),
            ("inventory/prod.ini", HOSTS),
            ("inventory/README.md", "")
        ]),
        "dev [inventory/dev.yml] dev; prod [inventory/prod.ini] production"
    );
    assert_eq!(
        fleets(&[
            ("ansible.cfg", &names("inventories/staging/hosts")),
            ("inventories/staging/hosts", HOSTS),
            ("inventories/EU West/hosts", HOSTS)
        ]),
        "staging staging; eu-west [\"inventories/EU West\"] production"
    );
    assert_eq!(fleets(&[("inventory/qa/hosts.ini", HOSTS)]), "qa [inventory/qa/hosts.ini] qa");
    assert_eq!(
        fleets(&[
            ("inventories/eu.ini", HOSTS),
            ("inventories/production.ini", HOSTS),
            ("inventories/uat.ini", HOSTS)
        ]),
        "eu [inventories/eu.ini] production; production [inventories/production.ini] production; uat [inventories/uat.ini] uat"
    );
    assert_eq!(fleets(&[("site.yml", "- hosts: all")]), "");
}

#[test]
fn the_starter_playbooks_are_linked_to_pinned_variables_that_the_inventory_does_not_bring() {
    let links = |inventory, ignored| {
        let team = empty();
        team.write(inventory, HOSTS).write(".gitignore", ignored);
        team.write("group_vars/all.yml", "ansible_user: deploy")
            .write("playbooks/host_vars/web1.yml", "a: 1");
        starter::lay_out(team.0.path(), None).unwrap();
        let target = |name| fs::read_link(team.path("playbooks/mnemose").join(name)).unwrap_or_default();
        ["group_vars", "host_vars"].map(|name| target(name).display().to_string())
    };
    assert_eq!(links("inventories/prod/hosts", ""), ["../../group_vars", "../host_vars"]);
    assert_eq!(links("hosts", "host_vars"), ["", ""]);
}

#[test]
fn a_teams_own_yaml_is_not_taken_for_resources() {
    let shop = Shop::new();
    let before = shop.catalog();
    shop.write("policies/pods.yaml", "apiVersion: kyverno.io/v1\nkind: Policy\nmetadata: {}\n")
        .write("policies/iam.yml", "Version: !Ref {{ a }}\n\tname: [")
        .write("targets/node.yml", "- targets: [web1:9100]\n")
        .write("targets/latin.yml", b"name: caf\xe9\nport: 1\n")
        .write("operations/reboot.yml", "- hosts: all\n  name: Reboot\n")
        .write("site.yml", "- import_playbook: playbooks/mnemose/unit-log.yml\n");
    assert_eq!(shop.catalog(), before);
}

#[test]
fn a_resource_with_a_slip_in_its_heading_is_not_taken_for_a_teams_yaml() {
    let rules = "name: careful\nenvironment: staging\napprovers: 2\n";
    for heading in
        ["", "kind: Policy\n", "apiVersion: v1\nkind: policy\n", "apiVersion: Mnemos/v1\nkind: Policy\n"]
    {
        let errors = Shop::new().write("policies/careful.yaml", format!("{heading}{rules}")).errors();
        assert!(errors.starts_with("policies/careful.yaml:"), "{errors}");
    }
}

fn server(name: &str, groups: &[&str]) -> NewServer {
    NewServer {
        name: name.into(),
        groups: groups.iter().map(|&group| group.into()).collect(),
        ..NewServer::default()
    }
}

#[test]
fn add_server_keeps_what_was_written_into_its_inventory_since() {
    let team = empty();
    starter::add_server(team.0.path(), &server("web1", &["web"])).unwrap();
    let edited = team.text("inventory.ini") + "\n[web:vars] # ours\nweb2=1\n";
    team.write("inventory.ini", edited.replace('\n', "\r\n"));
    let (_, added) = starter::add_server(team.0.path(), &server("web2", &["web", "eu", "web"])).unwrap();
    let expected = edited.replace("web1\n", "web1\nweb2\n") + "\n[eu]\nweb2\n";
    assert_eq!((team.text("inventory.ini"), added), (expected.replace('\n', "\r\n"), Vec::new()));
}

#[test]
fn add_server_refuses_what_would_not_be_one_plain_host() {
    let team = empty();
    starter::add_server(team.0.path(), &server("web1", &["web"])).unwrap();
    let (before, db) = (team.text("inventory.ini"), || server("db1", &[]));
    for bad in [
        server("web1", &[]),
        server("web", &[]),
        server("all", &[]),
        server("db[1:9]", &[]),
        server("db1", &["web1"]),
        server("db1", &["web:vars"]),
        NewServer { address: Some("-oProxyCommand".into()), ..db() },
        NewServer { address: Some("example.com:22".into()), ..db() },
        NewServer { address: Some("a ansible_connection=local".into()), ..db() },
        NewServer { user: Some("{{x}}".into()), ..db() },
        NewServer { environment: Some("a\"}'".into()), ..db() },
    ] {
        assert!(starter::add_server(team.0.path(), &bad).is_err(), "{bad:?}");
    }
    assert_eq!(team.text("inventory.ini"), before);
}

#[test]
fn add_server_never_touches_a_teams_own_inventory() {
    for file in ["inventory.ini", "inventories/prod/hosts"] {
        let team = empty();
        let error = starter::add_server(team.write(file, HOSTS).0.path(), &server("db1", &[])).unwrap_err();
        assert!(error.to_string().contains("an inventory of its own"));
        assert_eq!((team.text(file).as_str(), fs::read_dir(team.0.path()).unwrap().count()), (HOSTS, 1));
    }
}
