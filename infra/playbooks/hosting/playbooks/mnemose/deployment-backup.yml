---
- name: Store a backup
  hosts: all
  gather_facts: false
  tasks:
    - name: Store it on the executor
      ansible.builtin.import_role:
        name: backup
        tasks_from: store

    - name: Report it
      ansible.builtin.set_stats:
        data:
          backup: "{{ backup_read.finding }}"
        per_host: true
        aggregate: false
      when: backup_read is not skipped
