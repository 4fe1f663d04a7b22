---
- name: Remove the services
  become: true
  block:
    - name: Drop the database, if it is ours
      mnemose_postgresql:
        deployment: "{{ deployment.id }}"
        name: "{{ deployment.record.database.name }}"
        state: absent
      register: services_database_left
      when: deployment.record | mnemose_runs('database', inventory_hostname)

    # On every server, since one that it was moved from has kept its data.
    - name: Remove Redis and its data
      mnemose_redis:
        deployment: "{{ deployment.id }}"
        state: absent
      register: services_redis_left

    - name: Remove the services' passwords
      mnemose_service_urls:
        deployment: "{{ deployment.id }}"
        state: absent
      register: services_urls_left

    - name: Remove the firewall's rules
      mnemose_firewall:
        deployment: "{{ deployment.id }}"
      register: services_rules_left
