# A thing that operations act on.
apiVersion: mnemose/v1
kind: Target
name: gateway
environment: development
origin: local
