---
# Unlike a reactivation, it goes on with the servers that it can reach.
- name: Undo a suspension that failed
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Return to serving
      when: deployment.stage == 'live'
      block:
        - name: Start the application
          ansible.builtin.import_role:
            name: application
            tasks_from: start

        - name: Serve it in place of the notice
          ansible.builtin.import_role:
            name: web
            tasks_from: resumed

    - name: Check that one that was suspended before is still stopped
      ansible.builtin.import_role:
        name: application
        tasks_from: halted
      when: deployment.stage != 'live'
