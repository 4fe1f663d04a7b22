# yaml-language-server: $schema=../../../schemas/v1/origin.json
apiVersion: mnemose/v1
kind: Origin
name: shop
description: The shop's admin API, which service.mjs serves.
url: http://127.0.0.1:8790
headers:
  Authorization: { secret: shop-token, prefix: "Bearer " }
