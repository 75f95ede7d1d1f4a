#!/bin/sh
# Compiles the workspace and installs the results in lib/ and bin/. Needs only
# cargo. lua/runcode/install/compile.lua does the same where there is no sh.
set -eu
cd "$(dirname "$0")/.."

if ! command -v cargo >/dev/null; then
  echo "runcode: cargo is not on PATH. Install Rust (https://rustup.rs), then build again." >&2
  exit 127
fi

if [ "${RUNCODE_PROFILE:-}" != dev ]; then
  set -- --release --locked "$@"
fi

mkdir -p bin lib
scratch=$(mktemp -d lib/.build.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT TERM

# Prints the record that lua/runcode/install/sources.lua reads: a line of size
# and path for each source file, an empty line, then the contents of them all.
record() {
  for top in Cargo.lock Cargo.toml build.rs crates src; do
    [ ! -e "$top" ] || find "$top" \( -name '.*' -o -name __pycache__ -o -name benches \
      -o -name examples -o -name target -o -name tests \) -prune -o -type f -print
  done | LC_ALL=C sort | tr '\n' '\0' >"$scratch/files"
  xargs -0 wc -c <"$scratch/files" | sed -e 's/^ *//' -e '/^[0-9]* total$/d'
  echo
  xargs -0 cat <"$scratch/files"
}

# Prints the path of the file that cargo made whose name matches the pattern.
artifact() {
  sed 's|\\\\|/|g' "$scratch/messages" | grep '"reason":"compiler-artifact"' | grep -v '"test":true}' |
    grep -oE "\"[^\"]*/$1\"" | tail -n 1 | tr -d '"'
}

# A running editor has the old file mapped, so it is never written in place.
install_file() {
  if [ -n "$1" ] && ! cmp -s "$1" "$2"; then
    cp "$1" "$scratch/new"
    mv -f "$scratch/new" "$2"
  fi
}

# The record must describe what was compiled, even if a file changed meanwhile.
export LC_MESSAGES=C
record >"$scratch/after"
until cmp -s "$scratch/before" "$scratch/after"; do
  mv "$scratch/after" "$scratch/before"
  cargo build --workspace --message-format=json-render-diagnostics "$@" >"$scratch/messages"
  record >"$scratch/after"
done

library=$(artifact '(lib)?runcode_native\.(so|dylib|dll)')
case $library in
  *.dll) module=dll exe=.exe ;;
  ?*) module=so exe= ;;
  *)
    echo "runcode: cargo made no shared library for this target." >&2
    exit 1
    ;;
esac
install_file "$library" "lib/runcode_native.$module"
for program in runcode-supervisor runcode; do
  install_file "$(artifact "$program$exe")" "bin/$program$exe"
done
install_file "$scratch/after" lib/sources
