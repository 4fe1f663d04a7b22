---
backup_database_server: "{{ deployment.record.database.server | default('') }}"
backup_has_database: "{{ inventory_hostname == backup_database_server }}"
backup_volume_servers: >-
  {{ deployment.record.components | map(attribute='servers') | flatten | unique | sort
     if deployment.record.storage.volumes else [] }}
backup_new_copy: "{{ backup_directory }}/{{ deployment.id }}/{{ mnemose_command }}"
backup_transit: "{{ backup_transit_directory }}/{{ deployment.id }}"
backup_is_passed_over: "{{ hostvars[backup_database_server].backup_dumped.empty | default(false) }}"

# For a restore. A server takes its own archive. If exactly one server has given way to another, that one takes its.
backup_archives_kept: "{{ backup_checked.manifest.volumes }}"
backup_servers_gone: "{{ backup_archives_kept | list | difference(backup_volume_servers) }}"
backup_servers_new: "{{ backup_volume_servers | difference(backup_archives_kept | list) }}"
backup_is_heir: "{{ backup_servers_new == [inventory_hostname] and backup_servers_gone | length == 1 }}"
backup_archive: >-
  {{ backup_archives_kept.get(backup_servers_gone[0] if backup_is_heir else inventory_hostname, {})
     if inventory_hostname in backup_volume_servers else {} }}
backup_restored_volumes: "{{ deployment.record.storage.volumes | select('in', backup_archive.volumes | default([])) | list }}"
backup_own_database: "{{ deployment.record.database.name if backup_has_database else '' }}"
backup_holds_data: "{{ backup_has_database or inventory_hostname in backup_volume_servers }}"
backup_findings: "{{ ansible_play_hosts | map('extract', hostvars, 'backup_found') | list }}"
