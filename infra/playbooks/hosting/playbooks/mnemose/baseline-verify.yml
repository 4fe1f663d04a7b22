---
- name: Check that a server is hardened
  hosts: all
  gather_facts: false
  tasks:
    - name: Check the baseline
      ansible.builtin.import_role:
        name: baseline
        tasks_from: verify
