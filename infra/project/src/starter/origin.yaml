# A server that Mnemose may call. This one is `mnemose dev` itself; put your own in its place.
apiVersion: mnemose/v1
kind: Origin
name: local
url: http://127.0.0.1:8787
# A secret is named here, and stored with `mnemose secret set api-token`.
# headers:
#   Authorization: { secret: api-token, prefix: "Bearer " }
