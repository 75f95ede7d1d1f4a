# shellcheck shell=sh
# What the scripts share. They run from the plugin's root, under any POSIX sh,
# which on Windows is the one that comes with Git.

say() {
  printf 'runcode: %s\n' "$*" >&2
}

fail() {
  say "$@"
  exit 1
}

# Sets `scratch` to a new folder inside $1, which goes when the script ends.
make_scratch() {
  mkdir -p "$1"
  scratch=$(mktemp -d "$1/.scratch.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 130' HUP INT PIPE TERM
}

case $(uname -s) in
  Darwin) os=macos module=so exe= ;;
  CYGWIN* | MINGW* | MSYS*) os=windows module=dll exe=.exe ;;
  *) os=$(uname -s | tr '[:upper:]' '[:lower:]') module=so exe= ;;
esac
arch=$(uname -m | sed -e 's/^amd64$/x86_64/' -e 's/^arm64$/aarch64/')

# shellcheck disable=SC2034
archive=runcode.nvim-$os-$arch.tar.gz

# What a build consists of. The record is last, so that an install that was
# cut short still counts as out of date.
built="lib/runcode_native.$module bin/runcode-supervisor$exe bin/runcode$exe lib/sources"

# Prints the record that lua/runcode/install/sources.lua reads: a line of size
# and path for each source file, an empty line, then the contents of them all.
record() (
  export LC_ALL=C
  for top in Cargo.lock Cargo.toml build.rs crates src; do
    [ ! -e "$top" ] || find "$top" \( -name '.*' -o -name __pycache__ -o -name benches \
      -o -name examples -o -name target -o -name tests \) -prune -o -type f -print
  done | sort | tr '\n' '\0' >"$scratch/files"
  xargs -0 wc -c <"$scratch/files" | sed -e 's/^ *//' -e '/^[0-9]* total$/d'
  echo
  xargs -0 cat <"$scratch/files"
)

# Moves the build in folder $1 into place. A running editor has the old files
# mapped, so they are replaced by rename and never written to.
install_from() {
  mkdir -p bin lib
  for file in $built; do
    if [ -f "$1/$file" ] && ! cmp -s "$1/$file" "$file"; then
      # Windows lets a file that is in use be renamed, but not replaced.
      if [ "$os" = windows ] && [ -f "$file" ]; then
        mv "$file" "$file.$$.old"
        rm -f "$file".*.old 2>/dev/null || true
      fi
      mv -f "$1/$file" "$file"
    fi
  done
}

# Prints the SHA-256 of file $1.
checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# download URL FILE. Gives up on a server that does not answer or that stalls.
download() {
  curl --fail --silent --show-error --location --proto-redir =https \
    --connect-timeout 20 --speed-limit 1024 --speed-time 30 --output "$2" --url "$1"
}

# Prints where the repository with git URL $1 keeps its releases, without any
# credentials. Prints nothing for a repository on this machine.
releases_of() {
  printf '%s\n' "$1" | sed -n -E \
    -e 's#^(ssh|git)://([^/]*@)?([^/:]+)(:[0-9]+)?/#https://\3/#' \
    -e 's#^([^/:]*@)?([^/:]{2,}):/?([^/])#https://\2/\3#' \
    -e 's#(\.git)?/*$#/releases/download#' \
    -e 's#^(https?://)([^/]*@)?#\1#p'
}
