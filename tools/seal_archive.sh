#!/bin/sh
# seal_archive.sh INPUT.a OUTPUT.a AR OBJCOPY CC...: links an archive's objects into one, in which the hidden symbols
# are local. So a program that links it statically may have a `graph_new` of its own.
set -eu
input=$1 output=$2 ar=$3 objcopy=$4
shift 4
object=${output%.a}.o
"$@" -r -nostdlib -o "$object" -Wl,--whole-archive "$input" -Wl,--no-whole-archive
"$objcopy" --localize-hidden "$object"
rm -f "$output"
"$ar" rcs "$output" "$object"
rm "$object"
