apiVersion: mnemose/v1
kind: Operation
name: hosting.reactivate
description: Starts a suspended application, and takes the notice down.
risk: mutating
targets: [all]
timeout: 30m
ansible:
  playbook: playbooks/mnemose/deployment-reactivate.yml
  verify: playbooks/mnemose/deployment-release-verify.yml
  rollback: playbooks/mnemose/deployment-reactivate-rollback.yml
