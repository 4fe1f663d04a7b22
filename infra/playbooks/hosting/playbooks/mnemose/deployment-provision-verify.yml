---
- name: Verify a provisioning
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Check the application
      ansible.builtin.import_role:
        name: application
        tasks_from: healthy

    - name: Check the database and Redis
      ansible.builtin.import_role:
        name: services
        tasks_from: verify

    - name: Check the host
      ansible.builtin.import_role:
        name: web
        tasks_from: verify
