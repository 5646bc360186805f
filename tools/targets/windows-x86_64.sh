# A wheel and a command for Windows 10 and later, built with MinGW-w64 and checked under Wine.

readonly MINGW=x86_64-w64-mingw32

# One server stays for the whole run, so that no program waits for it to start.
start_wine() {
    export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
    unset DISPLAY
    mkdir -p "$WINEPREFIX"
    wineserver -p60 </dev/null &>/dev/null || true # one may be running
    wine winecfg -v win10 </dev/null &>/dev/null
    runner=(wine)
}

runtime_notices() {
    notice "The runtime of MinGW-w64" /usr/share/doc/mingw-w64-common/copyright
}

build_target() {
    install_packages gcc-mingw-w64-x86-64-win32 wine wine64
    start_wine
    cc=($(command -v ccache || true) "$MINGW-gcc-win32") ar=("$MINGW-ar")
    write_cross_file windows x86_64 emulated
    write_if_changed "$folder/tools.ini" <<<"[binaries]
dlltool = '$MINGW-dlltool'"
    build_cmocka
    build_wheel win_amd64 "--cross-file=$folder/tools.ini" -Dtests=enabled -Dwerror=true -Dc_link_args=-s
    cp "$folder/build/libregraft.exe.a" "$folder/regraft.lib" # what a plug-in is linked with
    pack_command "$folder/build/regraft.exe" zip "$folder/regraft.lib" "$root/src/regraft.h"
}

# The checks. `regraft` is the command from the archive.

regraft() {
    wine "$work/command/regraft.exe" "$@"
}

# refuses MESSAGE ARGUMENT...
refuses() {
    if regraft "${@:2}" 2>errors; then return 1; fi
    grep -F "$1" errors || { cat errors && return 1; }
}

# Enters a new folder, with `in.onnx`, which is large enough to be mapped, and `wanted.onnx`, which Linux makes of it.
enter_sample() {
    cd "$(mktemp -d -p "$work")"
    echo "use onnx graph g(x: f32[20000]) { return Neg(Neg(Add(x, [$(seq -f %g.5 -s, 20000)]))) }" |
        "$reference" show - -o in.onnx
    "$reference" run -q in.onnx -o wanted.onnx
}

needs_only_windows() {
    "$MINGW-objdump" -p "$1" | sed -n 's/.*DLL Name: //p' | sort | xargs >dlls
    diff - dlls <<<"ADVAPI32.dll KERNEL32.dll msvcrt.dll ucrtbase.dll"
}

takes_any_path() {
    enter_sample
    local name='é 模型 𝄞' long
    long=$(printf '%0100d/' 1 2 3 4)
    cp in.onnx "$name.onnx"
    regraft run -q "$name.onnx" -o "$name\\$long"
    cmp wanted.onnx "$name/$long$name.onnx"
    regraft run -q --in-place "$name/$long"
    regraft run -q "$(winepath -w "$PWD")\\IN.onnx" -o Z:drive.onnx
    cmp wanted.onnx drive.onnx
    regraft run -q '?n.onnx' 'dri*.onnx' -o 'a\b\'
    cmp a/b/in.onnx a/b/drive.onnx
    echo 'rule a: Neg(Neg(x)) => x' >"$name/my.rules"
    echo 'import "my.rules"' >"$name/main.rules"
    regraft run -q -r "$name\\main.rules" -e "Tag(x, text=\"$name\")" | grep -Fx "Tag(x, text=\"$name\")"
}

streams_are_binary() {
    enter_sample
    cat in.onnx | regraft run -q - --to onnx | cmp - wanted.onnx
    regraft run -q - --to onnx <in.onnx | cmp - wanted.onnx
    WINEPATH=$(winepath -w "$work/command") wine cmd /c 'regraft run -q - <in.onnx >out.onnx'
    cmp out.onnx wanted.onnx
    regraft run -q in.onnx --to onnx -o NUL
    { regraft show --full in.onnx 2>errors || true; } | head -c 1 >/dev/null
    [ ! -s errors ]
    [ "$(ls -A | xargs)" = "errors in.onnx out.onnx wanted.onnx" ]
}

replaces_mapped_files() {
    enter_sample
    cp in.onnx alone.onnx
    mkdir ours theirs
    "$reference" show in.onnx --external-data yes -o ours/m.onnx
    cp ours/* theirs
    echo 'use onnx rule a: Add(x, const c) => Sub(x, eval(Neg(c)))' >change.rules
    regraft run -q --in-place alone.onnx
    cmp alone.onnx wanted.onnx
    regraft run -q --external-data yes -r change.rules in.onnx -o ours/m.onnx
    if cmp -s {ours,theirs}/m.onnx.data; then return 1; fi
    "$reference" run -q --external-data yes -r change.rules in.onnx -o theirs/m.onnx
    diff -r -x '*.note' ours theirs
}

spares_files_under_other_spellings() {
    enter_sample
    mkdir a b
    cp in.onnx a/m.onnx
    cp in.onnx b/M.onnx
    echo 'rule a: Neg(Neg(x)) => x' >my.rules
    refuses "would both be written" run a b -o out
    refuses "which is a rule file" run -r my.rules in.onnx --to graph -o 'a\..\MY.RULES'
    refuses "the report would replace" run in.onnx -o new.json --report 'NEW.json.'
    refuses "would be both a folder" run in.onnx -o x.graph --dump-dir X.GRAPH
    [ ! -e out ]
}

# Each location is as long as the one that it takes the place of.
confines_external_data() {
    enter_sample
    "$reference" show in.onnx --external-data yes -o m.onnx
    mkdir inner
    cp m.onnx.data data.bin
    cd inner
    local location
    for location in '..\\data.bin' 'Z:\\data.bin' 'Z:xdata.bin' '\\x\\data.bin'; do
        LC_ALL=C sed "s/m\.onnx\.data/$location/" ../m.onnx >m.onnx
        refuses "must lie in the model's folder" show m.onnx
    done
}

# Wine turns SIGINT into Ctrl-C. A job in the background would ignore it, but for `set -m`.
stops_on_ctrl_c() {
    enter_sample
    mkdir many
    for number in {1..500}; do ln in.onnx "many/$number.onnx"; done
    set -m
    wine "$work/command/regraft.exe" run -j2 many -o out >/dev/null 2>errors &
    until compgen -G 'out/*.onnx' >/dev/null; do
        kill -0 $!
        sleep 0.01
    done
    kill -INT $!
    if wait $!; then return 1; fi
    grep 'stopped after' errors
    [ -z "$(find out -name '*.tmp')" ]
    for file in out/*; do cmp "$file" wanted.onnx; done
}

runs_shell_commands() {
    cd "$(mktemp -d -p "$work")"
    echo 'rule fine: Neg(Neg(x)) => x rule faulty: Abs(x) => Wrong(x)' >my.rules
    echo 'rule endless: Wrong(x) => Wrong(Wrong(x))' >'my check.rules'
    export WINEPATH=$(winepath -w "$work/command")
    local file check='regraft run -r "my check.rules" --max-rewrites 9'
    for file in '{}' '"{}"'; do
        regraft bisect -r my.rules -e 'Abs(Neg(Neg(x)))' --check "$check $file" >said 2>&1 || true
        grep faulty said || { cat said && return 1; }
    done
    [ -z "$(find "$WINEPREFIX/drive_c/users" -name 'regraft-*')" ]
}

loads_plugin() {
    "$MINGW-gcc-win32" -shared -Icommand "$root/examples/plugin.c" command/regraft.lib -o plugin.dll
    regraft test --plugin plugin.dll "$root/examples/plugin.rules"
    head -c 2000 plugin.dll >cut.dll
    refuses "cannot load this plug-in" test --plugin cut.dll "$root/examples/plugin.rules"
}

# The client gives a drive as VS Code does. The mistake shows only if the import is found.
serves_an_editor() {
    cd "$(mktemp -d -p "$work")"
    echo 'fn twice(n) = 2 * n' >'é.rules'
    local uri="file:///z%3A$PWD/main.rules" message
    local text='import \"é.rules\"\r\nrule a: F(x, k=n) => x if twise(n) > 0'
    for message in '"id":1,"method":"initialize","params":{"capabilities":{}}' \
        '"method":"textDocument/didOpen","params":{"textDocument":{"uri":"'"$uri"'","languageId":"regraft","version":1,"text":"'"$text"'"}}' \
        '"id":2,"method":"shutdown"' '"method":"exit"'; do
        message="{\"jsonrpc\":\"2.0\",$message}"
        printf 'Content-Length: %d\r\n\r\n%s' "$(printf %s "$message" | wc -c)" "$message"
    done | regraft lsp | cat >answers
    grep -o 'did you mean `twice`' answers || { cat answers && return 1; }
    grep -qF "$uri" answers
}

wheel_works() {
    local home=$folder/python
    [ -e "$home/python.exe" ] || quietly micromamba create -y -p "$home" --platform win-64 -c conda-forge python=3.11
    enter_sample
    quietly python -m pip install --no-index --platform win_amd64 --target site --only-binary :all: "$wheel"
    mv in.onnx 'é 模型.onnx'
    cat >use.py <<'END'
from pathlib import Path

import regraft

wanted = Path("wanted.onnx").read_bytes()
assert regraft.run("é 模型.onnx").model == wanted
regraft.run_batch(["é 模型.onnx", "wanted.onnx"], output=Path("out") / "é")
assert Path("out/é/é 模型.onnx").read_bytes() == wanted


def is_odd(n: int) -> bool:
    return n % 2 == 1


rules = regraft.Rules(text="rule even: Flip(x, times=n) => x if not is_odd(n)", functions=[is_odd])
assert regraft.Graph(regraft.Term("Flip", regraft.Input("x"), times=4), rules=rules).rewrite() == 1
print("a run, a batch and a callback work")
END
    : | PYTHONPATH=site wine "$home/python.exe" use.py 2>&1 | cat # Python wants pipes from Wine
}

check_target() {
    python -m zipfile -e "$archive" unpacked
    mv unpacked/* command
    check "it needs only the DLLs of Windows" needs_only_windows command/regraft.exe
    check "the unit tests" unit_tests
    check_program "the command" "$work/command/regraft.exe"
    check "Unicode, long paths, drives and wildcards" takes_any_path
    check "pipes and redirections" streams_are_binary
    check "a mapped model and its data are replaced" replaces_mapped_files
    check "no file is overwritten under another spelling" spares_files_under_other_spellings
    check "external data stays in its folder" confines_external_data
    check "Ctrl-C" stops_on_ctrl_c
    check "a shell command" runs_shell_commands
    check "a plug-in" loads_plugin
    check "the language server" serves_an_editor
    if has micromamba; then
        check "the wheel" wheel_works
    else
        echo "the wheel was not run: micromamba would fetch a Python for Windows"
    fi
}
