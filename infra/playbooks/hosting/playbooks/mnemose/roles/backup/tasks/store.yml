---
- name: Dump the database, and move the dump to the executor
  backup_carry:
    module: backup_dump
    arguments:
      deployment: "{{ deployment.id }}"
      name: "{{ deployment.record.database.name }}"
      if_empty: "{{ backup_if_empty }}"
    through: "{{ backup_transit }}"
    fetch: "{{ backup_new_copy }}.partial/database.dump"
  become: true
  register: backup_dumped
  when: backup_has_database

- name: Stop unless the database was dumped
  ansible.builtin.assert:
    that: hostvars[backup_database_server].backup_dumped.empty is defined
    fail_msg: The database was not dumped.
    quiet: true

- name: Archive the volumes, and move the archive to the executor
  backup_carry:
    module: backup_archive
    arguments:
      deployment: "{{ deployment.id }}"
      volumes: "{{ deployment.record.storage.volumes }}"
    through: "{{ backup_transit }}"
    fetch: "{{ backup_new_copy }}.partial/volumes-{{ inventory_hostname }}.tar.gz"
  become: true
  register: backup_archived
  when: inventory_hostname in backup_volume_servers and not backup_is_passed_over

- name: Stop unless every server's volumes were archived
  ansible.builtin.assert:
    that: backup_volume_servers is subset(ansible_play_hosts)
    fail_msg: Some server's volumes were not archived.
    quiet: true
  when: backup_volume_servers | length > 0

- name: Seal the copy with its manifest
  backup_copy:
    path: "{{ backup_new_copy }}"
    read_back: true
    seal:
      deployment: "{{ deployment.id }}"
      release: "{{ deployment.current }}"
      database: "{{ backup_dumped.part }}"
      volumes: "{{ dict(backup_volume_servers | zip(backup_archives | map(attribute='part', default={}))) }}"
  vars:
    backup_archives: "{{ backup_volume_servers | map('extract', hostvars, 'backup_archived') | list }}"
  register: backup_read
  when: backup_has_database and not ansible_check_mode and not backup_is_passed_over
