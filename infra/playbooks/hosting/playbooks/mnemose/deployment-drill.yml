---
- name: Drill a backup
  hosts: all
  gather_facts: false
  tasks:
    - name: Restore it into a scratch database
      ansible.builtin.import_role:
        name: backup
        tasks_from: drill
      vars:
        backup_drilled: "{{ deployment.backup }}"
