//! What a report says of each server.

use mnemose_domain::executor::{Job, MAX_REPORT_BYTES};
use mnemose_domain::playbook::{Demand, Ending, Status, TaskResult};
use serde_json::json;

use crate::bench::{Bench, assert_has};

const FORECAST: &str = r#"
- hosts: cache
  tasks: [fail: {}]
- hosts: all:!maintenance
  tasks:
    - name: Write
      copy: { dest: "{{ out }}/{{ item }}", content: "one\n{{ item }}\n" }
      loop: [old, new]
      notify: Reload
    - { name: Quietly write, copy: { dest: "{{ out }}/quiet", content: unseen }, no_log: true }
    - { name: Command, command: "true" }
    - { name: Quiet command, raw: "true", no_log: true, loop: [1] }
    - { name: Not wanted, command: "true", when: false }
    - { name: Quietly not wanted, command: "true", when: false, no_log: true, loop: [1] }
    - { name: No items, command: "true", loop: [] }
    - { name: Holds, assert: { that: true } }
    - { name: Holds too, ansible.builtin.fail: {}, when: false }
    - { name: Not asked, assert: { that: true }, when: false }
    - { name: Does not hold, assert: { that: false }, ignore_errors: true }
    - { name: Ignored, fail: {}, ignore_errors: true }
    - block: [{ name: Rescued, fail: {} }]
      rescue: [{ debug: { msg: made up for } }]
    - set_stats: { per_host: true, data: { disks: [{ size: 3 }], name: "{{ inventory_hostname }}" } }
  handlers:
    - { name: Reload, raw: "true" }
- hosts: localhost
  tasks:
    - debug: { msg: "credentials: [{{ lookup('env', 'MNEMOSE_TOKEN') }}{{ lookup('env', 'CLOUDFLARE_API_TOKEN') }}]" }
    - debug: { msg: "{{ 'x' * 3000000 }}" }
"#;

const OWN_CALLBACK: &str = r#"
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"

    def v2_playbook_on_stats(self, stats):
        print("the team's own callback")
        print("y" * 20_000_000)
"#;

#[test]
fn a_preview_tells_what_would_change_and_what_it_cannot_predict() {
    let config = "[defaults]\ninventory = hosts\ngathering = explicit\ncallback_plugins = own\nstdout_callback = minimal\n";
    let bench = Bench::with(&[
        ("site.yml", FORECAST),
        ("hosts", "[web]\nweb1\n[db]\ndb1\n"),
        ("ansible.cfg", config),
        ("own/own.py", OWN_CALLBACK),
    ]);
    std::fs::write(bench.path("out/old"), "one\ntwo\n").unwrap();
    let _executor = bench.start();
    let report = bench.run(&Job { check_mode: true, ..bench.job("site.yml", &["web1"]) });

    assert_eq!(report.ending, Ending::Exited { code: 0, error: None }, "{}", report.log);
    assert_eq!(report.servers.keys().collect::<Vec<_>>(), ["localhost", "web1"]);
    let web = &report.servers["web1"];
    let tasks: Vec<_> = web.tasks.iter().map(|task| (task.name.as_str(), task.result)).collect();
    let expected = [
        ("Write", TaskResult::Changed),
        ("Quietly write", TaskResult::Changed),
        ("Command", TaskResult::Unpredicted),
        ("Quiet command", TaskResult::Unpredicted),
        ("Reload", TaskResult::Unpredicted),
    ];
    assert_eq!(tasks, expected);
    assert_eq!((web.status, web.checked, web.changed, web.unpredicted), (Status::Ok, 2, 2, 3));
    assert_eq!((web.asserted, report.servers["localhost"].asserted), (2, 0));
    let diff = web.tasks[0].diff.as_deref().unwrap();
    assert_has(diff, "@@ -1,2 +1,2 @@\n one\n-two\n+old\n");
    assert_has(diff, "+one\n+new\n");
    assert_eq!(json!(web.data), json!({ "disks": [{ "size": 3 }], "name": "web1" }));
    assert_eq!(bench.read("out/old"), "one\ntwo\n");

    for line in [
        "TASK Write\n  web1: changed\n",
        "made up for",
        "credentials: []",
        "own callback",
        "xx\n    [… ",
        "yy\n[… cut",
    ] {
        assert_has(&report.log, line);
    }
    let whole = json!(report).to_string();
    assert!(!whole.contains("unseen") && whole.len() < MAX_REPORT_BYTES / 8);
}

const TROUBLE: &str = r#"
- hosts: web
  tasks:
    - { name: Reach, raw: "true", ignore_unreachable: true, when: inventory_hostname == 'gone' }
- hosts: through
  tasks: [debug: {}]
- hosts: first:second
  serial: 1
  tasks:
    - block: [{ name: Break, fail: { msg: it broke } }]
      always: [{ name: Tidy, debug: {}, changed_when: true }]
- hosts: later
  tasks: [debug: {}]
"#;

const FATAL: &str = r#"
- hosts: web
  any_errors_fatal: true
  tasks:
    - { fail: {}, when: inventory_hostname == 'first' }
    - debug: {}
"#;

#[test]
fn no_server_that_was_kept_from_finishing_is_a_success() {
    let hosts = "[web]\nfirst\ngone\nlater\nsecond\nthrough\n";
    let bench = Bench::with(&[
        ("hosts", hosts),
        ("host_vars/gone.yml", "ansible_connection: ssh\nansible_ssh_executable: ./no-route\n"),
        ("no-route", "#!/bin/sh\necho no route >&2\nexit 255\n"),
        ("trouble.yml", TROUBLE),
        ("fatal.yml", FATAL),
        ("nobody.yml", "- hosts: cache\n  tasks: [debug: {}]\n"),
    ]);
    let servers = ["first", "gone", "later", "second", "through"];
    let _executor = bench.start();

    let report = bench.run(&bench.job("trouble.yml", &servers));
    let statuses: Vec<_> = report.servers.values().map(|server| server.status).collect();
    assert_eq!(
        statuses,
        [Status::Failed, Status::Unreachable, Status::Failed, Status::Failed, Status::Ok],
        "{report:#?}"
    );
    assert_eq!(report.servers["first"].failure().unwrap(), "failed at \"Break\": it broke");
    assert_eq!(report.servers["first"].tasks.last().unwrap().name, "Break");
    assert_has(&report.servers["gone"].failure().unwrap(), "no route");
    assert_has(&report.servers["second"].failure().unwrap(), "before this server was through");
    assert!(report.meets(Demand::Success, &servers.map(String::from)).is_err());

    let report = bench.run(&bench.job("fatal.yml", &servers));
    let statuses: Vec<_> = report.servers.values().map(|server| server.status).collect();
    assert_eq!(statuses, [Status::Failed; 5], "{report:#?}");

    let report = bench.run(&bench.job("nobody.yml", &servers));
    let shortfall = report.meets(Demand::Success, &servers.map(String::from)).unwrap_err();
    assert_has(&shortfall.into_cause(), "no play reached first");
}
