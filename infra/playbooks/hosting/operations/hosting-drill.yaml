apiVersion: mnemose/v1
kind: Operation
name: hosting.drill
description: Restores a backup into a scratch database, and counts its rows.
risk: mutating
targets: [all]
timeout: 2h
ansible:
  playbook: playbooks/mnemose/deployment-drill.yml
  verify: playbooks/mnemose/deployment-drill-verify.yml
