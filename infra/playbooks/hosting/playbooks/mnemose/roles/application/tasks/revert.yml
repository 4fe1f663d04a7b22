---
- name: Put back the environment that this command replaced
  application_components:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    state: reverted
    command: "{{ mnemose_command }}"
  when: application_is_here
