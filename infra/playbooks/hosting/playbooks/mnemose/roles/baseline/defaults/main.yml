---
# Each has a `name`, and may have `ssh_keys` and `sudo: true`.
baseline_users: []
# Each is written like 443, 51820/udp or 6000-6010/tcp. Those of sshd and of deployments need no mention.
baseline_open_ports: []
# Ports that something listens on, and that may be closed all the same.
baseline_closed_ports: []
baseline_undo_seconds: 120
