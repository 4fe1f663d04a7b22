# yaml-language-server: $schema=../../../schemas/v1/operation.json
apiVersion: mnemose/v1
kind: Operation
name: service.scale
description: Sets how many replicas a service runs.
risk: mutating
idempotent: true
targets: [checkout-staging, checkout]
input:
  required: [replicas]
  properties:
    replicas: { type: integer, minimum: 1, maximum: 10, description: How many to run. }
http:
  preconditions:
    - description: the service is not under maintenance
      path: /services/{{ target.id }}
      expect:
        json: { /maintenance: false }
  preview:
    path: /services/{{ target.id }}
    show: { replicas: /replicas }
  run:
    method: PUT
    path: /services/{{ target.id }}/replicas
    json: { replicas: "{{ input.replicas }}" }
  verify:
    path: /services/{{ target.id }}
    expect:
      json: { /replicas: "{{ input.replicas }}" }
  rollback:
    method: PUT
    path: /services/{{ target.id }}/replicas
    json: { replicas: "{{ preview.replicas }}" }
