---
- name: Verify a restore
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check it, and then delete the old data
      ansible.builtin.import_role:
        name: backup
        tasks_from: settle
