---
# The copy is the one that `backup_read` tells of.
- name: Restore the executor's copy into a scratch database, and count its rows
  backup_carry:
    module: backup_load
    arguments:
      deployment: "{{ deployment.id }}"
      name: "{{ deployment.record.database.name }}"
      part: "{{ backup_read.manifest.database }}"
    through: "{{ backup_transit }}"
    send: "{{ backup_read.finding['copy'] }}/{{ backup_read.manifest.database.file }}"
  become: true
  register: backup_tried
  when: backup_has_database and backup_read.finding.error is undefined

- name: Report the backup
  ansible.builtin.set_stats:
    data:
      backup: "{{ backup_read.finding | combine(backup_tried.finding | default({})) }}"
    per_host: true
    aggregate: false
  when: backup_has_database and not ansible_check_mode

# A preview that failed would keep the drill from running, and the backup would stay VERIFIED.
- name: Return the backup to STORED, since its copy is damaged or missing
  ansible.builtin.debug:
    msg: "{{ backup_read.finding.error }}"
  changed_when: true
  when: ansible_check_mode and backup_has_database and backup_read.finding.error is defined

- name: Stop unless the backup is whole
  ansible.builtin.assert:
    that: ansible_check_mode or (backup_verdict.error is undefined and backup_verdict.restored is defined)
    fail_msg: "The backup does not verify: {{ backup_verdict.error | default('it was not restored') }}"
    quiet: true
  vars:
    backup_verdict: >-
      {{ hostvars[backup_database_server].backup_read.finding | default({})
         | combine(hostvars[backup_database_server].backup_tried.finding | default({})) }}
