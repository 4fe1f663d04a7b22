---
- name: Install the reporter
  application_reporter:
    record: "{{ deployment.record }}"
    server: "{{ inventory_hostname }}"
    inbox: "{{ deployment.inbox }}"
    files:
      report.py: "{{ lookup('file', 'report.py', rstrip=false) }}"
      application_masks.py: "{{ lookup('file', role_path ~ '/module_utils/application_masks.py', rstrip=false) }}"
  register: application_reporting
  when: application_is_here

- name: Report its key
  ansible.builtin.set_stats:
    data:
      report_key: "{{ application_reporting.public_key }}"
    per_host: true
    aggregate: false
  when: application_reporting.public_key is defined
