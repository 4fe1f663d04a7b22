---
- name: Check the backup's copy
  ansible.builtin.import_tasks: check_copy.yml

- name: Check that the restored data is in place
  backup_swap:
    step: check
    deployment: "{{ deployment.id }}"
    command: "{{ mnemose_command }}"
    database: "{{ backup_own_database }}"
    volumes: "{{ backup_restored_volumes }}"
  become: true
  register: backup_found
  failed_when: backup_found is failed or not backup_found.swapped
  when: backup_holds_data

- name: Check that the application is healthy on it
  ansible.builtin.include_role:
    name: application
    tasks_from: healthy
  when: deployment.stage == 'live'

# The restore has worked, so no failure here may start a rollback. The next restore deletes what is left.
- name: Delete the data that was replaced
  backup_swap:
    step: settle
    deployment: "{{ deployment.id }}"
    command: "{{ mnemose_command }}"
    database: "{{ backup_own_database }}"
    volumes: "{{ backup_restored_volumes }}"
  become: true
  register: backup_settled
  ignore_errors: true
  when: backup_holds_data
