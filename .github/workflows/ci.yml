name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      image: rust:1.95-bookworm
      # bubblewrap makes namespaces, and the tests need orphans to be reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup component add clippy rustfmt
      - run: bash .ci/run

  # With what the machine has. A test that lacks its program is reported as skipped.
  macos:
    runs-on: macos-15
    timeout-minutes: 45
    env:
      RUNCODE_PROFILE: dev
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: rhysd/action-setup-vim@v1
        with:
          neovim: true
      - run: make test

  windows:
    runs-on: windows-2022
    timeout-minutes: 45
    env:
      RUNCODE_PROFILE: dev
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: rhysd/action-setup-vim@v1
        with:
          neovim: true
      - run: sh scripts/build.sh
        shell: bash
      # From PowerShell, so that Git's sh is not the shell.
      - run: nvim --clean -l tests/smoke.lua
