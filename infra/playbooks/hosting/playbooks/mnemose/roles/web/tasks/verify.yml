---
- name: Check what the domain answers
  mnemose_web_answer:
    deployment: "{{ deployment.id }}"
    domain: "{{ deployment.record.web.domain }}"
    expected: "{{ 'notice' if web_shows_notice else 'application' }}"
  become: true
  when: web_is_here and deployment.action != 'teardown'

- name: Check that the host is gone
  mnemose_web:
    deployment: "{{ deployment.id }}"
    state: absent
  become: true
  check_mode: true
  register: web_left
  failed_when: web_left is changed or web_left is failed
  when: web_is_here and deployment.action == 'teardown'
