#!/bin/sh
# Packs the current build, with all that the plugin needs at run time, into an
# archive and its checksum in the folder $1.
set -eu
cd "$(dirname "$0")/.."
. scripts/common.sh

make_scratch "$1"
stage=$scratch/runcode.nvim
mkdir -p "$stage/bin" "$stage/lib"
cp -R LICENSE doc examples lua plugin "$stage/"
[ ! -f README.md ] || cp README.md "$stage/"
find "$stage" -name __pycache__ -prune -exec rm -r {} +
for file in $built; do
  cp "$file" "$stage/$file"
done
chmod -R u=rwX,go=rX "$stage"

# Unpacked by root, the files would otherwise belong to whoever has the packer's id.
case $(tar --version) in
  *GNU*) owner="--owner=0 --group=0" ;;
  *) owner="--uid=0 --gid=0" ;;
esac
# shellcheck disable=SC2086
COPYFILE_DISABLE=1 tar -czf - $owner --numeric-owner -C "$scratch" runcode.nvim >"$1/$archive"
printf '%s  %s\n' "$(checksum "$1/$archive")" "$archive" >"$1/$archive.sha256"
echo "$1/$archive"
