#!/bin/sh
# Compiles the workspace and installs the results in lib/ and bin/. Arguments
# go to `cargo build`.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

# An editor that was open while Rust was installed does not have this on PATH.
PATH=$PATH:${CARGO_HOME:-${HOME:-}/.cargo}/bin
command -v cargo >/dev/null || fail "cargo is missing. Install Rust (https://rustup.rs), then build again."

# An old cargo would say only that it cannot parse the manifest.
needed=$(sed -n 's/^rust-version = "1\.\([0-9]*\).*/\1/p' Cargo.toml)
found=$(cargo --version | sed -n 's/^cargo 1\.\([0-9]*\).*/\1/p')
if [ "${found:-$needed}" -lt "$needed" ]; then
  fail "this is Rust 1.$found, and 1.$needed is needed. Update it (https://rustup.rs), then build again."
fi

# The parsers are in C. On Windows cargo finds Visual Studio's compiler, which is not on PATH. On
# macOS `cc` exists even when the compiler doesn't, so it has to be run.
if [ "$os" != windows ] && ! ${CC:-cc} --version >/dev/null 2>&1; then
  [ "$os" = macos ] && remedy="Run xcode-select --install" || remedy="Install gcc or clang"
  fail "the C compiler, ${CC:-cc}, is missing. $remedy, or set CC, then build again."
fi

if [ "${RUNCODE_PROFILE:-}" != dev ]; then
  set -- --release --locked "$@"
fi

make_scratch lib
stage=$scratch/stage
mkdir -p "$stage/bin" "$stage/lib"

# The record must describe what was compiled, even if a file changed meanwhile.
record >"$stage/lib/sources"
until cmp -s "$scratch/before" "$stage/lib/sources"; do
  mv "$stage/lib/sources" "$scratch/before"
  cargo build --workspace --message-format=json-render-diagnostics "$@" >"$scratch/messages"
  record >"$stage/lib/sources"
done

# Prints the path of the file that cargo made whose name matches the pattern.
# Asking cargo honours every way of moving its target folder.
artifact() {
  grep '"reason":"compiler-artifact"' "$scratch/messages" | sed 's|\\\\|/|g' |
    grep -oE "\"[^\"]*/$1\"" | tail -n 1 | tr -d '"'
}

library=$(artifact '(lib)?runcode_native\.(so|dylib|dll)')
[ -n "$library" ] || fail "cargo made no shared library. On musl, set RUSTFLAGS='-C target-feature=-crt-static'."
cp "$library" "$stage/lib/runcode_native.$module"
for program in runcode-supervisor runcode; do
  path=$(artifact "$program$exe")
  [ -z "$path" ] || cp "$path" "$stage/bin/"
done
install_from "$stage"
