apiVersion: mnemose/v1
kind: Operation
name: unit.restart
description: Restarts a systemd unit, and checks that it stays up for five seconds.
risk: mutating
targets: [all]
timeout: 10m
input:
  required: [unit]
  properties:
    unit:
      type: string
      pattern: ^[A-Za-z0-9_][A-Za-z0-9_.:@\\-]*$
      maxLength: 255
      description: A systemd unit, such as nginx or getty@tty1.service.
ansible:
  playbook: playbooks/mnemose/unit-restart.yml
  verify: playbooks/mnemose/unit-active.yml
