apiVersion: mnemose/v1
kind: Operation
name: hosting.teardown
description: Deletes a deployment and its data from its servers.
risk: destructive
targets: [all]
timeout: 30m
ansible:
  playbook: playbooks/mnemose/deployment-teardown.yml
  verify: playbooks/mnemose/deployment-teardown-verify.yml
