---
- name: Find the address at which other servers reach this one
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", network]
    filter: [ansible_default_ipv4]
  when:
    - ansible_play_hosts_all | length > 1
    - private_address is undefined
    - ansible_facts.default_ipv4 is undefined
