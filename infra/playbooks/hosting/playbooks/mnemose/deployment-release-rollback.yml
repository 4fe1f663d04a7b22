---
- name: See what a failed release has left
  hosts: all
  become: true
  gather_facts: false
  vars:
    application_returns: true
  tasks:
    - name: Survey the servers
      ansible.builtin.import_role:
        name: application
        tasks_from: survey

    - name: Put the former environment back
      ansible.builtin.import_role:
        name: application
        tasks_from: revert

- name: Put back the servers that are down
  hosts: all
  become: true
  gather_facts: false
  serial: 1
  vars:
    application_returns: true
  tasks:
    - name: Take the server's turn
      ansible.builtin.include_role:
        name: application
        tasks_from: return
      when: application_goes_first | default(false)

- name: Put back the servers that serve
  hosts: all
  become: true
  gather_facts: false
  serial: 1
  vars:
    application_returns: true
  tasks:
    - name: Take the server's turn
      ansible.builtin.include_role:
        name: application
        tasks_from: return
      when: not application_goes_first | default(true)

- name: Check the previous release
  hosts: all
  become: true
  gather_facts: false
  vars:
    application_returns: true
  tasks:
    - name: Route
      ansible.builtin.import_role:
        name: application
        tasks_from: route

    - name: Check the application
      ansible.builtin.import_role:
        name: application
        tasks_from: healthy
