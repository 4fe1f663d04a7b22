apiVersion: mnemose/v1
kind: Operation
name: hosting.backup
description: Copies a deployment's database and volumes to the executor, and restores that copy into a scratch database.
risk: mutating
targets: [all]
timeout: 2h
ansible:
  playbook: playbooks/mnemose/deployment-backup.yml
  verify: playbooks/mnemose/deployment-backup-verify.yml
