# yaml-language-server: $schema=../../../schemas/v1/operation.json
apiVersion: mnemose/v1
kind: Operation
name: carts.purge
description: Deletes every saved cart. Nothing brings them back.
risk: destructive
targets: [checkout-staging, checkout]
http:
  preview:
    path: /services/{{ target.id }}
    show: { carts: /carts }
  run:
    method: DELETE
    path: /services/{{ target.id }}/carts
  verify:
    path: /services/{{ target.id }}
    expect:
      json: { /carts: 0 }
