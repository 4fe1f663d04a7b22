apiVersion: mnemose/v1
kind: AlertRule
name: unit-down
description: Restarts a unit that has stopped, and shows the approver the end of its journal.
match: { alertname: UnitDown }
target: "{{ alert.labels.server }}"
evidence:
  - operation: unit.log
    input: { unit: "{{ alert.labels.name }}" }
diagnosis: "{{ alert.labels.name }} has stopped on {{ alert.labels.server }}"
remedy:
  operation: unit.restart
  input: { unit: "{{ alert.labels.name }}" }
coolDown: 15m
clearWithin: 10m
