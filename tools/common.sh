# Set-up for tools/run, tools/test and .ci/run, which source this. Nothing here writes to standard output.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=${REGRAFT_VENV:-$root/build/venv}
export PYTHONDONTWRITEBYTECODE=1

has() { command -v "$1" >/dev/null; }

# Whether the machine has what this Debian package would bring, however it got there.
provides() {
    case $1 in
    gcc) has "${CC:-cc}" ;;
    g++) has "${CXX:-c++}" ;;
    libc6-dev) ! has dpkg || [ -e /usr/include/stdio.h ] ;;
    ninja-build) has ninja ;;
    graphviz) has dot ;;
    man-db) has man ;;
    neovim) has nvim ;;
    mlir-16-tools) has mlir-opt-16 ;;
    mlir-22-tools) has mlir-opt-22 ;;
    llvm-22) has opt-22 ;;
    libcsmith-dev) [ -d /usr/include/csmith ] ;;
    libstb-dev) [ -d /usr/include/stb ] ;;
    time) type -P time >/dev/null ;;
    python3-venv) [ -x "$venv/bin/pip" ] || python3 -c 'import ensurepip' 2>/dev/null ;;
    libxxhash-dev) pkg-config --exists libxxhash 2>/dev/null ;;
    libjsmn-dev) [ -e /usr/include/jsmn.h ] || [ -e /usr/local/include/jsmn.h ] || [ -e /opt/homebrew/include/jsmn.h ] ;;
    libedit-dev) pkg-config --exists libedit 2>/dev/null ;;
    libcmocka-dev) pkg-config --exists cmocka 2>/dev/null ;;
    libclang-rt-dev) compgen -G "$(clang -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*" >/dev/null ;;
    libonnx-testdata) ! has apt-get || [ -d /usr/share/libonnx-testdata ] ;; # elsewhere its tests are skipped
    xz-utils) has xz ;;
    qemu-user) has qemu-aarch64 ;;
    gcc-mingw-w64-x86-64-win32) has x86_64-w64-mingw32-gcc-win32 ;;
    wine64) has wine64 || [ -x /usr/lib/wine/wine64 ] ;;
    gcc-aarch64-linux-gnu) has aarch64-linux-gnu-gcc ;;
    gcc-x86-64-linux-gnu) has x86_64-linux-gnu-gcc ;;
    libc6-dev-*-cross) dpkg -s "$1" &>/dev/null ;;
    *) has "$1" ;;
    esac
}

install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        provides "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    if ! has apt-get || ! has "${as_root[0]:-env}"; then
        echo "error: please install what Debian calls: ${missing[*]}" >&2
        exit 1
    fi
    echo "installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get -qq update </dev/null >&2 || true # one dead source need not stop the rest
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}"
}

# Shows a command's output only if it fails, and then exits.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    echo "$output" >&2
    exit 1
}

install_build_tools() {
    install_packages gcc libc6-dev python3 meson ninja-build pkg-config re2c lemon libxxhash-dev libjsmn-dev libedit-dev "$@"
}

install_test_tools() {
    install_build_tools g++ libcmocka-dev python3-venv libonnx-testdata graphviz time strace z3 "$@"
    cmp -s "$root/tests/requirements.txt" "$venv/requirements.txt" && return
    echo "installing Python packages into $venv" >&2
    [ -x "$venv/bin/pip" ] || quietly python3 -m venv "$venv"
    quietly "$venv/bin/pip" install -r "$root/tests/requirements.txt"
    cp "$root/tests/requirements.txt" "$venv/requirements.txt"
}

# build FOLDER MESON_OPTION...: configures the folder, unless it already has these options, and builds it.
build() {
    local folder=$1 again=()
    shift
    if [ "$(cat "$folder/options" 2>/dev/null)" != "$*" ]; then
        echo "building in $folder" >&2
        [ ! -e "$folder/build.ninja" ] || again=(--reconfigure)
        quietly meson setup "${again[@]}" "$@" "$folder" "$root"
        echo "$*" >"$folder/options"
    fi
    quietly ninja -C "$folder" ${REGRAFT_JOBS:+"-j$REGRAFT_JOBS"}
}

# build_for_tests test|sanitize WERROR: builds build/test or build/sanitize, with assertions and the unit tests.
build_for_tests() {
    # Reports need only line numbers, and full debug information takes a third longer to compile.
    local code=(-Doptimization=2 -Dc_args=-g1)
    # UBSan traps, and ASan then reports an `ILL` with its stack. UBSan's own messages would bring 8 MB of data, which
    # every run of the program has to register and to search for leaks.
    if [ "$1" = sanitize ]; then
        code=(-Db_sanitize=address,undefined -Doptimization=g "-Dc_args=-g1 -fsanitize-undefined-trap-on-error")
    fi
    build "$root/build/$1" -Dtests=enabled -Db_ndebug=false -Ddebug=false -Dwerror="$2" "${code[@]}"
}

passed=0
failed=0

# Adds the last "N passed, N failed" in a file to the totals. A file without one counts as a failure.
add_totals() {
    local more_passed more_failed
    read -r more_passed _ more_failed _ < <(grep -E '^[0-9]+ passed, [0-9]+ failed$' "$1" | tail -n 1) || true
    passed=$((passed + ${more_passed:-0}))
    failed=$((failed + ${more_failed:-1}))
}

# counted COMMAND...: runs something that ends with its totals. If it fails, at least one failure is counted.
counted() {
    local log status=0 before=$failed
    log=$(mktemp)
    "$@" | tee "$log" || status=$?
    add_totals "$log"
    rm -f "$log"
    [ "$status" = 0 ] || [ "$failed" -gt "$before" ] || failed=$((failed + 1))
}

# check NAME COMMAND...: counts as one test.
check() {
    echo "== $1"
    shift
    if "$@"; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
}

finish() {
    echo "$passed passed, $failed failed"
    exit $((failed > 0))
}
