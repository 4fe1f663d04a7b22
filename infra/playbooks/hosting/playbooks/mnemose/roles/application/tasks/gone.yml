---
- name: Look for what is left to remove
  application_removal:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: absent
  check_mode: true
  register: application_left

- name: Check that nothing is left
  ansible.builtin.assert:
    that: application_left is not changed
    fail_msg: "Still to do:\n{{ application_left.diff | map(attribute='prepared') | join }}"
    quiet: true
