//! What `add hosting` lays out, and the three kinds that it brings.

use super::*;

const SETTINGS: &str = "hosting/hosting.yaml";
const TEMPLATE: &str = "deployment-templates/web.yaml";
const SHOP: &str = "deployments/shop.yaml";
const RECORD: &str = "apiVersion: mnemose/v1
kind: Deployment
name: shop
source: { repository: app, runtime: python }
web: { domain: shop.example.com, server: web1, component: web }
components:
  - name: web
    servers: [web1]
    command: [serve]
    port: 8000
env:
  WORKERS: '4'
";

impl Team {
    fn of_servers(inventory: &str) -> Self {
        let team = Self::with(&[("hosts", inventory)]);
        team.fleet("main", "hosts");
        team
    }

    /// With no steps, so that there are no playbooks to read.
    fn with_a_shop() -> Self {
        let team = Self::of_servers("web1");
        let repositories = "repositories: { app: 'git@example.com:team/app.git' }";
        team.write(SETTINGS, &format!("apiVersion: mnemose/v1\nkind: Hosting\nname: main\n{repositories}\n"));
        team.write(SHOP, RECORD);
        team
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.root().join(file)).unwrap();
        assert!(text.contains(from), "{file} lacks {from}");
        self.write(file, &text.replacen(from, to, 1));
    }
}

#[test]
fn the_starter_is_valid_and_off_with_every_step_bound_and_nothing_acting_in_check_mode() {
    let team = Team::of_servers("localhost\ndb1\nweb1\nweb2");
    let layout = starter::add_hosting(team.root(), &[]).unwrap();
    assert!(layout.lacks_a_repository && !layout.added.iter().any(|file| file.contains("__pycache__")));
    let Project { catalog, warnings, .. } = team.load();
    assert_eq!((catalog.hosting[0].enabled, catalog.hosting[0].steps.len(), warnings), (false, 10, vec![]));
    let playbooks = catalog.operations.iter().filter_map(|operation| operation.ansible.as_ref());
    assert_eq!(playbooks.filter(|ansible| ansible.acts_in_check_mode.is_empty()).count(), 11);
    let template = json!(catalog.deployment_templates[0]);
    assert_eq!([&template["web"]["server"], &template["database"]["server"]], ["web1", "db1"]);
}

#[test]
fn it_takes_the_given_repositories_and_later_adds_only_what_is_missing() {
    let team = Team::of_servers("no");
    let repositories = [("wiki", "file:///srv/a%20b#c"), ("on", "git@example.com:team/app.git")];
    starter::add_hosting(team.root(), &repositories).unwrap();
    team.edit(TEMPLATE, "app:app", "wiki:app");
    fs::rename(team.root().join(SETTINGS), team.root().join("hosting/ours.yaml")).unwrap();
    let lost = "playbooks/mnemose/deployment-release.yml";
    fs::remove_file(team.root().join(lost)).unwrap();
    assert_eq!(starter::add_hosting(team.root(), &repositories[..1]).unwrap().added, [lost]);

    let catalog = json!(team.load().catalog);
    assert_eq!(
        catalog["hosting"][0]["repositories"],
        json!({ "wiki": repositories[0].1, "on": repositories[1].1 })
    );
    let template = &catalog["deploymentTemplates"][0];
    let found = [
        &template["source"]["repository"],
        &template["database"]["server"],
        &template["components"][0]["command"][3],
    ];
    assert_eq!(found, ["wiki", "no", "wiki:app"]);
}

#[test]
fn it_writes_nothing_if_the_result_would_not_be_what_was_asked_for() {
    let url = "https://example.com/a.git";
    for (team, repositories, cause) in [
        (Team::with(&[]), vec![], "has no server"),
        (Team::with(&[(SETTINGS, "provider: ours")]), vec![], "is no Hosting"),
        (Team::with(&[]), vec![("a", "https://ana:hunter2@example.com/a.git")], "holds no credentials"),
        (Team::with(&[]), vec![("a", url), ("a", url)], "the same name"),
        (Team::with_a_shop(), vec![("a", url)], "has a Hosting already"),
    ] {
        let error = starter::add_hosting(team.root(), &repositories).err().unwrap().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        assert!(!team.root().join("playbooks").exists());
    }
}

#[test]
fn their_errors_are_reported_where_they_stand() {
    let team = Team::with_a_shop();
    team.write(TEMPLATE, &RECORD.replace("Deployment", "DeploymentTemplate").replace("8000", "80"));
    team.edit(SETTINGS, "name: main", "name: main\nsteps:\n  relase: deploy");
    team.edit(SHOP, "[web1]", "[web9]");
    team.write(
        "deployments/wiki.yaml",
        &RECORD.replace("shop", "wiki").replace("'4'", "4").replace("port", "prot"),
    );
    team.write("deployment/blog.yaml", &RECORD.replace("shop", "blog"));
    assert_snapshot!(team.errors());
}

#[test]
fn a_fault_that_only_follows_from_another_is_left_out() {
    for (file, from, to) in [
        (SETTINGS, "{ app: 'git@example.com:team/app.git' }", "[app]"),
        (SETTINGS, "name: main", "name: main\nenabled: yes"),
        (SETTINGS, "name: main", "name: [main"),
        (SHOP, "servers: [web1]", "servers: web1"),
        (SHOP, "- name: web", "- name: [web]"),
        (SHOP, "port: 8000", "port: many"),
        (SHOP, "source: { repository: app, runtime: python }", "source: app"),
        (SHOP, "apiVersion: mnemose/v1\n", ""),
    ] {
        let team = Team::with_a_shop();
        team.edit(file, from, to);
        let errors = team.errors();
        assert!(errors.lines().count() == 1 && errors.starts_with(file), "{to}: {errors}");
    }
}

#[test]
fn a_teams_own_files_in_folders_of_these_names_are_passed_over_and_stay_pinned() {
    let team = Team::with_a_shop();
    let pin = |team: &Team| team.load().catalog.repository.unwrap().digest;
    let before = pin(&team);
    team.edit(SHOP, "'4'", "'5'");
    assert_eq!(pin(&team), before);

    let body = "kind: Deployment\nmetadata:\n  name: web\n";
    team.write("deployments/web.yaml", &format!("apiVersion: apps/v1\n{body}"));
    let after = pin(&team);
    team.write("deployments/chart/web.yaml", &format!("apiVersion: {{{{ include \"version\" . }}}}\n{body}"));
    team.write("operations/patch.yaml", body);
    team.write("deployments/values.yaml", "name: shop\nenv: [a]\n");
    team.write("hosting/site.yml", "name: site\nsteps: [a]\n");
    let catalog = team.load().catalog;
    assert_eq!((catalog.deployments.len(), catalog.hosting.len(), catalog.operations.len()), (1, 1, 0));
    assert!(before != after && after != catalog.repository.unwrap().digest);
}
