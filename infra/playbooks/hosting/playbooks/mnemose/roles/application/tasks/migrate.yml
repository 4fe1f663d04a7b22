---
- name: Migrate a release that is new to the data
  when:
    - deployment.ref is not none
    - deployment.record.source.migrate | length > 0
    - application_surveys | selectattr('migrated') | list | length == 0
  block:
    - name: Take a verified backup
      ansible.builtin.include_role:
        name: backup
        tasks_from: take
      vars:
        backup_if_empty: skip
      when: deployment.record.database is defined

    - name: Run the migration
      application_release:
        record: "{{ deployment.record }}"
        server: "{{ inventory_hostname }}"
        release: "{{ application_commit }}"
        state: migrated
      register: application_migration
      when: inventory_hostname == application_servers[0]
