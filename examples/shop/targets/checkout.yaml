# yaml-language-server: $schema=../../../schemas/v1/target.json
apiVersion: mnemose/v1
kind: Target
name: checkout-staging
description: Where releases are tried first.
environment: staging
origin: shop
---
apiVersion: mnemose/v1
kind: Target
name: checkout
description: Takes the customers' orders.
environment: production
origin: shop
