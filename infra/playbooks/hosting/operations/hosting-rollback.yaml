apiVersion: mnemose/v1
kind: Operation
name: hosting.rollback
description: Switches to a kept release one server at a time.
risk: mutating
targets: [all]
timeout: 1h
ansible:
  playbook: playbooks/mnemose/deployment-release.yml
  verify: playbooks/mnemose/deployment-release-verify.yml
  rollback: playbooks/mnemose/deployment-release-rollback.yml
