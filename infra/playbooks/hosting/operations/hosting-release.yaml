apiVersion: mnemose/v1
kind: Operation
name: hosting.release
description: Builds a commit, migrates, and switches to it one server at a time.
risk: mutating
targets: [all]
timeout: 2h
ansible:
  playbook: playbooks/mnemose/deployment-release.yml
  verify: playbooks/mnemose/deployment-release-verify.yml
  rollback: playbooks/mnemose/deployment-release-rollback.yml
