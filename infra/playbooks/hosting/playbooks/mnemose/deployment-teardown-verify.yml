---
- name: Verify a teardown
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Check that the application is gone
      ansible.builtin.import_role:
        name: application
        tasks_from: gone

    - name: Check that the host is gone
      ansible.builtin.import_role:
        name: web
        tasks_from: verify

    - name: Check that the database and Redis are gone
      ansible.builtin.import_role:
        name: services
        tasks_from: verify
