---
- name: Stop and disable the components
  application_components:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: stopped
    # Restored data may be older than any of them.
    forget_migrations: "{{ deployment.action == 'restore' }}"
  become: true
