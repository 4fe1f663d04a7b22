apiVersion: mnemose/v1
kind: Operation
name: hosting.provision
description: Brings a deployment's servers to its record.
risk: mutating
targets: [all]
timeout: 2h
ansible:
  playbook: playbooks/mnemose/deployment-provision.yml
  verify: playbooks/mnemose/deployment-provision-verify.yml
