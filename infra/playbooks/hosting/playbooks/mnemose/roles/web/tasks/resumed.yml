---
# nginx's server remembers the upstream, so no other server need be in reach.
- name: Take the notice down
  mnemose_web:
    deployment: "{{ deployment.id }}"
    state: resumed
  become: true
  when: web_is_here
