name: installer-test

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"

jobs:
  unit:
    name: Unit and contract tests
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: npm test -- rust ansible providers wasm32 scripts console playbooks
      - run: npm run lint

  local:
    name: The local Cloudflare
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: npm test -- harness e2e clouds browser package

  servers:
    name: Real servers
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: sudo apt-get update && sudo apt-get install --yes debootstrap debian-archive-keyring systemd-container
      - run: npm run build
      # The guests need root, whose tools go into a cache of its own.
      - run: sudo env "PATH=$PATH" "RUSTUP_HOME=$HOME/.rustup" CI=true npm test -- servers hosting

  live:
    name: An ephemeral environment on Cloudflare
    # It needs the secrets of the environment `staging`, which a pull request must never see.
    if: github.event_name != 'pull_request' && vars.LIVE_TESTS == 'true'
    needs: [unit, local, servers]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment: staging
    env:
      MNEMOSE_ENV: ci-${{ github.run_id }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - id: build
        run: npm run build
      - name: Install, and find nothing left to change
        # Shorter than the job, so that there is always time to destroy.
        timeout-minutes: 15
        env: &credentials
          CLOUDFLARE_API_TOKEN: ${{ secrets.CLOUDFLARE_API_TOKEN }}
          CLOUDFLARE_ACCOUNT_ID: ${{ secrets.CLOUDFLARE_ACCOUNT_ID }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: |
          # Its stdout holds the root token.
          dist/bin/mnemose install --yes --verify-timeout 300 > /dev/null
          dist/bin/mnemose plan
      - name: Destroy
        if: always() && steps.build.outcome == 'success'
        env: *credentials
        run: dist/bin/mnemose destroy --confirm "$MNEMOSE_ENV" --no-backup
      - uses: actions/upload-artifact@v4
        if: always() && steps.build.outcome == 'success'
        with:
          name: install-report
          path: install-report.json
