//! Secrets reach the servers, and neither the gateway nor the executor's disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use mnemose_domain::executor::{Call, SealedSecret};
use mnemose_domain::playbook::Status;
use serde_json::json;

use crate::bench::{Bench, assert_has, eventually};

const USE: &str = r#"
- hosts: all
  tasks:
    - copy:
        dest: "{{ out }}/config"
        content: "port = 81\nsealed = {{ sealed }}\nsops = {{ from_sops.key }}\nvault = {{ in_file }}\n{{ inline }}"
    - lineinfile: { path: "{{ out }}/other", line: added }
    - debug:
        msg: "{{ sealed | b64encode }} {{ sealed | urlencode }} {{ inline | to_json }} {{ ('me:' ~ in_file) | b64encode }}"
    - debug: { msg: "{{ lookup('file', out ~ '/elsewhere') }}" }
    - debug: { msg: "{{ cached }} {{ lookup('community.sops.sops', 'late') }} {{ lookup('file', out ~ '/elsewhere').split('=') | last }}" }
    - debug:
        msg: "made {{ lookup('password', out ~ '/made') }} and {{ lookup('ansible.builtin.password', '/dev/null') }}."
    - debug: { msg: "{{ lookup('password', 'credentials/' ~ inventory_hostname) }}" }
      ignore_errors: true
    - set_stats: { per_host: true, data: { all: ["{{ sealed }}", "{{ in_file }}"] } }
    - fail: { msg: "refused {{ from_sops.key }}" }
"#;

/// Stands in for sops, which is not among the test tools.
const SOPS: &str = "#!/bin/sh\n[ \"$*\" = '--decrypt --output-type json ./secrets.sops.yml' ] || exit 1\n\
                    echo '{\"from_sops\": {\"key\": \"SECRET-of-sops\"}}'\n";

/// These three stand in for community.sops, in the shape of its version 2.
const SOPS_RUNNER: &str = "class SopsRunner:\n    def decrypt(self, file):\n        return file + ': ' + f'secret-of-{file}'.upper()\n";
const SOPS_VARS: &str = r#"
from ansible.plugins.vars import BaseVarsPlugin
from ansible_collections.community.sops.plugins.module_utils.sops import SopsRunner

DECRYPTED = {"cached": SopsRunner().decrypt("cached")}

class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities):
        return loader.load(DECRYPTED["cached"])
"#;
const SOPS_LOOKUP: &str = r#"
from ansible.plugins.lookup import LookupBase
from ansible_collections.community.sops.plugins.module_utils.sops import SopsRunner

class LookupModule(LookupBase):
    def run(self, terms, variables):
        return [SopsRunner().decrypt(terms[0])]
"#;

#[test]
fn every_kind_of_secret_is_used_and_none_is_told() {
    let bench = Bench::with(&[("use.yml", USE), ("secrets.sops.yml", "encrypted")]);
    let plugins = "collections/ansible_collections/community/sops/plugins";
    bench.write(&format!("{plugins}/module_utils/sops.py"), SOPS_RUNNER);
    bench.write(&format!("{plugins}/vars/sops.py"), SOPS_VARS);
    bench.write(&format!("{plugins}/lookup/sops.py"), SOPS_LOOKUP);
    fs::create_dir(bench.path("bin")).unwrap();
    fs::write(bench.path("bin/sops"), SOPS).unwrap();
    fs::set_permissions(bench.path("bin/sops"), fs::Permissions::from_mode(0o755)).unwrap();
    let vaulted = [
        ("repository/group_vars/all/vault.yml", "in_file: SECRET-in-a-file\n"),
        ("inline", "SECRET first line\nSECRET second line\n"),
        ("unused", "SECRET-never-read"),
        ("out/elsewhere", "KEY=SECRET-from-elsewhere"),
    ];
    vaulted.iter().for_each(|(name, content)| fs::write(bench.path(name), content).unwrap());
    fs::write(bench.path("password"), "password").unwrap();
    let mut vault = Command::new("ansible-vault");
    vault.current_dir(bench.path("")).args(["encrypt", "--vault-password-file=password"]);
    assert!(vault.args(vaulted.map(|(name, _)| name)).output().unwrap().status.success());
    let inline = |name| format!("{name}: !vault |\n  {}\n", bench.read(name).trim().replace('\n', "\n  "));
    bench.write("group_vars/web.yml", &format!("{}{}dead: 1\n", inline("inline"), inline("unused")));
    let plugins = "vars_plugins_enabled = host_group_vars, community.sops.sops\nrun_vars_plugins = start";
    let config = format!("[defaults]\n{plugins}\nvault_password_file = {}", bench.path("password").display());
    bench.write("ansible.cfg", &bench.read("repository/ansible.cfg").replace("[defaults]", &config));
    fs::write(bench.path("out/config"), "port = 81\nsealed = SECRET-of-old\n").unwrap();
    fs::write(bench.path("out/other"), "key = SECRET-never-read\n").unwrap();

    let _executor = bench.start();
    #[expect(deprecated, reason = "an executor has an X25519 key")]
    let key = eventually("the enrolment", || match bench.gateway.script().calls.first()? {
        Call::Enrol(enrolment) => enrolment.public_key.parse::<age::x25519::Recipient>().ok(),
        _ => None,
    });
    let job = |name: &str| {
        let content = json!({ "format": 1, "name": "database", "value": "SECRET {{ 1/0 }}" }).to_string();
        let sealed = age::encrypt_and_armor(&key, content.as_bytes()).unwrap();
        let mut job = bench.job("use.yml", &["web1"]);
        job.secrets.insert("sealed".into(), SealedSecret { name: name.into(), sealed });
        job.sops.push("secrets.sops.yml".into());
        job
    };
    assert_has(&bench.refusal(&job("other")), "sealed under another name");

    let report = bench.run(&job("database"));
    let written = "port = 81\nsealed = SECRET {{ 1/0 }}\nsops = SECRET-of-sops\nvault = SECRET-in-a-file\n\
                   SECRET first line\nSECRET second line\n";
    assert_eq!(bench.read("out/config"), written, "{report:#?}");
    let web = &report.servers["web1"];
    let diff = " port = 81\n-sealed = ***\n+sealed = ***\n+sops = ***\n+vault = ***\n+***\n+***\n";
    assert_has(web.tasks[0].diff.as_ref().unwrap(), diff);
    assert_has(web.tasks[1].diff.as_ref().unwrap(), " key = ***\n+added\n");
    assert_has(&report.log, "*** *** \"***\\n\" bWU6***");
    assert_has(&report.log, "made *** and ***.");
    assert_has(&report.log, "would be lost with this copy of the repository");
    assert_eq!(json!(web.data), json!({ "all": ["***", "***"] }));
    assert_eq!((web.status, web.tasks[2].message.as_deref()), (Status::Failed, Some("refused ***")));
    let told = json!(bench.gateway.script().calls).to_string() + &bench.state().replace("AGE-SECRET-KEY", "");
    assert!(!told.contains("SECRET"), "{told}");
}
