# yaml-language-server: $schema=../../../schemas/v1/operation.json
apiVersion: mnemose/v1
kind: Operation
name: service.release
description: Releases a version, and puts the last one back unless the service stays healthy.
risk: mutating
targets: [checkout-staging, checkout]
input:
  required: [version]
  properties:
    version:
      type: string
      pattern: ^\d+\.\d+\.\d+(-[a-z]+)?$
      description: Such as 1.5.0. One that ends in -broken turns the service unhealthy.
http:
  preview:
    path: /services/{{ target.id }}
    show: { version: /version }
  run:
    method: PUT
    path: /services/{{ target.id }}/release
    json: { version: "{{ input.version }}" }
  verify:
    description: the new release is healthy
    path: /services/{{ target.id }}
    patience: 1s
    expect:
      json: { /version: "{{ input.version }}", /healthy: true }
  rollback:
    method: PUT
    path: /services/{{ target.id }}/release
    json: { version: "{{ preview.version }}" }
    expect:
      json: { /healthy: true }
