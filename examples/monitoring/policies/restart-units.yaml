apiVersion: mnemose/v1
kind: Policy
name: restart-units
description: After three approved restarts have verified, those units may be restarted on those servers unattended.
operation: unit.restart
environment: production
autonomy:
  verifiedRuns: 3
  perHour: 4
