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

    # A verification counts only if it has checked every server, the database's too.
    - name: Check that it runs nowhere else
      ansible.builtin.import_role:
        name: application
        tasks_from: halted
      when: not application_is_here

    - name: Check the host
      ansible.builtin.import_role:
        name: web
        tasks_from: verify
