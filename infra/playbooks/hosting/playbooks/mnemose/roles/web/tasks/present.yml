---
- name: Find the servers' addresses
  ansible.builtin.import_role:
    name: addresses

- name: Serve the domain
  mnemose_web:
    deployment: "{{ deployment.id }}"
    state: present
    domain: "{{ deployment.record.web.domain }}"
    upstream: "{{ deployment.record | mnemose_upstream_of(hostvars) }}"
    max_body_size: "{{ web_max_body_size | string }}"
    tls: "{{ deployment.record.web.tls }}"
    acme: "{{ web_acme }}"
  become: true
  any_errors_fatal: true
  when: web_is_here

- name: Remove the host from the server that had it
  mnemose_web:
    deployment: "{{ deployment.id }}"
    state: absent
  become: true
  when: deployment.previous | mnemose_runs('web', inventory_hostname) and not web_is_here
