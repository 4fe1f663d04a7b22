apiVersion: mnemose/v1
kind: Operation
name: server.facts
description: Reads each server's system, disks, failed units and number of pending updates.
risk: read
targets: [all]
timeout: 10m
ansible:
  playbook: playbooks/mnemose/server-facts.yml
  keep: true
  actsInCheckMode:
    - Measure the disks
    - List the failed units
    - Look for package lists
    - Simulate an upgrade
