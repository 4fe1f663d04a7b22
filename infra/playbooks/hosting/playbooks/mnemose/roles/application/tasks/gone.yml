---
- name: Look for what is left to remove
  application_removal:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: absent
  check_mode: true
  register: application_left
  failed_when: application_left is changed or application_left is failed
