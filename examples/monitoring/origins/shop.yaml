apiVersion: mnemose/v1
kind: Origin
name: shop
url: https://shop.example.com
