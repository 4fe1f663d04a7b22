---
- name: Read a unit's log
  hosts: all
  gather_facts: false
  become: false
  vars:
    mnemose_unit: "{{ dict(mnemose_shown.stdout_lines | map('split', '=', 1)) }}"
  tasks:
    # The journal knows a unit by its own name, and not by an alias such as sshd for ssh.
    - name: Look up the unit
      ansible.builtin.command:
        argv: [systemctl, show, "--property=Id,LoadState", --, "{{ unit }}"]
      register: mnemose_shown
      check_mode: false
      changed_when: false

    - name: Require that the unit exists
      ansible.builtin.assert:
        that: mnemose_unit.LoadState | default('not-found') != 'not-found'
        fail_msg: There is no unit named {{ unit }}
        quiet: true

    # To most users other than root, the system's journal looks empty.
    - name: Read the journal
      ansible.builtin.command:
        argv:
          - journalctl
          - --unit={{ mnemose_unit.Id }}
          - --lines={{ lines | default(50) | int }}
          - --output=short-iso
          - --utc
          - --quiet
          - --no-pager
      become: true
      register: mnemose_journal
      check_mode: false
      changed_when: false

    - name: Give the log
      ansible.builtin.set_stats:
        per_host: true
        aggregate: false
        data:
          unit: "{{ mnemose_unit.Id }}"
          lines: "{{ mnemose_journal.stdout_lines }}"
