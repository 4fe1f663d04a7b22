---
- name: Harden a server
  hosts: all
  gather_facts: false
  roles:
    - baseline
