route:
  receiver: mnemose
  group_by: [alertname, server]
  group_wait: 10s
  group_interval: 30s
  repeat_interval: 1h

receivers:
  - name: mnemose
    webhook_configs:
      - url: https://mnemose.example.com/webhooks/alertmanager
        # An incident closes only when Mnemose hears that its alert has cleared.
        send_resolved: true
        http_config:
          authorization:
            credentials_file: /etc/prometheus/mnemose.token
