apiVersion: mnemose/v1
kind: Operation
name: hosting.restore
description: Replaces a deployment's database and volumes with a backup's.
risk: destructive
targets: [all]
timeout: 4h
ansible:
  playbook: playbooks/mnemose/deployment-restore.yml
  verify: playbooks/mnemose/deployment-restore-verify.yml
  rollback: playbooks/mnemose/deployment-restore-rollback.yml
