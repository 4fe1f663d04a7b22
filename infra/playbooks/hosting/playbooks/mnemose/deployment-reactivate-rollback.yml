---
# Nothing may write after the backup that a teardown rests on.
- name: Undo a reactivation that failed
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Stop the application
      ansible.builtin.import_role:
        name: application
        tasks_from: stop

    - name: Serve the notice
      ansible.builtin.import_role:
        name: web
        tasks_from: suspended
