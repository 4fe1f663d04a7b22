---
- name: Read a unit's status
  hosts: all
  gather_facts: false
  become: false
  vars:
    mnemose_unit: "{{ dict(mnemose_shown.stdout_lines | map('split', '=', 1)) }}"
  tasks:
    - name: Look up the unit
      ansible.builtin.command:
        argv:
          - systemctl
          - show
          - --all
          - --property=Id,LoadState,ActiveState,SubState,UnitFileState,StateChangeTimestamp
          - --
          - "{{ unit }}"
      environment:
        TZ: UTC
      register: mnemose_shown
      check_mode: false
      changed_when: false

    # systemctl calls any name that it does not know inactive.
    - name: Require that the unit exists
      ansible.builtin.assert:
        that: mnemose_unit.LoadState | default('not-found') != 'not-found'
        fail_msg: There is no unit named {{ unit }}
        quiet: true

    - name: Give the status
      ansible.builtin.set_stats:
        per_host: true
        aggregate: false
        data:
          unit: "{{ mnemose_unit.Id }}"
          active: "{{ mnemose_unit.ActiveState }}"
          sub: "{{ mnemose_unit.SubState }}"
          enabled: "{{ mnemose_unit.UnitFileState or none }}"
          since: >-
            {{ mnemose_unit.StateChangeTimestamp | regex_replace('^[^ ]+ ([^ ]+) ([^ ]+) UTC$', '\1T\2Z')
              if mnemose_unit.StateChangeTimestamp not in ['', 'n/a'] else none }}
