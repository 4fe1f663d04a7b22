---
- name: See whether any data was replaced
  backup_swap:
    step: undo
    deployment: "{{ deployment.id }}"
    command: "{{ mnemose_command }}"
    database: "{{ backup_own_database }}"
  become: true
  check_mode: true
  register: backup_found
  when: backup_holds_data

- name: Leave a restore alone once any old data is deleted
  ansible.builtin.assert:
    that: backup_findings | selectattr('settled', 'defined') | list | length == 0
    fail_msg: The restore had verified, and old data is deleted already. The restored data stays.
    quiet: true

- name: Stop the application
  ansible.builtin.include_role:
    name: application
    tasks_from: stop
  when:
    - deployment.stage == 'live'
    - backup_findings | select('changed') | list | length > 0

- name: Put the old data back, and delete what was restored
  backup_swap:
    step: undo
    deployment: "{{ deployment.id }}"
    command: "{{ mnemose_command }}"
    database: "{{ backup_own_database }}"
  become: true
  when: backup_holds_data

- name: Stop unless the old database is back
  ansible.builtin.assert:
    that: backup_database_server in ansible_play_hosts
    fail_msg: Nothing shows that the old database is back, so the application is not started.
    quiet: true

- name: Start the application
  ansible.builtin.include_role:
    name: application
    tasks_from: start
  when: deployment.stage == 'live'

- name: Check that it is healthy
  ansible.builtin.include_role:
    name: application
    tasks_from: healthy
  when: deployment.stage == 'live'
