global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [units.rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: units
    params:
      collect[]: [systemd]
    static_configs:
      # `server` is the host's name in the Ansible inventory.
      - targets: ["127.0.0.1:9100"]
        labels: { server: web1 }
