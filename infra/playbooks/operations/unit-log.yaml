apiVersion: mnemose/v1
kind: Operation
name: unit.log
description: Reads the last lines of a systemd unit's journal.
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
    lines:
      type: integer
      minimum: 1
      maximum: 500
      description: How many entries; 50 if left out.
ansible:
  playbook: playbooks/mnemose/unit-log.yml
  actsInCheckMode:
    - Look up the unit
    - Read the journal
