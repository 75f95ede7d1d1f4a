#!/bin/sh
# Runs a command with Neovim 0.10 or newer on PATH. If the one there is older
# or missing, another is put in .tools/, by micromamba or from Neovim's release.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

version=0.12.2
tools=$PWD/.tools

usable() {
  nvim --version 2>/dev/null | grep -qE '^NVIM v(0\.[1-9][0-9]|[1-9][0-9]*)\.'
}

from_conda() {
  command -v micromamba >/dev/null &&
    micromamba create -y -q -p "$tools/nvim" --override-channels -c conda-forge "nvim=$version" >&2
}

from_release() (
  make_scratch "$tools"
  name=nvim-$os-$(echo "$arch" | sed s/aarch64/arm64/)
  releases=${RUNCODE_NVIM_RELEASES_URL:-https://github.com/neovim/neovim/releases/download}
  download "$releases/v$version/$name.tar.gz" "$scratch/archive" && tar -xzf "$scratch/archive" -C "$scratch" &&
    rm -rf "$tools/nvim" && mv "$scratch/$name" "$tools/nvim"
)

# Only a link goes on PATH, as micromamba puts other programs beside Neovim.
usable || PATH=$tools/bin:$PATH
if ! usable; then
  say "no Neovim 0.10 or newer is on PATH, so $version goes into .tools/"
  rm -rf "$tools/nvim"
  mkdir -p "$tools/bin"
  ln -sf ../nvim/bin/nvim "$tools/bin/nvim"
  from_conda || from_release || true
  hash -r
  usable || fail "could not get Neovim. Install version 0.10 or newer, then try again."
fi
exec "$@"
