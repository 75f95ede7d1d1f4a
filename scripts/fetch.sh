#!/bin/sh
# Installs the release that was built from this very checkout. Fails, having
# changed nothing, if there is none that can be trusted and runs here.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

# Without .git, git would answer for a repository further up, such as dotfiles.
[ -e .git ] || exit 1
tag=$(git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null) || exit 1
remote=$(git remote | grep -x origin || git remote | head -n 1)
releases=${RUNCODE_RELEASES_URL:-$(releases_of "$(git remote get-url "$remote" 2>/dev/null)")}
[ -n "$releases" ] || exit 1

make_scratch lib
url=${releases%/}/$tag/$archive
say "downloading $archive of $tag"
for suffix in .sha256 ""; do
  download "$url$suffix" "$scratch/archive$suffix" || fail "warning: could not download $archive$suffix"
done
if [ "$(checksum "$scratch/archive")" != "$(cut -d ' ' -f 1 "$scratch/archive.sha256")" ]; then
  fail "warning: the download has the wrong checksum, and was thrown away"
fi

stage=$scratch/runcode.nvim
tar -xzf "$scratch/archive" -C "$scratch" runcode.nvim/bin runcode.nvim/lib ||
  fail "warning: the download could not be unpacked"
for file in $built; do
  [ -f "$stage/$file" ] || fail "warning: the download lacks $file"
done
record >"$scratch/sources"
cmp -s "$scratch/sources" "$stage/lib/sources" || fail "warning: the sources here differ from those of $tag"
"$stage/bin/runcode$exe" --version >/dev/null || fail "warning: the download does not run on this system"

install_from "$stage"
say "installed $tag"
