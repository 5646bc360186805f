# Linux on `$cpu`. One set of objects, compiled for an old glibc, makes both the wheel and the static command.

readonly GLIBC=2.17
platform=manylinux_${GLIBC/./_}_$cpu

# With Debian's glibc rather than musl, whose allocator and string functions are slower.
link_static_command() {
    local objects
    mapfile -t objects < <(ninja -C "$folder/build" -t inputs regraft | grep '^regraft\.p/.*\.o$' |
        grep -vE '/src_(cli_plugins|os_posix_library)\.c\.o$')
    mkdir -p "$folder/static"
    (cd "$folder/build" && quietly "$cpu-linux-gnu-gcc" -static -s -pthread -Wl,--fatal-warnings -o ../static/regraft \
        "${objects[@]}" src/cli/libplugins_none.a libregraft_internals.a -lm)
}

runtime_notices() {
    zig_notice
}

# Only the static command holds glibc.
add_glibc_notice() {
    notice "The GNU C Library, as Debian builds it" /usr/share/doc/libc6/copyright /usr/share/common-licenses/LGPL-2.1 \
        >>"$folder/NOTICES"
}

build_target() {
    local how=native
    if [ "$(uname -m)" != "$cpu" ]; then
        install_packages qemu-user "gcc-${cpu/_/-}-linux-gnu" "libc6-dev-$debian_cpu-cross"
        how=emulated runner=("qemu-$cpu" -L "/usr/$cpu-linux-gnu")
    fi
    use_zig "$cpu-linux-gnu.$GLIBC"
    write_cross_file linux "$cpu" $how
    build_cmocka
    build_wheel "manylinux2014_$cpu.$platform" -Dtests=enabled
    link_static_command
    add_glibc_notice
    pack_command "$folder/static/regraft" tar.gz
}

auditwheel_accepts() {
    auditwheel show "$wheel" | tr '\n' ' ' | grep -oE "consistent with the following platform tag: +\"$platform\""
}

is_static() {
    readelf --program-headers "$1" >headers
    grep -q LOAD headers
    [ "$(grep -cE 'INTERP|DYNAMIC' headers)" = 0 ]
}

formats_utf16() {
    printf '# é 𝄞\nrule  a: Neg(Neg(x))=>x\n' | iconv -f UTF-8 -t UTF-16 >wide.rules
    "${runner[@]}" "$1" fmt wide.rules
    printf '# é 𝄞\nrule a: Neg(Neg(x)) => x\n' | iconv -f UTF-8 -t UTF-16 | cmp - wide.rules
}

loads_plugin() {
    "${runner[@]}" "$1" test --plugin "$folder/build/plugin.so" "$root/examples/plugin.rules"
}

refuses_plugin() {
    if loads_plugin "$1" 2>errors; then return 1; fi
    grep 'linked statically' errors
}

# With a Python for that processor, in the unpacked wheel.
works_emulated() {
    local home=$folder/python
    [ -e "$home/bin/python" ] || quietly micromamba create -y -p "$home" --platform "$conda_platform" -c conda-forge python=3.11
    mkdir emulated
    printf '#!/bin/sh\nexec %s "%s" "$@"\n' "${runner[*]}" "$1" >emulated/regraft
    chmod +x emulated/regraft
    PATH=$PWD/emulated:$PATH PYTHONPATH=wheel "${runner[@]}" "$home/bin/python" "$root/tools/targets/shared/try_package.py"
}

check_target() {
    python -m zipfile -e "$wheel" wheel
    tar -xf "$archive" --strip-components=1 --one-top-level=command
    local program=$work/wheel/regraft-$version.data/scripts/regraft command=$work/command/regraft
    chmod +x "$program"
    check "auditwheel accepts the wheel" auditwheel_accepts
    check "the unit tests" unit_tests
    check_program "the wheel's command" "$program"
    check "it loads a plug-in" loads_plugin "$program"
    check_program "the static command" "$command"
    check "it is static" is_static "$command"
    check "it reads and writes UTF-16" formats_utf16 "$command"
    check "it says why it loads no plug-in" refuses_plugin "$command"
    if [ ${#runner[@]} = 0 ]; then
        check "the wheel installs and works without a compiler" installs_and_optimises /nowhere --no-index "$wheel"
    elif has micromamba; then
        check "the wheel's package works" works_emulated "$program"
    else
        echo "the wheel's package was not run: micromamba would fetch a Python for it"
    fi
}
