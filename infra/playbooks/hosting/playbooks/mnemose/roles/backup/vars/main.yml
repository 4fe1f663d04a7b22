---
backup_database_server: "{{ deployment.record.database.server | default('') }}"
backup_has_database: "{{ inventory_hostname == backup_database_server }}"
backup_volume_servers: >-
  {{ deployment.record.components | map(attribute='servers') | flatten | unique | sort
     if deployment.record.storage.volumes else [] }}
backup_new_copy: "{{ backup_directory }}/{{ deployment.id }}/{{ mnemose_command }}"
backup_transit: "{{ backup_transit_directory }}/{{ deployment.id }}"
backup_is_passed_over: "{{ hostvars[backup_database_server].backup_dumped.empty | default(false) }}"
