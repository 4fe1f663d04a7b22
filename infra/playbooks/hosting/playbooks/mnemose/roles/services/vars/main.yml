---
services_here: >-
  {{ ([deployment.record] + ([deployment.previous] if services_overlap and deployment.previous else []))
     | mnemose_services_on(inventory_hostname, hostvars) }}
services_ports: "{{ services_here.ports | mnemose_leaving_open(services_cluster.is_public | default(false)) }}"
