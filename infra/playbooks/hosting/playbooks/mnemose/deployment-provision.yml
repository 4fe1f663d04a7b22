---
# It has no rollback. After a failure, correct the cause and provision again.
- name: Install the services and the release
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Settle the release
      ansible.builtin.import_role:
        name: application
        tasks_from: resolve

    - name: Provide the database and Redis
      ansible.builtin.include_role:
        name: services
        tasks_from: present
      vars:
        services_overlap: true

    - name: Install the application
      ansible.builtin.import_role:
        name: application
        tasks_from: install

    - name: Install the reporter
      ansible.builtin.import_role:
        name: application
        tasks_from: reporter

    - name: Migrate
      ansible.builtin.import_role:
        name: application
        tasks_from: migrate

- name: Start what must run before the host changes
  hosts: all
  become: true
  gather_facts: false
  serial: 1
  tasks:
    - name: Start the components
      ansible.builtin.include_role:
        name: application
        tasks_from: switch
      when: application_goes_first | default(false)

- name: Serve the host
  hosts: all
  become: true
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Provide the host
      ansible.builtin.import_role:
        name: web
        tasks_from: present

- name: Restart what changed elsewhere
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

    - name: Remove what has left
      ansible.builtin.import_role:
        name: application
        tasks_from: prune

    - name: Close what only the previous record needed
      ansible.builtin.include_role:
        name: services
        tasks_from: present
      vars:
        services_overlap: false
      when: deployment.previous is not none and deployment.previous != deployment.record
