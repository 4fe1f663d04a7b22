---
- name: Start a deployment again
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Start the application
      ansible.builtin.import_role:
        name: application
        tasks_from: start

    - name: Serve it in place of the notice
      ansible.builtin.import_role:
        name: web
        tasks_from: present
