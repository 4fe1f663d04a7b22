---
# Also the step rollback, which comes with a kept release and no ref.
- name: Install the release on every server
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Settle the release
      ansible.builtin.import_role:
        name: application
        tasks_from: resolve

    - name: Install the application
      ansible.builtin.import_role:
        name: application
        tasks_from: install

    - name: Migrate
      ansible.builtin.import_role:
        name: application
        tasks_from: migrate

- name: Switch the servers that are down
  hosts: all
  become: true
  gather_facts: false
  serial: 1
  tasks:
    - name: Take the server's turn
      ansible.builtin.include_role:
        name: application
        tasks_from: turn
      when: application_goes_first | default(false)

- name: Switch the servers that serve
  hosts: all
  become: true
  gather_facts: false
  serial: 1
  tasks:
    - name: Take the server's turn
      ansible.builtin.include_role:
        name: application
        tasks_from: turn
      when: not application_goes_first | default(true)

- name: Finish
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Route
      ansible.builtin.import_role:
        name: application
        tasks_from: route

    - name: Remove old releases
      ansible.builtin.import_role:
        name: application
        tasks_from: prune
