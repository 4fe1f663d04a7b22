//! The starter's playbook that publishes a deployment's record, with real git.

use std::fs;
use std::path::Path;
use std::process::Command;

use mnemose_domain::executor::Job;
use mnemose_domain::playbook::Report;
use mnemose_repository::Snapshot;
use serde_json::json;

use crate::bench::{Bench, Executor, assert_has};
use crate::github::{GitHub, TOKEN};

const FILES: [&str; 4] = [
    "deployment-publish.yml",
    "roles/publish/tasks/main.yml",
    "roles/publish/action_plugins/publish_commit.py",
    "roles/publish/action_plugins/publish_pull_request.py",
];
const BRANCH: &str = "mnemose/deployments/shop";

/// A project in the folder `ops` of a repository. Any connection to its server would fail.
struct Project {
    bench: Bench,
    github: GitHub,
}

impl Project {
    fn new() -> Self {
        let bench = Bench::with(&[(
            "ops/hosts",
            "[web]\nweb1 ansible_connection=ssh ansible_ssh_executable=false\n",
        )]);
        let starter = Path::new(env!("CARGO_MANIFEST_DIR")).join("../playbooks/hosting/playbooks/mnemose");
        for name in FILES {
            bench.write(&format!("ops/{name}"), &fs::read_to_string(starter.join(name)).unwrap());
        }
        Self { bench, github: GitHub::start() }
    }

    fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.bench.path("repository")).env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments);
        let output = git.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn commit(&self) {
        self.git(&["init", "--initial-branch=trunk"]);
        self.git(&["add", "."]);
        self.git(&["commit", "--message", "Edit"]);
    }

    /// For its git, `https://127.0.0.1/team/ops.git` is the folder `remote`.
    fn start(&self) -> Executor {
        let rewrite = format!("url.{}.insteadOf", self.bench.path("remote").display());
        let environment = [
            ("GITHUB_TOKEN", TOKEN),
            ("GITHUB_API_URL", &self.github.url),
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_CONFIG_KEY_0", &rewrite),
            ("GIT_CONFIG_VALUE_0", "https://127.0.0.1/team/ops.git"),
        ];
        self.bench.start_with(self.bench.path("repository/ops").to_str().unwrap(), &environment)
    }

    fn job(&self, text: &str) -> Job {
        let mut job = self.bench.job(FILES[0], &["web1"]);
        let snapshot =
            Snapshot::of_folder(&self.bench.path("repository/ops"), &self.bench.path("out")).unwrap();
        job.repository.digest = snapshot.digest().clone();
        job.scope.inventory.push("hosts".into());
        job.vars.insert("deployment".into(), json!({ "id": "shop", "text": text }));
        job
    }

    fn publish(&self, text: &str) -> Report {
        self.bench.run(&self.job(text))
    }
}

fn record(description: &str) -> String {
    format!("apiVersion: mnemose/v1\nkind: Deployment\nname: shop\ndescription: \"{description}\"\n")
}

#[track_caller]
fn assert_published(report: &Report, expected: serde_json::Value) {
    assert_eq!(report.servers["web1"].data.get("published"), Some(&expected), "{}", report.log);
}

#[test]
fn a_record_reaches_its_branch_byte_for_byte_and_has_one_pull_request() {
    let project = Project::new();
    project.bench.write(".gitattributes", "*.yaml text\n");
    project.commit();
    project.git(&["clone", "--bare", ".", "../remote"]);
    project.git(&["remote", "add", "origin", "https://me:a-password@127.0.0.1/team/ops.git"]);
    project.github.state().open.push(json!({ "head": "other", "html_url": "https://example.com/other" }));
    let remote = |arguments: &[&str]| project.git(&[&["--git-dir=../remote"], arguments].concat());
    let (file, head) = (format!("{BRANCH}:ops/deployments/shop.yaml"), remote(&["rev-parse", "trunk"]));
    let published = json!({ "branch": BRANCH, "pull_request": "https://example.com/team/ops/pull/2" });
    let _executor = project.start();

    let first = record("{{ 1 + 1 }} é") + "\r\n";
    let preview = project.bench.run(&Job { check_mode: true, ..project.job(&first) });
    assert_has(&json!(preview).to_string(), "+name: shop");
    assert_eq!(
        (remote(&["branch", "--list", BRANCH]), project.github.state().open.len()),
        (String::new(), 1)
    );

    assert_published(&project.publish(&first), published.clone());
    assert_eq!(remote(&["show", &file]), first);
    assert_published(&project.publish(&record("second")), published);
    assert_eq!(remote(&["show", &file]), record("second"));
    assert_eq!(remote(&["rev-parse", &format!("{BRANCH}~2"), "trunk"]), head.repeat(2));

    project.github.state().has_moved = true;
    let before = project.github.state().requests;
    let report = json!(project.publish(&record("second"))).to_string();
    assert_has(&report, "it answered 301");
    assert!(!report.contains(TOKEN) && !report.contains("a-password"), "{report}");
    assert_eq!(project.github.state().requests, before + 1);
    assert_eq!(remote(&["rev-parse", &format!("{BRANCH}~2")]), head);
}

#[test]
fn a_checkout_gets_the_branch_itself_and_no_other_declaration_is_overwritten() {
    let project = Project::new();
    let _executor = project.start();
    assert_has(&project.publish(&record("first")).log, "is not in git");

    let file = "ops/deployments/eu/store.yml";
    project.bench.write(file, &format!("{}---\nkind: Deployment\nname: blog\n", record("first")));
    project.commit();
    assert_has(&project.publish(&record("second")).log, "declares more than shop");

    // The branch was merged by a squash, and kept.
    project.bench.write(file, &record("first"));
    project.commit();
    project.git(&["branch", BRANCH]);
    project.git(&["commit", "--amend", "--message", "Squash"]);
    assert_published(&project.publish(&record("first")), json!({ "branch": "trunk" }));
    assert_published(&project.publish(&record("second")), json!({ "branch": BRANCH }));
    assert_eq!(project.git(&["diff", "--name-only", &format!("trunk...{BRANCH}")]), format!("{file}\n"));
    assert_eq!(project.git(&["merge-base", "trunk", BRANCH]), project.git(&["rev-parse", "trunk"]));
    assert_eq!(project.git(&["show", &format!("{BRANCH}:{file}")]), record("second"));
    assert_eq!((project.git(&["status", "--short"]), project.github.state().requests), (String::new(), 0));
}
