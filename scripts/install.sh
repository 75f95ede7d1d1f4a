#!/bin/sh
# What build.lua and :RunCode build run: a release if one matches, else cargo.
scripts=$(dirname "$0")
sh "$scripts/fetch.sh" || exec sh "$scripts/build.sh"
