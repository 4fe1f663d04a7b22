# yaml-language-server: $schema=../../../schemas/v1/operation.json
apiVersion: mnemose/v1
kind: Operation
name: service.status
description: Reads a service's replicas, release and health.
risk: read
targets: [checkout-staging, checkout]
http:
  run:
    path: /services/{{ target.id }}
    show: { replicas: /replicas, version: /version, healthy: /healthy }
