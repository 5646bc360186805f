#!/usr/bin/env bash
# thick_ar.sh ZIG OPERATION ARGUMENT...: Zig's ar, but without the thin archives that meson asks for and Zig cannot link.
exec "$1" ar "${2/T/}" "${@:3}"
