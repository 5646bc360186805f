"""`regraft tune`. Most tests give it a command that prints a cost, so that they do not depend on the machine."""

import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

MODEL = "use onnx 17\ngraph g(x: f32[4]) { y = Add(Mul(x, 2.0), Pow(x, 2.0))  return y }\n"
RULES = """use onnx
option double = false tune [true]
option square = "no" tune ["it's so"]
option idle   = 0 tune [1, 2]
rule doubled: Mul(x, 2.0) => Sum(x, x) if double
rule squared: Pow(x, 2.0) => Max(Mul(x, x), 0.0) if square != "no"
"""


@pytest.fixture
def tune(regraft):
    """`costs` are for a model with neither rewrite, the first, the second and both, as shell words."""

    def run(costs, *flags, rules=RULES, code=0, model="m.graph"):
        Path(model).write_text(MODEL)
        Path("my.rules").write_text(rules)
        command = (
            "n=0; while read -r line; do case $line in *Sum*) n=$((n | 1));; esac;"
            " case $line in *Max*) n=$((n | 2));; esac; done < {};"
            f" set -- {costs}; shift $n; echo warming up; [ $1 != fail ] && echo $1"
        )
        done = regraft("tune", model, "-r", "my.rules", "--measure", command, *flags, code=code)
        return re.sub(" +", " ", done.stdout + done.stderr)

    return run


def test_options_that_pay_only_together_are_found_and_can_be_repeated(regraft, tune):
    said = tune("10 11 12 7", "-o", "out.graph", model="$(touch x) m.graph")
    assert "at 0.70 of the original's time" in said
    assert len(re.findall("slower", said)) == 2
    assert re.search(r"skipped: (9|10) choices", said)  # of 12, and perhaps the default pipeline
    tuned = Path("out.graph").read_text()
    assert "Sum" in tuned and "Max" in tuned
    Path("out.graph").unlink()
    regraft(*shlex.split(said.splitlines()[-1])[1:])
    assert Path("out.graph").read_text() == tuned
    assert not Path("x").exists()


def test_the_original_stays_unless_something_gains(regraft, tune):
    said = tune("10 12 9.95 11", "-o", "out.graph", rules=RULES.replace("false tune [true]", "true tune [false]"))
    assert said.endswith("nothing is faster than the original, so keep that\n")
    assert Path("out.graph").read_text() == regraft("show", "m.graph").stdout


def test_the_default_pipeline_takes_part(regraft):
    Path("m.graph").write_text("use onnx 17\ngraph g(x: f32[4]) { y = Relu(Neg(Neg(x)))  return y }\n")
    Path("my.rules").write_text("use onnx\nrule r: Relu(x) => Max(x, 0.0)")
    said = regraft("tune", "m.graph", "-r", "my.rules", "--measure", "wc -c < {}").stdout
    assert said.endswith("\n  regraft run m.graph -o tuned.graph\n")


def test_noise_is_not_taken_for_a_gain(tune):
    """The second model is 5% faster on average, but slower in one run out of two."""
    Path("count").write_text("0")
    noisy = "$(read c < count; [ $n = 1 ] && echo $((c + 1)) > count; echo $((70 + c % 2 * 50)))"
    said = tune(f"100 {noisy} 200 200", "--seconds", "0")
    assert "no gain double=true" in said
    assert "nothing is faster" in said


def test_of_two_sure_gains_the_likelier_is_taken(regraft):
    """The rules take half the original's time, and on average 5% less than the default pipeline."""
    Path("m.graph").write_text("use onnx 17\ngraph g(x: f32[4]) { y = Relu(Neg(Neg(x)))  return y }\n")
    Path("my.rules").write_text("use onnx\nrule r: Relu(x) => Max(x, 0.0)")
    Path("count").write_text("0")
    noisy = "read c < count; echo $((c + 1)) > count; echo $((70 + c % 2 * 50))"
    command = f"case $(cat {{}}) in *Max*) {noisy};; *Neg*) echo 200;; *) echo 100;; esac"
    said = regraft("tune", "m.graph", "-r", "my.rules", "--measure", command, "--seconds", "0").stdout
    assert "no gain    the rules as they are" in said
    assert said.endswith("regraft run -r my.rules m.graph -o tuned.graph\n")


def test_a_fixed_option_is_not_tuned(tune):
    said = tune("10 9 8 7", "--set", "square=no")
    assert said.endswith(" regraft run -r my.rules --set square=no --set double=true m.graph -o tuned.graph\n")


def test_trust_in_shapes_is_repeated(tune):
    assert " regraft run -r my.rules --trust-shapes --set " in tune("10 9 8 7", "--trust-shapes")


def test_a_set_without_its_folder_is_found(regraft):
    Path("m.graph").write_text(MODEL)
    assert "did you mean `backends/onnxruntime`?" in regraft("tune", "m.graph", "-r", "onnxruntime", code=1).stderr


def test_what_differs_or_fails_is_not_chosen(tune):
    wrong = RULES.replace("Sum(x, x)", "Sum(x, x, x)")
    said = tune("10 1 fail 1", rules=wrong)
    assert "differs double=true\n `y` differs: 4 of 4 elements" in said
    assert 'fails square="it\'s so"\n the command of `--measure` fails on it: warming up' in said
    assert "nothing is faster" in said
    assert "at 0.10 of" in tune("10 1 fail 1", "--no-check", rules=wrong)


def test_rules_that_never_settle_are_only_a_failed_choice(tune):
    said = tune("10 9 10 10", rules=RULES + "rule back: Sum(x, x) => Mul(x, 2.0) if idle == 1")
    assert "fails double=true idle=1" in said
    assert "at 0.90 of" in said


def test_a_command_that_fails_on_the_original_is_an_error(tune):
    assert "m.graph: error: the command of `--measure` fails on it" in tune("fail 1 1 1", code=1)


def test_the_command_never_gets_the_input_itself(regraft):
    Path("-m.graph").write_text(MODEL)
    Path("my.rules").write_text("use onnx")
    regraft("tune", "-r", "my.rules", "--measure", "cp {} {}.plan && echo >> {} && echo 1", "--", "-m.graph")
    assert Path("-m.graph").read_text() == MODEL
    assert not list(Path().glob("*.plan"))


def test_a_missing_folder_is_reported_before_any_timing(tune):
    said = tune("$(touch timed) 1 1 1 1", "-o", "nowhere/out.graph", code=1)
    assert "its folder does not exist" in said and not Path("timed").exists()


def test_without_the_runtime_it_says_how_to_get_it(regraft):
    Path("m.graph").write_text(MODEL)
    said = regraft("tune", "m.graph", "-r", "onnx", code=1).stderr
    assert "pip install onnxruntime" in said and "--measure" in said


@pytest.mark.parametrize("flags", ["--measure true", "-o m.graph", "-o -", "--set nothing=1", "--seconds soon"])
def test_wrong_usage(regraft, flags):
    Path("m.graph").write_text(MODEL)
    assert "error: " in regraft("tune", "m.graph", "-r", "onnx", *flags.split(), code=2).stderr
    assert Path("m.graph").read_text() == MODEL


@pytest.mark.python_bound
def test_the_runtime_finds_a_cheaper_order_of_products(regraft, runtime):
    """It has a 250th of the arithmetic."""
    Path("m.graph").write_text(
        "use onnx 17\ngraph g(a: f32[512, 1], b: f32[1, 512], c: f32[512, 256]){ y = MatMul(MatMul(a, b), c) return y }"
    )
    Path("my.rules").write_text(
        "use onnx\noption right = false tune [true]\n"
        "rule r: MatMul(MatMul(a, b), c) => MatMul(a, MatMul(b, c)) if right"
    )
    said = regraft("tune", "m.graph", "-r", "my.rules", "--threads", "1", "-o", "out.onnx").stdout
    assert said.endswith("regraft run -r my.rules --set right=true m.graph -o out.onnx\n")
    assert Path("out.onnx").is_file()


def test_an_interrupt_leaves_nothing_behind(regraft):
    Path("m.graph").write_text(MODEL)
    words = ["tune", "m.graph", "-r", "onnx", "-o", "out.graph", "--measure", "touch started; sleep 60; : {}"]
    with subprocess.Popen([regraft.path, *words]) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert process.wait(10) == -signal.SIGTERM
    assert not os.path.exists("out.graph")
