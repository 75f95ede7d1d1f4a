#!/bin/sh
# Runs the Rust tests, then the editor tests whatever became of those, and ends by listing what was skipped.
set -u
cd "$(dirname "$0")/.." || exit
. scripts/common.sh

PATH=$PATH:${CARGO_HOME:-${HOME:-}/.cargo}/bin
make_scratch .tools
: >"$scratch/failed"

# suite NAME COMMAND...
suite() {
  name=$1
  shift
  { "$@" 2>&1 || printf ' the %s tests failed.' "$name" >>"$scratch/failed"; } | tee -a "$scratch/log"
}

[ "${RUNCODE_PROFILE:-}" = dev ] || set -- --release --locked
suite Rust cargo test --workspace --no-fail-fast "$@"
suite editor nvim --clean -l tests/run.lua

sed -n 's/^.*SKIPPED /  /p' "$scratch/log" | sort -u >"$scratch/skipped"
if [ -s "$scratch/skipped" ]; then
  printf '\nSkipped, for want of something on this machine:\n'
  cat "$scratch/skipped"
fi
[ ! -s "$scratch/failed" ] || fail "$(cut -c 2- "$scratch/failed")"
