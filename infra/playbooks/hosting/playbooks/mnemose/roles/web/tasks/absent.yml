---
- name: Remove the host and its certificate
  mnemose_web:
    deployment: "{{ deployment.id }}"
    state: absent
  become: true
  when: web_is_here
