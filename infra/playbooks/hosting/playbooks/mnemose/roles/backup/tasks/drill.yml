---
- name: Read the backup's copy on the executor
  backup_copy:
    path: "{{ backup_drilled['copy'] }}"
    sha256: "{{ backup_drilled.sha256 }}"
    read_back: true
  register: backup_read
  when: backup_has_database

- name: Verify the backup
  ansible.builtin.import_tasks: prove.yml
