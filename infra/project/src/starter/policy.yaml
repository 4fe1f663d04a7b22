# Governs the built-in operation flag.set, whose environment is `mnemose`.
apiVersion: mnemose/v1
kind: Policy
name: flags
operation: flag.set
environment: mnemose
approvalWindow: 8h
# With this, a change that a person has approved before may run unattended.
# autonomy:
#   verifiedRuns: 3
#   perHour: 5
