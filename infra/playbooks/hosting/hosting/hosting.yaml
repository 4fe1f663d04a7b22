apiVersion: mnemose/v1
kind: Hosting
name: main
# Until this is true and applied, every hosting action is refused.
enabled: false
# What deployments may be released from. The executor fetches with its own git credentials.
repositories:
  app: https://git.example.com/team/app.git
# How many days a suspended deployment is kept before it may be torn down.
retentionDays: 30
# To do a step your own way, name an operation of yours here.
steps:
  publish: hosting.publish
  provision: hosting.provision
  release: hosting.release
  rollback: hosting.rollback
  backup: hosting.backup
  drill: hosting.drill
  suspend: hosting.suspend
  reactivate: hosting.reactivate
  restore: hosting.restore
  teardown: hosting.teardown
