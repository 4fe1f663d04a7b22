apiVersion: mnemose/v1
kind: Operation
name: server.baseline
description: Hardens a Debian server with users and SSH keys, no passwords, a firewall and unattended upgrades.
risk: mutating
targets: [all]
ansible:
  playbook: playbooks/mnemose/baseline.yml
  verify: playbooks/mnemose/baseline-verify.yml
