#!/bin/sh
# Runs the named groups of checks, or all four, and goes on after a failure.
set -u
cd "$(dirname "$0")/.." || exit
. scripts/common.sh

failed=

check() {
  echo "lint: $1" "${2:-}"
  "$@" || failed="$failed, $1${2:+ $2}"
}

# Files that git tracks or would track, by pattern.
files() {
  git ls-files --cached --others --exclude-standard -- "$@"
}

lint_rust() {
  check cargo fmt --all --check
  check cargo clippy --workspace --all-targets --locked -- -D warnings
}

lint_lua() {
  check stylua --check .
  check selene --no-summary --display-style=quiet .
  # .luarc.json finds Neovim's own annotations through this variable.
  VIMRUNTIME=$(sh scripts/nvim.sh nvim --clean --headless --cmd 'lua io.write(vim.env.VIMRUNTIME)' --cmd quit)
  export VIMRUNTIME
  make_scratch .tools
  check lua-language-server --check . --checklevel=Warning --configpath="$PWD/.luarc.json" \
    --logpath="$PWD/$scratch/log" --metapath="$PWD/$scratch/meta"
}

lint_python() {
  check ruff check --quiet .
  check ruff format --quiet --check .
  # One at a time, as they are separate programs whose names may repeat.
  for file in $(files '*.py' ':!:tests/*' ':!:*/tests/*'); do
    check mypy "$file" ${RUNCODE_TEST_PYTHON:+--python-executable="$RUNCODE_TEST_PYTHON"}
  done
}

lint_shell() {
  # shellcheck disable=SC2046
  check shellcheck --external-sources $(files '*.sh' '*.bash' '.ci/*' ':!:*.txt')
  check actionlint
}

[ $# -gt 0 ] || set -- lua python shell rust
for group; do
  "lint_$group" || fail "there is no group of checks named $group"
done
[ -z "$failed" ] || fail "these checks failed:${failed#,}"
