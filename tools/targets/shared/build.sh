# What the targets of tools/release build with. Each has a `$folder` of its own, and meson builds in `$folder/build`.

dist=$root/dist
release_tools=${REGRAFT_RELEASE_TOOLS:-$root/build/targets/tools}
version=$(sed -n "s/^  version: '\(.*\)',/\1/p" "$root/meson.build")
export PIP_DISABLE_PIP_VERSION_CHECK=1

# The command that runs the target's programs here, such as an emulator. Empty if they run as they are.
runner=()

install_release_tools() {
    local wanted=$root/tools/targets/shared/requirements.txt
    install_build_tools python3-venv git xz-utils
    if ! cmp -s "$wanted" "$release_tools/requirements.txt"; then
        echo "installing Python packages into $release_tools" >&2
        [ -x "$release_tools/bin/pip" ] || quietly python3 -m venv "$release_tools"
        quietly "$release_tools/bin/pip" install -r "$wanted"
        cp "$wanted" "$release_tools/requirements.txt"
    fi
    PATH=$release_tools/bin:$PATH
}

# write_if_changed FILE: from standard input. An untouched file makes nothing be built again.
write_if_changed() {
    local text
    text=$(cat)
    [ "$text" = "$(cat "$1" 2>/dev/null)" ] || echo "$text" >"$1"
}

# use_zig TRIPLE: sets `cc` and `ar` to Zig's, which bring the headers and library stubs of that system.
use_zig() {
    local zig
    zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig
    export ZIG_GLOBAL_CACHE_DIR=$release_tools/zig-cache ZIG_LOCAL_CACHE_DIR=$release_tools/zig-cache
    cc=("$zig" cc -target "$1" -g0 -s)
    ar=("$root/tools/targets/shared/thick_ar.sh" "$zig")
}

meson_list() {
    echo "[$(printf "'%s', " "$@")]"
}

# write_cross_file SYSTEM CPU_FAMILY native|emulated|foreign: describes `cc`, `ar` and `runner` to meson. A foreign
# target cannot be run here. pkg-config sees only what is in `$folder/libraries`.
write_cross_file() {
    local needs_runner=true
    [ "$3" != native ] || needs_runner=false
    write_if_changed "$folder/cross.ini" <<END
[binaries]
c = $(meson_list "${cc[@]}")
ar = $(meson_list "${ar[@]}")
pkg-config = 'pkg-config'
$([ "$3" != emulated ] || echo "exe_wrapper = $(meson_list "${runner[@]}")")

[properties]
needs_exe_wrapper = $needs_runner
pkg_config_libdir = '$folder/libraries'

[host_machine]
system = '$1'
cpu_family = '$2'
cpu = '$2'
endian = 'little'
END
    # meson reads the compiler only once.
    cmp -s "$folder/cross.ini" "$folder/build/cross.ini" || rm -rf "$folder/build"
    mkdir -p "$folder/build"
    cp "$folder/cross.ini" "$folder/build"
}

# Unpacks Debian's source of cmocka into a folder. apt keeps the lists of sources there too, so the system is not changed.
fetch_cmocka() (
    local apt=$1.apt list
    mkdir -p "$apt"/{lists/partial,sources}
    cd "$apt"
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        [ ! -e "$list" ] || sed 's/^deb /deb-src /; s/^Types: deb$/Types: deb-src/' "$list" >"sources/${list##*/}"
    done
    local options=(-qq -o Dir::Etc::sourcelist=/dev/null -o "Dir::Etc::sourceparts=$apt/sources"
        -o "Dir::State::lists=$apt/lists" -o "Dir::Cache=$apt")
    apt-get "${options[@]}" update &>/dev/null || true # not every source has source packages
    quietly apt-get "${options[@]}" source --download-only cmocka
    mkdir -p "$1"
    tar -C "$1" --strip-components=1 -xf cmocka_*.orig.tar.?z
    rm -r "$apt"
)

# build_cmocka [CC_FLAG...]: for the unit tests, with `cc`.
build_cmocka() {
    local source=$release_tools/cmocka libraries=$folder/libraries
    [ ! -e "$libraries/cmocka.pc" ] || return 0
    [ -e "$source/src/cmocka.c" ] || fetch_cmocka "$source"
    mkdir -p "$libraries"
    quietly "${cc[@]}" -O1 -w -DHAVE_{SIGNAL,INTTYPES,STRINGS,MALLOC}_H "$@" -I"$source/include" \
        -c "$source/src/cmocka.c" -o "$libraries/cmocka.o"
    quietly "${ar[@]}" rcs "$libraries/libcmocka.a" "$libraries/cmocka.o"
    printf '%s\n' 'Name: cmocka' 'Description: unit tests' 'Version: 1' "Cflags: -I$source/include" \
        "Libs: $libraries/libcmocka.a" >"$libraries/cmocka.pc"
}

# notice NAME [FILE...]: a section of NOTICES, from the files or from standard input.
notice() {
    printf '==== %s ====\n\n' "$1"
    cat "${@:2}"
    echo
}

# The licences of the libraries in every build. A target's `runtime_notices` adds what its compiler links in.
write_notices() {
    {
        sed '\|\*/|q' "$folder/build/xxhash.h" | notice xxHash
        sed '\|\*/|q' "$folder/build/jsmn.h" | notice jsmn
        runtime_notices
    } >"$folder/NOTICES"
}

zig_notice() {
    notice "The compiler runtime of Zig" "$(dirname "${cc[0]}")/LICENSE"
}

# Adds NOTICES to the wheel in `$folder/wheel`.
add_notices_to_wheel() {
    local unpacked=$folder/wheel/regraft-$version
    quietly wheel unpack -d "$folder/wheel" "$folder"/wheel/*.whl
    rm "$folder"/wheel/*.whl
    cp "$folder/NOTICES" "$unpacked/regraft-$version.dist-info"
    quietly wheel pack -d "$folder/wheel" "$unpacked"
}

# build_wheel PLATFORM_TAG MESON_OPTION...: builds everything with the cross file, and sets `wheel` to the one in dist/.
build_wheel() {
    local tag=$1 option settings=("-Cbuild-dir=$folder/build")
    shift
    for option in "--cross-file=$folder/cross.ini" -Dline_editor=disabled "$@"; do
        settings+=("-Csetup-args=$option")
    done
    [ -z "${REGRAFT_JOBS:-}" ] || settings+=("-Ccompile-args=-j$REGRAFT_JOBS")
    rm -rf "$folder/wheel"
    quietly python -m build --wheel --no-isolation --skip-dependency-check "${settings[@]}" -o "$folder/wheel" "$root"
    write_notices
    add_notices_to_wheel
    wheel=$(wheel tags --remove --python-tag py3 --abi-tag none --platform-tag "$tag" "$folder"/wheel/*.whl)
    mv "$folder/wheel/$wheel" "$dist"
    wheel=$dist/$wheel
    echo "wrote ${wheel#"$root"/}"
}

# pack_command PROGRAM tar.gz|zip [FILE...]: sets `archive` to one in dist/ with those files, the README and the licences.
pack_command() {
    local name=regraft-$version-$target stage=$folder/command
    archive=$dist/$name.$2
    rm -rf "$stage" "$archive"
    mkdir -p "$stage/$name"
    cp "$1" "${@:3}" "$root/README.md" "$root/LICENSE" "$folder/NOTICES" "$stage/$name"
    case $2 in
    zip) (cd "$stage" && python -m zipfile -c "$archive" "$name") ;;
    tar.gz) tar -C "$stage" --owner=0 --group=0 --numeric-owner --sort=name -czf "$archive" "$name" ;;
    esac
    echo "wrote ${archive#"$root"/}"
}
