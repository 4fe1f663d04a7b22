---
- name: Check that no component runs
  application_components:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: halted
  become: true
