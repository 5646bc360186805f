# A wheel and a command for macOS on Apple's processors. They cannot be run here, so the checks only read the files.

readonly MACOS=11.0

runtime_notices() {
    zig_notice
}

build_target() {
    use_zig "aarch64-macos.$MACOS"
    write_cross_file darwin aarch64 foreign
    build_wheel "macosx_${MACOS/./_}_arm64" -Dwerror=true
    pack_command "$folder/build/regraft" tar.gz
}

check_target() {
    python -m zipfile -e "$wheel" wheel
    tar -xf "$archive" --strip-components=1 --one-top-level=command
    local read=(python "$root/tools/targets/shared/check_mach_o.py" "$MACOS" "$root/src/regraft.h")
    check "the command" "${read[@]}" command/regraft
    check "the wheel's command" "${read[@]}" "wheel/regraft-$version.data/scripts/regraft"
    check "the wheel's library" "${read[@]}" wheel/regraft/libengine.so
}
