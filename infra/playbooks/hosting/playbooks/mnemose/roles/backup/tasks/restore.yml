---
- name: Check the backup's copy
  ansible.builtin.import_tasks: check_copy.yml

- name: Refuse data that is not ours to replace
  backup_swap:
    step: check
    deployment: "{{ deployment.id }}"
    command: "{{ mnemose_command }}"
    database: "{{ backup_own_database }}"
    volumes: "{{ backup_restored_volumes }}"
  become: true
  when: backup_holds_data

- name: Say which archives no server takes
  ansible.builtin.debug:
    msg: The volumes of {{ backup_servers_gone | join(', ') }} are not restored. They stay in the backup's copy.
  changed_when: true
  when:
    - backup_has_database and backup_servers_gone | length > 0
    - backup_servers_gone | length > 1 or backup_servers_new | length != 1

# A suspended one too, since this also forgets which migrations the data has had.
- name: Stop the application
  ansible.builtin.include_role:
    name: application
    tasks_from: stop

- name: Back up what is to be replaced
  ansible.builtin.include_tasks: take.yml
  vars:
    # Volumes may hold something even if the database does not.
    backup_if_empty: "{{ 'fail' if deployment.record.storage.volumes | length > 0 else 'skip' }}"
  when: deployment.back_up

- name: Report that there was nothing to back up
  ansible.builtin.set_stats:
    data:
      nothing_to_back_up: true
    per_host: true
    aggregate: false
  when: deployment.back_up and backup_has_database and backup_is_passed_over

- name: Restore the dump into a new database, and compare its rows
  backup_carry:
    module: backup_load
    arguments:
      deployment: "{{ deployment.id }}"
      name: "{{ deployment.record.database.name }}"
      part: "{{ backup_checked.manifest.database }}"
      keep: true
    through: "{{ backup_transit }}"
    send: "{{ deployment.backup['copy'] }}/{{ backup_checked.manifest.database.file }}"
  become: true
  when: backup_has_database

- name: Unpack the volumes into new folders
  backup_carry:
    module: backup_unpack
    arguments:
      deployment: "{{ deployment.id }}"
      command: "{{ mnemose_command }}"
      volumes: "{{ backup_restored_volumes }}"
    through: "{{ backup_transit }}"
    send: "{{ deployment.backup['copy'] }}/{{ backup_archive.file }}"
  become: true
  when: backup_restored_volumes | length > 0

- name: Put the restored data in the place of the old
  backup_swap:
    step: swap
    deployment: "{{ deployment.id }}"
    command: "{{ mnemose_command }}"
    database: "{{ backup_own_database }}"
    volumes: "{{ backup_restored_volumes }}"
  become: true
  when: backup_has_database or backup_restored_volumes | length > 0

- name: Start the application
  ansible.builtin.include_role:
    name: application
    tasks_from: start
  when: deployment.stage == 'live'
