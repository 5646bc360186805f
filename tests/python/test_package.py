"""regraft.optimize, run and Rules, against the program."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import threading

import numpy as np
import onnx
import pytest

from batch.zoo import meaning, network, save_external

TIDY = "rule neg_neg: Neg(Neg(x)) => x\nrule abs_abs: Abs(Abs(x)) => Abs(x)\n"


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(network(1, 2), "in.onnx")
    return tmp_path / "in.onnx"


def test_each_kind_of_model_gives_the_bytes_of_the_program(package, regraft, model):
    regraft("run", model, "-o", "expected.onnx")
    expected, data = model.with_name("expected.onnx").read_bytes(), model.read_bytes()
    assert expected != data
    for given in (model, str(model), data, bytearray(data), memoryview(data)):
        assert package.optimize(given) == expected
    proto = onnx.load(model)
    assert package.optimize(proto) == onnx.load_from_string(expected)
    assert proto == onnx.load(model)
    for given in (model, data, proto):
        assert package.optimize(given, "out.onnx").read_bytes() == expected
        model.with_name("out.onnx").unlink()


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"input_shape": {"x": np.array([2, 16])}, "freeze": True}, "--input-shape x=2,16 --freeze"),
        ({"dim": {"N": 3}, "order": "rule-first", "once": False, "walk": None}, "--dim N=3 --order rule-first"),
        ({"disable": ["fold"]}, "--disable fold"),
        ({"only": "fold"}, "--only fold"),
        ({"opset": 21}, "--opset 21"),
        ({"to": "graph"}, "--to graph --full"),
    ],
)
def test_options_are_flags(package, regraft, model, options, flags):
    expected = regraft("run", model, *["--to", "onnx"] * ("to" not in options), *flags.split(), text=False).stdout
    assert package.optimize(model, **options) == expected != package.optimize(model)
    assert package.optimize(model, rules=package.Rules(**options)) == expected


def test_every_flag_of_run_has_a_keyword(package, regraft):
    words = regraft("run", "--help").stdout.partition("examples:")[0].split()
    flags = {word[2:].replace("-", "_") for word in words if word.startswith("--")}
    arguments = {"rules", "include", "expression", "output", "in_place", "resume", "dask"}
    keywords = {"inputs": "input_names", "outputs": "output_names"}
    flags = {keywords.get(flag, flag) for flag in flags}
    only_of_the_program = {"help", "quiet", "full", "jobs", "no_map", "plugin"}
    assert flags - arguments - only_of_the_program == package.Options.__optional_keys__


def test_values_of_set(package):
    text = 'option a = 0\noption b = "x"\noption c = [1]\noption d = true\nrule r: F(x) => G(x, a=a, b=b, c=c, d=d)'
    rules = package.Rules(text=text, set={"a": 1})
    made = package.optimize(b"F(x)", rules=rules, set={"a": 2, "b": "y z", "c": (3, 4), "d": False})
    assert made == package.optimize(b'G(x, a=2, b="y z", c=[3, 4], d=false)', rules=rules)


def test_a_result_has_the_programs_table(package, regraft, model):
    done = regraft("run", model, "-o", "out.onnx", "--status", "-q", "--report", "-")
    result, entry = package.run(model), json.loads(done.stdout)["files"][0]
    assert str(result.table) == done.stderr
    assert (result.nodes_before, result.nodes_after) == (entry["nodes_before"], entry["nodes_after"])
    assert sum(row.fired for row in result.table.rows) == result.rewrites == sum(result.fired.values()) > 0
    assert package.run(model, status=False).table.rows == ()


def test_files_beside_the_result(package, model):
    package.optimize(model.read_bytes(), trace="run.jsonl", dump_dir="dumps", report="report.json")
    assert all(map(json.loads, model.with_name("run.jsonl").read_text().splitlines()))
    assert list(model.with_name("dumps").iterdir())
    assert json.loads(model.with_name("report.json").read_text())["written"] == 1


def test_external_data(package, regraft, model):
    save_external(network(1, 2), model)
    regraft("run", model, "-o", "expected.onnx")
    assert meaning(package.optimize(model, "out.onnx")) == meaning(model.with_name("expected.onnx"))
    inline = onnx.load_from_string(package.optimize(model))
    assert not any(tensor.external_data for tensor in inline.graph.initializer)
    assert len(package.optimize(onnx.load(model)).graph.node) == len(inline.graph.node)
    with pytest.raises(package.Error, match="was not read from a file"):  # though it lies in the current folder
        package.optimize(onnx.load(model, load_external_data=False))


def test_errors_are_exceptions(package, model):
    with pytest.raises(package.Error, match=r"(?s)<text>:1:17: error: .*\^"):
        package.Rules(text="rule r: F(x) => y")
    with pytest.raises(package.Error, match=r"missing\.onnx: error: cannot read it"):
        package.optimize("missing.onnx")
    with pytest.raises(package.Error, match="no rules to run on this text"):
        package.optimize(b"F(x)")
    with pytest.raises(package.UnsettledError, match="grow") as caught:
        package.run(b"F(x)", rules=package.Rules(text="rule grow: F(x) => F(G(x))"), max_rewrites=50)
    assert pickle.loads(pickle.dumps(caught.value)).table.rows[0].fired >= 50
    with pytest.raises(package.Error, match="`abs_abs` did not fire"):
        package.optimize(b"Neg(Neg(x))", "out.graph", rules=package.Rules(text=TIDY), require_fired="abs_abs")
    assert not model.with_name("out.graph").exists()


def test_wrong_calls(package, model):
    for wrong in ({"order": "sideways"}, {"to": "pdf"}, {"trace": "a.txt"}, {"disable": "nothing"}, {"only": "a\0"}):
        with pytest.raises(package.UsageError):
            package.Rules(**wrong)
    with pytest.raises(TypeError, match="did you mean `input_shape`"):
        package.optimize(model, input_shapes={})
    with pytest.raises(TypeError, match="not int"):
        package.optimize(3)
    for wrong in ({"output": package.Rules()}, {"trace": object()}):
        with pytest.raises(TypeError):
            package.optimize(model, **wrong)
    with pytest.raises(package.UsageError, match="are a batch"):
        package.optimize(model.parent, "out")
    with pytest.raises(package.UsageError, match="another format"):
        package.optimize(onnx.load(model), to="dot")
    with pytest.raises(package.UsageError, match="text="):
        package.Rules(TIDY)


def test_a_warning_points_at_the_caller(package, tmp_path):
    (tmp_path / "empty.rules").touch()
    with pytest.warns(package.RegraftWarning, match="the file is empty") as caught:
        package.Rules(tmp_path / "empty.rules")
    assert [warning.filename for warning in caught] == [__file__]


def test_a_pickle_holds_every_import(package, tmp_path):
    folder = tmp_path / "rules"
    (folder / "lib").mkdir(parents=True)
    (folder / "lib/tidy.rules").write_text(TIDY)
    (folder / "other.rules").write_text('import "lib/../lib/tidy.rules"\npass again { abs_abs }')
    (folder / "main.rules").write_text('import "tidy.rules"\nimport "other.rules"\npass p { neg_neg }')
    rules = package.Rules(folder / "main.rules", folder / "other.rules", include=folder / "lib")
    pickled = pickle.dumps(rules)
    shutil.rmtree(folder)
    assert package.optimize(b"Abs(Neg(Neg(Abs(x))))", rules=pickle.loads(pickled)) == b"Abs(x)\n"
    with pytest.raises(package.Error, match="packed rules are damaged"):
        package.optimize(b"x", rules=pickle.loads(pickled.replace(b"Neg(Neg(", b"Abs(Neg(")))


def test_the_gil_is_released(package, tmp_path):
    """The engine waits on a pipe that only Python code can fill."""
    script = """if True:
        import os, threading, regraft
        os.mkfifo("pipe.graph")
        def fill():
            with open("pipe.graph", "w") as pipe:
                pipe.write("F(x)")
        threading.Thread(target=fill).start()
        assert regraft.optimize("pipe.graph", rules=regraft.Rules(text="rule r: F(x) => x")) == b"x\\n"
        assert not {"onnx", "distributed"} & __import__("sys").modules.keys()
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)


def test_a_locale_with_a_decimal_comma_changes_nothing(package, tmp_path):
    (tmp_path / "comma.def").write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    if shutil.which("localedef"):
        subprocess.run(["localedef", "-c", "-i", "comma.def", "./comma"], cwd=tmp_path, capture_output=True)
    if not (tmp_path / "comma/LC_NUMERIC").exists():
        pytest.skip("no locale can be made here")
    script = """if True:
        import locale, regraft
        locale.setlocale(locale.LC_NUMERIC, "comma")
        assert locale.str(0.5) == "0,5"
        rules = regraft.Rules(text="rule r: F(const a) => G(a * 1.5)")
        assert regraft.optimize(b"F(2.5)", rules=rules) == b"G(3.75)\\n"
    """
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"LOCPATH": str(tmp_path)}, check=True)


def test_threads_share_rules(package):
    rules, models = package.Rules(), [network(seed, 3).SerializeToString() for seed in range(8)]
    made = {}
    threads = [threading.Thread(target=lambda m=m: made.update({m: package.optimize(m, rules=rules)})) for m in models]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert made == {model: package.optimize(model) for model in models}


def test_a_name_stays_text_in_a_notebook(package, tmp_path):
    (tmp_path / "<img src=x>.graph").write_text("Neg(Neg(x))")
    shown = package.run_batch(tmp_path, tmp_path / "out", rules=package.Rules(text=TIDY))._repr_html_()
    assert "&lt;img src=x&gt;" in shown and "<img" not in shown and "neg_neg" in shown
