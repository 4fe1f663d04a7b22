---
- name: Find the servers' addresses
  ansible.builtin.import_role:
    name: addresses

- name: Set up the services
  become: true
  any_errors_fatal: true
  block:
    - name: Check that the database's name is free, or ours
      mnemose_postgresql: &database
        deployment: "{{ deployment.id }}"
        name: "{{ deployment.record.database.name }}"
        address: "{{ services_here.address }}"
        clients: "{{ services_here.clients }}"
      check_mode: true
      diff: false
      changed_when: false
      register: services_cluster
      when: services_here.database

    - name: Open each port to the servers that need it, and to no other
      mnemose_firewall:
        deployment: "{{ deployment.id }}"
        ports: "{{ services_ports }}"

    - name: Set up the database
      mnemose_postgresql: *database
      when: services_here.database and services_cluster.diff | length > 0

    - name: Set up Redis
      mnemose_redis:
        deployment: "{{ deployment.id }}"
        port: "{{ deployment.record.redis.port }}"
        address: "{{ services_here.address }}"
      when: services_here.redis

    - name: Read the passwords
      ansible.builtin.slurp:
        src: /etc/mnemose/passwords/{{ deployment.id }}.{{ item }}
      loop: "{{ services_here.passwords }}"
      register: services_password_files
      failed_when: services_password_files.content is undefined and not ansible_check_mode
      no_log: true

    - name: Tell the application where its services are
      mnemose_service_urls:
        deployment: "{{ deployment.id }}"
        state: "{{ 'present' if services_here.is_client else 'absent' }}"
        urls: "{{ services_here.urls }}"
        passwords: "{{ deployment.record | mnemose_passwords_of(hostvars) if services_here.is_client else {} }}"
      when: services_here.is_client or (deployment.previous is mapping and not services_overlap)

    - name: Stop the Redis that the record no longer has here, and keep its data
      mnemose_redis:
        deployment: "{{ deployment.id }}"
        state: retired
      when:
        - deployment.previous | mnemose_runs('redis', inventory_hostname)
        - not services_here.redis and not services_overlap
