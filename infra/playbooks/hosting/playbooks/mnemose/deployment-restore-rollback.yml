---
- name: Undo a restore, however far it came
  hosts: all
  gather_facts: false
  tasks:
    - name: Put the old data back
      ansible.builtin.import_role:
        name: backup
        tasks_from: undo
