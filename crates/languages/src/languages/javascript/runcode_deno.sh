#!/bin/sh
# Usage: runcode_deno.sh FILE FOLDER deno eval OPTION ARGUMENT...
# `deno eval` finds imports from its working folder, so it starts in the buffer's. runcode_deno.mjs goes back.
code=$(cat "$1") && cd "$2" || exit
deno=$3 eval=$4 option=$5
shift 5
exec "$deno" "$eval" "$option" -- "$code" "$@"
