apiVersion: mnemose/v1
kind: HealthCheck
name: checkout
description: Asks the shop from outside, so it still tells when Prometheus is down too.
origin: shop
path: /health
expect: { status: 200 }
failures: 2
