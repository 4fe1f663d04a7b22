---
- name: Put each server that serves in the upstream
  ansible.builtin.include_role:
    name: web
    tasks_from: route
  vars:
    web_drained: "{{ application_web_servers | reject('in', application_serving) | list if application_serving else [] }}"
  when: inventory_hostname == deployment.record.web.server | default(none) and not ansible_check_mode
