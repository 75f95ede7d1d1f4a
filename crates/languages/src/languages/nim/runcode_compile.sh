#!/bin/sh
# Usage: runcode_compile.sh KEPT COMPILER... Compiles the snippet beside this file in the folder KEPT, unless another
# run is doing so. One that is killed leaves the lock, and so no half-written file is ever used.
own=${0%/*} kept=$1
shift
mkdir -p "$kept"
mkdir "$kept/lock" 2>/dev/null || exec "$@" "--nimcache:$own/cache" "$own/snippet.nim"
cp "$own/snippet.nim" "$kept" && "$@" "--nimcache:$kept/cache" "$kept/snippet.nim"
status=$?
rmdir "$kept/lock"
exit "$status"
