apiVersion: mnemose/v1
kind: Operation
name: hosting.publish
description: Commits a deployment's record to a branch, and opens a pull request.
risk: mutating
targets: [all]
timeout: 10m
ansible:
  playbook: playbooks/mnemose/deployment-publish.yml
  verify: unchanged
