apiVersion: mnemose/v1
kind: Operation
name: unit.status
description: Reads whether a systemd unit is active and enabled, and since when.
risk: read
targets: [all]
timeout: 5m
input:
  required: [unit]
  properties:
    unit:
      type: string
      pattern: ^[A-Za-z0-9_][A-Za-z0-9_.:@\\-]*$
      maxLength: 255
      description: A systemd unit, such as nginx or getty@tty1.service.
ansible:
  playbook: playbooks/mnemose/unit-status.yml
  actsInCheckMode:
    - Look up the unit
