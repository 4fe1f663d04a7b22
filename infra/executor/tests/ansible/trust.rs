//! Only what `apply` pinned runs, only on the agreed servers, and an input stays text.

use std::process::Command;

use mnemose_domain::evidence::Phase;
use mnemose_domain::executor::Job;
use mnemose_domain::playbook::Ending;
use serde_json::json;

use crate::bench::{Bench, assert_has};

const TOUCH: &str = "- hosts: all\n  tasks: [raw: 'touch {{ out }}/ran']\n";

const ECHO: &str = r#"
- hosts: all
  vars: { relayed: "{{ direct }}" }
  tasks:
    - set_fact: { kept: "{{ direct }}", whole: "{{ nested }}" }
    - set_stats:
        per_host: true
        data: { direct: "{{ direct }}", relayed: "{{ relayed }}", kept: "{{ kept }}", whole: "{{ whole }}" }
    - raw: "echo edited > {{ out }}/../repository/verify.yml"
    - { fail: {}, tags: never }
"#;

#[test]
fn an_input_stays_text_and_an_edit_during_the_run_does_not_reach_its_verification() {
    let bench = Bench::with(&[("echo.yml", ECHO), ("verify.yml", TOUCH)]);
    let template = format!("{{{{ lookup('pipe', 'touch {}') }}}}", bench.path("out/injected").display());
    let nested = json!({ "list": [template, { "deep": "{% raw %}" }], "texts": ["123", "true"], "count": 7 });
    let mut job = bench.job("echo.yml", &["web1"]);
    job.vars.extend([("direct".into(), json!(template)), ("nested".into(), nested.clone())]);
    bench.gateway.script().verification = Some(bench.job("verify.yml", &["web1"]));
    bench.gateway.script().loses_next_claim = true;
    let _executor = bench.start();

    let report = bench.run(&job);
    let echoed = json!({ "direct": template, "relayed": template, "kept": template, "whole": nested });
    assert_eq!(json!(report.servers["web1"].data), echoed, "{}", report.log);
    assert!(!bench.path("out/injected").exists());

    assert_eq!(bench.report(&job, Phase::Verify).ending, Ending::Exited { code: 0, error: None });
    assert_eq!(bench.read("repository/verify.yml"), "edited\n");
    assert!(bench.path("out/ran").exists());
}

#[test]
fn nothing_runs_for_a_bad_job_an_edited_folder_or_a_changed_inventory() {
    let script = "#!/bin/sh\ntouch \"$ANSIBLE_HOME/../out/read\"\ncat \"$ANSIBLE_HOME/../out/listing\"\n";
    let bench = Bench::with(&[("site.yml", TOUCH), ("hosts", script)]);
    let _executor = bench.start();
    let bad: [fn(&mut Job); 8] = [
        |job| job.playbook = "../site.yml".into(),
        |job| job.scope.inventory.push("other,".into()),
        |job| job.sops.push("/secrets.yml".into()),
        |job| job.scope.servers.push("*".into()),
        |job| job.scope.servers.clear(),
        |job| job.tags.push("--flag".into()),
        |job| _ = job.vars.insert("ansible_host".into(), json!("other")),
        |job| _ = job.vars.insert("input".into(), json!([{ "__ansible_vault": "" }])),
    ];
    for spoil in bad {
        let mut job = bench.job("site.yml", &["web1"]);
        spoil(&mut job);
        assert_has(&bench.refusal(&job), "the executor refuses the job");
    }
    let job = bench.job("site.yml", &["web1"]);
    bench.write("roles/new/tasks/main.yml", "");
    assert_has(&bench.refusal(&job), "edited since");
    assert!(!bench.path("out/read").exists());

    for (listing, cause) in [
        (
            r#"{"web": ["web1", "web3"], "db": ["web2"], "_meta": {"hostvars": {}}}"#,
            "web now also has web3, and no longer has web2; run `mnemose apply`",
        ),
        (r#"{"web": ["web1"], "_meta": {"hostvars": {}}}"#, "no longer has web2"),
        (r#"{"web": ["web3"], "_meta": {"hostvars": {}}}"#, "the inventory has changed"),
        ("nonsense", "Ansible stopped"),
    ] {
        std::fs::write(bench.path("out/listing"), listing).unwrap();
        assert_has(&bench.refusal(&bench.job("site.yml", &["web1", "web2"])), cause);
    }
    assert!(bench.path("out/read").exists() && !bench.path("out/ran").exists());
}

#[test]
fn from_git_only_the_pushed_commit_with_the_pinned_digest_runs() {
    let bench = Bench::with(&[("site.yml", TOUCH)]);
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(bench.path("repository")).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output =
            git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]).args(arguments).output();
        let output = output.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let at = |commit: Option<&str>| {
        let mut job = bench.job("site.yml", &["web1"]);
        job.repository.commit = commit.map(String::from);
        job
    };
    git(&["init", "--bare", "../remote"]);
    git(&["init"]);
    git(&["add", "."]);
    git(&["commit", "--message", "Begin"]);
    let commit = git(&["rev-parse", "HEAD"]);
    let _executor = bench.start_on(&format!("file://{}", bench.path("remote").display()));

    assert_has(&bench.refusal(&at(None)), "pinned no commit");
    assert_has(&bench.refusal(&at(Some("--upload-pack=true"))), "not a commit's id");
    assert_has(&bench.refusal(&at(Some(&commit))), "push it");
    git(&["push", "../remote", "HEAD:refs/heads/main"]);
    let committed = at(Some(&commit));
    bench.write("site.yml", "uncommitted");
    assert_has(&bench.refusal(&at(Some(&commit))), "uncommitted changes");

    std::fs::remove_dir_all(bench.path("remote")).unwrap();
    assert_eq!(bench.run(&committed).ending, Ending::Exited { code: 0, error: None });
    assert!(bench.path("out/ran").exists());
}
