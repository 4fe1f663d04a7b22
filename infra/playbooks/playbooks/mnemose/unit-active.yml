---
# A unit that dies soon after it starts is active at first, and may be again once systemd has restarted it.
# So it is looked at twice, and must be in the same invocation both times.
- name: Check that a unit stays up
  hosts: all
  gather_facts: false
  become: false
  vars:
    mnemose_show: [systemctl, show, "--property=ActiveState,InvocationID", --, "{{ unit }}"]
  tasks:
    - name: Look at the unit
      ansible.builtin.command:
        argv: "{{ mnemose_show }}"
      register: mnemose_before
      changed_when: false

    - name: Give it time to fail
      ansible.builtin.wait_for:
        timeout: 5
      when: "'ActiveState=active' in mnemose_before.stdout_lines"

    - name: Look at the unit again
      ansible.builtin.command:
        argv: "{{ mnemose_show }}"
      register: mnemose_after
      changed_when: false

    - name: Require that it stayed up
      ansible.builtin.assert:
        that:
          - "'ActiveState=active' in mnemose_after.stdout_lines"
          - mnemose_after.stdout == mnemose_before.stdout
        fail_msg: "{{ unit }} did not stay active"
        quiet: true
