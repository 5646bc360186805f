# The checks of a built target. They run in an empty folder and give only relative paths, which suit any `runner`.

GENERATED_MODELS=${REGRAFT_MODELS:-300}

# The x86-64 Linux build, whose output every other must match.
reference=${REGRAFT_REFERENCE:-$root/build/targets/linux-x86_64/build/regraft}

start_checks() {
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    unset PYTHONPATH
}

# Unlike that of common.sh, it stops a check at its first failing command.
check() {
    local start=$SECONDS
    echo "== $1"
    shift
    set +e
    (set -e && "$@")
    if [ $? = 0 ]; then passed=$((passed + 1)); else failed=$((failed + 1)) && echo FAILED; fi
    set -e
    echo "   $((SECONDS - start)) s"
}

# Fills models/ with generated models, and with the shared ones where they are present.
gather_models() {
    local shared=${REGRAFT_SHARED:-$root/../shared}/onnx/models
    install_test_tools
    mkdir models
    PYTHONPATH=$root/tests "$venv/bin/python" "$root/tools/targets/shared/generate_models.py" models "$GENERATED_MODELS"
    [ ! -d "$shared" ] || cp --no-preserve=mode "$shared"/*.onnx* models
    echo "$(find models -name '*.onnx' | wc -l) models"
}

readonly RULE_SETS=(onnx backends/onnxruntime compile)

# Fills expected/RULE_SET with what the reference makes of the models.
prepare_comparison() {
    [ ! -d expected ] || return 0
    if [ -z "${REGRAFT_REFERENCE:-}" ] && [ "$target" != linux-x86_64 ]; then
        quietly "$root/tools/release" --no-checks linux-x86_64
    fi
    gather_models
    local rules
    for rules in "${RULE_SETS[@]}"; do
        run_batch "$rules" "expected/$rules" "$reference"
    done
}

# run_batch RULE_SET OUTPUT COMMAND...: a back end may refuse some of the models, which then have no output.
run_batch() {
    local status=0
    mkdir -p "$2"
    "${@:3}" run -q -r "$1" models -o "$2" 2>batch.log || status=$?
    [ "$status" = 0 ] || { [ "$status" = 1 ] && [ "$1" != onnx ]; } || { cat batch.log && return 1; }
}

# same_files EXPECTED ACTUAL
same_files() {
    diff -rq -x '.regraft-*.note' "$1" "$2" # a note is a file only where there are no extended attributes
    local count
    count=$(find "$2" -type f ! -name '*.note' | wc -l)
    echo "$count files are the same"
    [ "$count" -gt $((GENERATED_MODELS / 2)) ]
}

batch_matches() {
    rm -rf actual
    run_batch "$2" actual "${runner[@]}" "$1"
    same_files "expected/$2" actual
}

in_place_matches() {
    rm -rf actual && cp -r models actual
    quietly "${runner[@]}" "$1" run -q --in-place actual
    rm -rf wanted && cp -r models wanted
    quietly "$reference" run -q --in-place wanted
    same_files wanted actual
    cmp actual/0.onnx expected/onnx/0.onnx
}

unit_tests() {
    quietly meson test -C "$folder/build" --no-rebuild --print-errorlogs --timeout-multiplier 30
    echo "$(grep -c '^\[ *OK \]' "$folder/build/meson-logs/testlog.txt") cases"
}

# check_program NAME PROGRAM: what every build that can be run must do.
check_program() {
    local rules
    prepare_comparison
    check "$1: regraft test onnx" "${runner[@]}" "$2" test onnx
    for rules in "${RULE_SETS[@]}"; do
        check "$1: a batch with -r $rules gives the same bytes" batch_matches "$2" "$rules"
    done
    check "$1: --in-place gives the same bytes" in_place_matches "$2"
}

# installs_and_optimises PATH PIP_ARGUMENT...: into a new environment, with only that path. It is used with none but its own.
installs_and_optimises() {
    local environment
    environment=$(mktemp -d -p "$work")
    python -m venv --without-pip "$environment"
    quietly env -u CC PATH="$1" "$release_tools/bin/python" -m pip --python "$environment/bin/python" install "${@:2}"
    env -i PATH="$environment/bin" python "$root/tools/targets/shared/try_package.py"
}
