---
- name: Verify that the release serves
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Check the application
      ansible.builtin.import_role:
        name: application
        tasks_from: healthy

    - name: Check the host
      ansible.builtin.import_role:
        name: web
        tasks_from: verify
