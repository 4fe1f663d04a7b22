---
# Its tasks run on the executor, and connect to no server.
- name: Publish a deployment's record
  hosts: all
  gather_facts: false
  roles: [publish]
