---
# Before the database's role is dropped, since it owns what is left. The copies on the executor stay.
- name: Delete what a killed backup or restore left
  backup_sweep:
    deployment: "{{ deployment.id }}"
    database: "{{ backup_own_database }}"
    transit: "{{ backup_transit }}"
  become: true
  when: backup_holds_data
