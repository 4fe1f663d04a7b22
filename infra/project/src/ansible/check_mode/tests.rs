use std::fs;

use insta::assert_snapshot;

use super::*;

/// One line for each act of the first file: its place, its name and the gist of its cause.
fn found(files: &[(&str, &str)]) -> String {
    let root = tempfile::tempdir().unwrap();
    for (file, text) in files {
        fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
        fs::write(root.path().join(file), text).unwrap();
    }
    let line = |act: &Act| {
        let gists =
            ["`check_mode`", "lookup", "`ansible_check_mode`", "run time", "not among", "cannot be searched"];
        let gists: Vec<_> = gists.into_iter().filter(|gist| act.cause.contains(gist)).collect();
        format!("{}:{} {} [{}]", act.file.display(), act.at.line, act.name, gists.join(", "))
    };
    match read(&Repository::of(root.path()).unwrap(), files[0].0) {
        Ok(Reading { acts, .. }) => acts.iter().map(line).collect::<Vec<_>>().join("\n"),
        Err(problem) => problem.message,
    }
}

fn in_play(tasks: &str) -> String {
    found(&[("site.yml", &format!("- hosts: all\n  tasks:\n{tasks}"))])
}

const ACTS: &str = "- { name: Acts, command: id, check_mode: no }";

#[test]
fn check_mode_counts_unless_it_is_plainly_true() {
    let task = |value| format!("  - name: It\n    command: id\n    check_mode: {value}\n");
    for value in
        "false False FALSE no No NO off Off n N f 0 0.0 'no' \"false\" !!bool\tfalse '{{x}}'".split(' ')
    {
        assert_eq!(in_play(&task(value)), "site.yml:3 It [`check_mode`]", "{value}");
    }
    for value in ["true", "True", "yes", "YES", "on", "y", "1", "'true'", "", "~"] {
        assert_eq!(in_play(&task(value)), "", "{value}");
    }
}

#[test]
fn it_is_found_on_plays_roles_blocks_handlers_and_includes() {
    let site = "
- hosts: [web, db]
  check_mode: false
  roles:
    - { role: web, check_mode: false }
  pre_tasks:
    - name: A block
      check_mode: false
      block: [{ name: Inner, command: id }]
      rescue: [{ when: x, shell: secret words, check_mode: false }]
  tasks:
    - name: Applied
      include_role: { name: web, apply: { check_mode: false } }
    - &shared { name: Twice, command: id, check_mode: false }
    - { <<: *shared, command: who }
    - { name: Last key wins, command: id, check_mode: true, check_mode: false }
    - { name: Only data, copy: { content: !unsafe 'check_mode: false' }, when: not ansible_check_mode }
  post_tasks:
    - { name: Pretend, set_fact: ansible_check_mode=false }
    - { name: Pretend too, command: id, vars: { ansible_check_mode: false } }
  handlers:
    - { name: Reload, command: id, check_mode: false }
";
    assert_snapshot!(found(&[("site.yml", site), ("roles/web/tasks/main.yml", "")]));
}

#[test]
fn imports_roles_dependencies_and_includes_are_followed_and_loops_end() {
    let web = "
- hosts: web
  roles: [web, acme.tools.cache]
  tasks:
    - import_tasks: tasks/one.yml
    - ansible.builtin.include_tasks: { file: '{{ playbook_dir }}/tasks/two.yml' }
    - import_role: name=extra tasks_from=other
";
    assert_snapshot!(found(&[
        ("site.yml", "- ansible.builtin.import_playbook: plays/web.yml\n- import_playbook: site.yml"),
        ("ansible.cfg", "[defaults]\r\nroles_path = vendor:roles ; ours\r\ncollections_path: ./deps\r\n"),
        ("plays/web.yml", web),
        ("plays/tasks/one.yml", "- include_tasks: one.yml\n- include: file=three.yml"),
        ("plays/tasks/two.yml", ACTS),
        ("plays/tasks/three.yml", ACTS),
        ("roles/web/tasks/main.yaml", "- include_tasks: deep/er.yml"),
        ("roles/web/tasks/deep/er.yml", "- import_tasks: last.yml"),
        ("roles/web/tasks/last.yml", ACTS),
        ("roles/web/tasks/unused.yml", ACTS),
        ("roles/web/handlers/main.yml", ACTS),
        ("roles/web/meta/main.yml", "dependencies: [{ role: base }]"),
        ("vendor/base/meta/main.yml", "dependencies: [web]"),
        ("vendor/base/tasks/main.yml", ACTS),
        ("roles/extra/tasks/main.yml", ACTS),
        ("roles/extra/tasks/other.yml", ACTS),
        ("deps/ansible_collections/acme/tools/roles/cache/tasks/main.yml", ACTS),
    ]));
}

#[test]
fn what_cannot_be_followed_is_pointed_out() {
    let site = "
- import_playbook: '{{ which }}.yml'
- hosts: all
  roles: [galaxy.nginx, ../outside, '{{ role }}']
  tasks:
    - { name: By system, include_tasks: '{{ ansible_os_family }}.yml' }
    - { name: Missing, import_tasks: nowhere.yml }
    - { name: Part of a role, include_role: { name: web, tasks_from: '{{ part }}' } }
    - { name: Spelt out, action: include_tasks other.yml }
    - import_tasks: vaulted.yml
    - import_tasks: broken.yml
";
    assert_snapshot!(found(&[
        ("site.yml", site),
        ("roles/web/tasks/main.yml", ""),
        ("vaulted.yml", "$ANSIBLE_VAULT;1.1;AES256\n6162"),
        ("broken.yml", "- a: 1\n b: ["),
    ]));
}

#[test]
fn a_lookup_that_runs_a_command_counts_where_it_is_used() {
    let site = r#"
- hosts: all
  vars: { today: "{{ lookup('pipe', 'date') }}", idle: "{{ lookup('pipe', 'date') }}" }
  vars_files: [settings.yml]
  roles: [web]
  tasks:
    - { name: Direct, debug: { msg: '{{ query( "ansible.builtin.pipe", "id") }}' } }
    - { name: Looped, debug: { var: item }, with_lines: ls }
    - { name: Indirect, debug: { msg: "{{ today }} {{ greeting }} {{ lookup('env', 'pipe') }}" } }
    - template: src=motd.j2 dest=/etc/motd
"#;
    assert_snapshot!(found(&[
        ("site.yml", site),
        ("settings.yml", "greeting: '{{ token }}'\nkey: !vault |\n  $ANSIBLE_VAULT;1.1"),
        (
            "inventory/group_vars/all.yml",
            "token: \"{{ q('pipe', 'pass x') }}\"\nother: \"{{ q('pipe', 'id') }}\""
        ),
        ("templates/motd.j2", "Hello\n{{ lookup('pipe', 'fortune') }}"),
        ("templates/unused.j2", "{{ lookup('pipe', 'fortune') }}"),
        ("roles/web/templates/conf.j2", "{{ revision }}"),
        ("roles/web/defaults/main.yml", "revision: \"{{ lookup('pipe', 'git describe') }}\""),
    ]));
}

#[test]
fn a_name_survives_edits_around_it_and_the_way_that_the_file_is_saved() {
    let site = "\u{feff}---\r\n# A note\r\n- hosts: all\r\n  tasks:\r\n  - ping:\r\n  - name: >\r\n      Acts\r\n    check_mode: no\r\n";
    assert_eq!(found(&[("site.yml", site)]), "site.yml:6 Acts [`check_mode`]");
    assert_eq!(in_play(&format!("  {ACTS}")), "site.yml:3 Acts [`check_mode`]");
}

#[test]
fn a_file_of_tasks_or_variables_is_no_playbook() {
    for text in [ACTS, "a: 1", "", "[]"] {
        assert_eq!(found(&[("site.yml", text)]), "a playbook is a list of plays, each with `hosts`");
    }
}

#[test]
fn a_password_is_lost_unless_its_file_is_pinned_or_outside_the_repository() {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir_all(root.path().join("plays/kept")).unwrap();
    fs::write(root.path().join("plays/kept/db"), "").unwrap();
    let cases = [
        ("'credentials/db'", true),
        ("'kept/other length=9'", true),
        ("'credentials/' + inventory_hostname", true),
        ("playbook_dir ~ '/credentials/db'", true),
        ("'{{ inventory_dir }}/credentials/db'", true),
        ("'kept/db length=9'", false),
        ("'kept/' ~ name", false),
        ("playbook_dir + '/kept/db'", false),
        ("'/dev/null'", false),
        ("'/var/lib/passwords/db'", false),
        ("'~/db'", false),
    ];
    let tasks =
        cases.map(|(path, _)| format!("  - debug: {{ msg: \"{{{{ lookup('password', {path}) }}}}\" }}\n"));
    let rest = "  - { debug: { var: used }, with_password: lost }
  vars:
    used: \"{{ q('ansible.builtin.password', 'lost') }}\"
    idle: \"{{ q('password', 'lost') }}\"";
    fs::write(
        root.path().join("plays/site.yml"),
        format!("- hosts: all\n  tasks:\n{}{rest}", tasks.concat()),
    )
    .unwrap();
    let lost = read(&Repository::of(root.path()).unwrap(), "plays/site.yml").unwrap().lost_passwords;
    let expected =
        (3..).zip(cases).filter(|(_, (_, is_lost))| *is_lost).map(|(line, _)| line).chain([14, 16]);
    assert_eq!(Vec::from_iter(lost.iter().map(|problem| problem.at.unwrap().line)), Vec::from_iter(expected));
}
