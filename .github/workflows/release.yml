# Publishes the archives that scripts/fetch.sh downloads, when a tag vX.Y.Z is pushed.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # AlmaLinux 8 has glibc 2.28, so what is built there runs on that and any later one.
          - { name: linux-x86_64, runner: ubuntu-24.04, container: "almalinux:8" }
          - { name: linux-aarch64, runner: ubuntu-24.04-arm, container: "almalinux:8" }
          - { name: macos-aarch64, runner: macos-15, container: "" }
          - { name: macos-x86_64, runner: macos-15-intel, container: "" }
          - { name: windows-x86_64, runner: windows-2022, container: "" }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    steps:
      - if: matrix.container != ''
        run: dnf install -y diffutils findutils gcc git gzip tar
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: sh scripts/build.sh
      - name: Check that the program runs, and that its version is the tag's
        run: test "$(bin/runcode --version)" = "runcode ${GITHUB_REF_NAME#v}"
      - run: sh scripts/pack.sh dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/runcode.nvim-${{ matrix.name }}.tar.gz*
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum --check ./*.sha256
      - run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz ./*.sha256 --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
