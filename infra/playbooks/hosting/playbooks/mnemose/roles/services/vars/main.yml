---
services_here: >-
  {{ ([services_record] + ([services_previous] if services_overlap and services_previous else []))
     | mnemose_services_on(inventory_hostname, hostvars) }}
services_ports: "{{ services_here.ports | mnemose_leaving_open(services_cluster.is_public | default(false)) }}"
