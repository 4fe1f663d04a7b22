---
web_max_body_size: 25m
# For `route`: the servers that get no requests, and how long those under way have to finish.
web_drained: []
web_drain_seconds: 10
