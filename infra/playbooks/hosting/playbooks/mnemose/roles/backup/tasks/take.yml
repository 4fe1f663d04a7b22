---
# Every server of the play fails unless the backup verifies.
- name: Store a backup
  ansible.builtin.import_tasks: store.yml
  when: backup_database_server != '' or backup_if_empty != 'skip'

- name: Verify the backup
  ansible.builtin.include_tasks: prove.yml
  when: backup_database_server != '' and not ansible_check_mode and not backup_is_passed_over
