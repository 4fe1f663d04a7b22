# yaml-language-server: $schema=../../../schemas/v1/policy.json
apiVersion: mnemose/v1
kind: Policy
name: scale-staging
description: Staging may be scaled unattended, up to five replicas, after two approved runs have verified.
operation: service.scale
environment: staging
autonomy:
  verifiedRuns: 2
  perHour: 6
  input:
    properties:
      replicas: { maximum: 5 }
