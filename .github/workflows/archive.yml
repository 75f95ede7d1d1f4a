# Builds one system's archive and adds it to the tag's release. release.yml calls it for each system.
name: Archive

on:
  workflow_call:
    inputs:
      name: { type: string, required: true }
      runner: { type: string, required: true }
      container: { type: string, required: true }

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.container }}
    timeout-minutes: 45
    # It runs other people's build scripts, so it can't write to the repository.
    permissions:
      contents: read
    steps:
      - if: inputs.container != ''
        run: dnf install -y diffutils findutils gcc git gzip tar
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: sh scripts/build.sh
      - name: Check that the program runs, and that its version is the tag's
        run: test "$(bin/runcode --version)" = "runcode ${GITHUB_REF_NAME#v}"
      # Neovim's own builds need a newer glibc than the container has.
      - if: inputs.container == ''
        uses: rhysd/action-setup-vim@v1
        with:
          neovim: true
      - if: inputs.container == ''
        run: nvim --clean -l tests/smoke.lua
        shell: pwsh
      - run: sh scripts/pack.sh dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ inputs.name }}
          path: dist/runcode.nvim-${{ inputs.name }}.tar.gz*
          if-no-files-found: error
          overwrite: true

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_REPO: ${{ github.repository }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: ${{ inputs.name }}
      - run: sha256sum --check ./*.sha256
      - name: Make the release, unless another system has
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes || gh release view "$GITHUB_REF_NAME"
      - run: gh release upload "$GITHUB_REF_NAME" ./*.tar.gz ./*.sha256 --clobber
