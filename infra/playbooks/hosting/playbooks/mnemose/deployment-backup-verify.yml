---
- name: Verify the backup that was stored
  hosts: all
  gather_facts: false
  tasks:
    - name: Restore it into a scratch database
      ansible.builtin.import_role:
        name: backup
        tasks_from: drill
      vars:
        backup_drilled: { copy: "{{ backup_new_copy }}", sha256: "" }
