---
- name: Suspend a deployment
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Serve the notice
      ansible.builtin.import_role:
        name: web
        tasks_from: suspended

    - name: Stop the application
      ansible.builtin.import_role:
        name: application
        tasks_from: stop

    - name: Take a verified backup
      ansible.builtin.include_role:
        name: backup
        tasks_from: take
      when: deployment.back_up
