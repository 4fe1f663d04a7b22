---
- name: Remove the units, the files and the user
  application_removal:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: absent
