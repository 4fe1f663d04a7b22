---
# Unlike a reactivation, it goes on with the servers that it can reach.
- name: Undo a suspension that failed
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Start the application
      ansible.builtin.import_role:
        name: application
        tasks_from: start

    - name: Serve it in place of the notice
      ansible.builtin.import_role:
        name: web
        tasks_from: present
