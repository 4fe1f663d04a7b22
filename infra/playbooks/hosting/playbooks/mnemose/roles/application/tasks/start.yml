---
- name: Start the components, and check their health
  application_components:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: started
    patience: "{{ health_timeout | default(omit) }}"
  become: true
  when: application_is_here
