---
- name: Restore a backup
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Replace the data, and keep the old aside
      ansible.builtin.import_role:
        name: backup
        tasks_from: restore
