name: Prepare
description: Provides Node and restores the caches. The npm scripts set up everything else.

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 24
        cache: npm
    - uses: taiki-e/install-action@v2
      with:
        tool: cargo-nextest,wasm-pack
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cache/mnemose
          ~/.cargo/registry
          target
        key: ${{ runner.os }}-${{ github.job }}-${{ hashFiles('Cargo.lock', 'scripts/**') }}
        restore-keys: ${{ runner.os }}-${{ github.job }}-
