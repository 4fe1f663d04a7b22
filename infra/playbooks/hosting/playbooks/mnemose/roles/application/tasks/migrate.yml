---
- name: Migrate a release that is new to the data
  when:
    - deployment.ref is not none or application_has_new_database
    - deployment.record.source.migrate | length > 0
    - application_has_new_database or application_surveys | selectattr('migrated') | list | length == 0
  block:
    - name: Take a verified backup
      ansible.builtin.include_role:
        name: backup
        tasks_from: take
      vars:
        backup_if_empty: skip
      when: deployment.record.database is defined

    - name: Forget which migrations the former database has had
      ansible.builtin.file:
        path: /srv/apps/{{ deployment.id }}/state/migrated
        state: absent
      when: application_has_new_database and application_is_here

    - name: Run the migration
      application_release:
        record: "{{ deployment.record }}"
        server: "{{ inventory_hostname }}"
        release: "{{ application_commit }}"
        state: migrated
      register: application_migration
      when: inventory_hostname == application_servers[0]
