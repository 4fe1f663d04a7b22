groups:
  - name: units
    rules:
      # List the units that must always run. Each must be enabled, or systemd stops listing it once it has stopped.
      # last_over_time keeps a missed scrape from passing for a recovery.
      - alert: UnitDown
        expr: >-
          max by (server, name) (
            last_over_time(node_systemd_unit_state{name=~"(checkout|nginx)[.]service", state="active"}[10m])
          ) == 0
        for: 1m
        annotations:
          summary: "{{ $labels.name }} is not running on {{ $labels.server }}"

      # No AlertRule names a remedy for this one.
      - alert: ServerSilent
        expr: max by (server) (up{job="units"}) == 0
        for: 5m
        annotations:
          summary: "The node exporter on {{ $labels.server }} does not answer"
