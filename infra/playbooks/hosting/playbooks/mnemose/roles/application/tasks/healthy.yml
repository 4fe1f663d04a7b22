---
- name: Check the release and the health of the components
  application_components:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: healthy
    release: "{{ application_commit }}"
    patience: "{{ health_timeout | default(omit) }}"
  become: true
  when: application_is_here
