---
- name: Serve the notice
  mnemose_web:
    deployment: "{{ deployment.id }}"
    state: suspended
    retention_date: "{{ deployment.retention_date }}"
  become: true
  when: web_is_here
