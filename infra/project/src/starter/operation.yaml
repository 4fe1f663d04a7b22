# A read runs at once: try `mnemose run health.check --wait`.
# An operation that changes things has `risk: mutating` and a `verify` step, and waits for a person.
apiVersion: mnemose/v1
kind: Operation
name: health.check
description: Asks the target whether it is well.
risk: read
targets: [gateway]
http:
  run:
    path: /health
    show: { status: /status }
