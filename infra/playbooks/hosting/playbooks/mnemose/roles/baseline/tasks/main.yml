---
- name: Check that the executor signs in with a key
  ansible.builtin.assert:
    that: not (ansible_password | default(ansible_ssh_pass) | default(ansible_ssh_password) | default(''))
    fail_msg: >-
      The inventory gives {{ inventory_hostname }} an SSH password, and the baseline turns passwords off.
      Put the executor's key on it with ssh-copy-id, and take the password out of the inventory.
    quiet: true

- name: Note the executor's own options for ssh
  ansible.builtin.set_fact:
    baseline_ssh_options: >-
      {{ ansible_ssh_extra_args
         | default(lookup('ansible.builtin.config', 'ssh_extra_args', plugin_type='connection', plugin_name='ssh')) }}

- name: Harden the server
  become: true
  block:
    - name: Check the users
      mnemose_users:
        users: "{{ baseline_users }}"
      check_mode: true
      diff: false
      changed_when: false
      when: baseline_users | length > 0

    - name: Turn passwords off, and close the ports
      mnemose_access:
        open_ports: "{{ baseline_open_ports }}"
        closed_ports: "{{ baseline_closed_ports + baseline_unneeded_ports }}"
        undo_seconds: "{{ baseline_undo_seconds }}"
      register: baseline_access

    - name: Keep that, if a new connection succeeds
      mnemose_access:
        state: confirmed
      vars:
        ansible_ssh_extra_args: "{{ baseline_ssh_options }} -S none"
        ansible_ssh_retries: 2
      when: baseline_access.awaits_confirmation

    - name: Set up the users
      mnemose_users:
        users: "{{ baseline_users }}"
      register: baseline_people

    - name: Turn unattended upgrades on
      mnemose_upgrades:
      register: baseline_upgrades
