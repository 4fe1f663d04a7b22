#!/bin/bash
# Mnemose installed with plain wrangler commands: `script.sh install`, and later `script.sh deploy`.
# It runs in a folder that script.ts has filled.
set -euo pipefail

# The installer skips wrangler's launcher too, which would start Node twice.
wrangler() { "$NODE" --no-warnings "$WRANGLER" "$@"; }

# Creates a store, and writes its id into the configs in place of its name.
create() {
  local id
  id=$(wrangler "$@" | sed -nE 's/.*"(database_)?id": "(.+)".*/\2/p')
  sed -i.bak "s/id\": \"${*: -1}\"/id\": \"$id\"/" ./*.config.json
}

# The gateway binds the agent, so it comes after it.
deploy() {
  for worker in agent command-runner gateway; do
    wrangler deploy --config "$worker.config.json" "$@"
  done
}

case $1 in
install)
  create d1 create mnemose-dev
  create kv namespace create mnemose-config-dev
  create kv namespace create mnemose-sessions-dev
  # The deploys create the buckets, the other two queues and the consumers.
  wrangler queues create mnemose-commands-dlq-dev
  wrangler queues create mnemose-events-dlq-dev
  wrangler d1 migrations apply DB --remote --config gateway.config.json
  deploy --secrets-file secrets.json
  wrangler d1 execute DB --remote --config gateway.config.json --command "$(cat seed.sql)"
  wrangler kv bulk put settings.json --binding CONFIG --remote --config gateway.config.json
  ;;
deploy)
  deploy --no-x-provision
  ;;
esac
