---
- name: Verify a drill
  hosts: all
  gather_facts: false
  tasks:
    - name: Check that the copy is still the one that was drilled
      ansible.builtin.import_role:
        name: backup
        tasks_from: check_copy
