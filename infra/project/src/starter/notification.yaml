# A webhook that is told of whatever needs a person. This one needs an origin named `slack`, with the
# url https://hooks.slack.com, and the rest of the webhook's address in `mnemose secret set slack-path`.
# apiVersion: mnemose/v1
# kind: Notification
# name: chat
# origin: slack
# path: { secret: slack-path }
