---
- name: Verify a suspension
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Check that nothing runs
      ansible.builtin.import_role:
        name: application
        tasks_from: halted

    - name: Check the notice
      ansible.builtin.import_role:
        name: web
        tasks_from: verify
