---
- name: Tear a deployment down
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check the backup's copy
      ansible.builtin.include_role:
        name: backup
        tasks_from: check_copy
      when: deployment.backup is not none

    - name: Remove the host
      ansible.builtin.import_role:
        name: web
        tasks_from: absent

    - name: Remove the application
      ansible.builtin.import_role:
        name: application
        tasks_from: absent

    - name: Remove what a killed backup or restore left
      ansible.builtin.import_role:
        name: backup
        tasks_from: absent

    - name: Remove the database and Redis
      ansible.builtin.import_role:
        name: services
        tasks_from: absent
