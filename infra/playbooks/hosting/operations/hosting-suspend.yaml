apiVersion: mnemose/v1
kind: Operation
name: hosting.suspend
description: Serves a notice, stops the application, and backs it up if asked.
risk: destructive
targets: [all]
timeout: 2h
ansible:
  playbook: playbooks/mnemose/deployment-suspend.yml
  verify: playbooks/mnemose/deployment-suspend-verify.yml
  rollback: playbooks/mnemose/deployment-suspend-rollback.yml
