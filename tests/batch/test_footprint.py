"""What a run writes is checked against what it reads, and against the other files on the disk."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from zoo import NEW_RULES, OLD_RULES, contents, meaning, network, save_external

GRAPH = "use onnx\nNeg(Neg(x: f32[2]))\n"


def save(path, seed=0, location=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    save_external(network(seed, 2), Path(path), location)


def locations(path):
    tensors = onnx.load(path, load_external_data=False).graph.initializer
    return {entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"}


def weights(path):
    return onnx.load(path, format="protobuf").SerializeToString()


def mode(path):
    return Path(path).stat().st_mode & 0o777


@pytest.fixture(autouse=True)
def files(in_a_folder_of_its_own):
    Path("old.rules").write_text(OLD_RULES)
    Path("new.rules").write_text(NEW_RULES)
    save("m.onnx", location="weights.bin")


# Refusals


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("run -r my.rules m.onnx -o old.rules --to onnx", "a rule file"),
        ("run -r my.rules m.onnx -o new/../old.rules --to graph", "a rule file"),
        ("run -r my.rules -e Neg(x) -o here/old.rules --to graph", "a rule file"),
        ("run -r linked.rules m.onnx -o out.onnx --report my.rules", "a rule file"),
        ("run -r my.rules -e Neg(x) -o same.json --report same.json --to graph", "the result of `-e`"),
        ("run -r my.rules my.rules m.onnx --in-place", "a rule file"),
        ("show -r my.rules m.onnx -o old.rules --to dot", "a rule file"),
        ("show m.onnx -o here/weights.bin --to onnx", "the external data of"),
        ("bisect m.onnx --check false{} -o m.onnx", "an input"),
        ("bisect m.onnx --check false{} -o weights.bin", "the external data of"),
        ("run a.graph -o weights.bin --to onnx", "the external data of"),
        ("run a.graph -o out.graph --report weights.bin", "the external data of"),
        ("run m.onnx -o out.onnx --report out.onnx.next.data", "the external data of `out.onnx`"),
        ("run m.onnx a.graph -o out --report out/m.onnx.data", "the external data of `out/m.onnx`"),
        ("run m.onnx -o out.onnx --trace run.html --report run.html", "the trace"),
        ("run m.onnx a.graph -o out --trace run.html --report run/a.graph.html", "the trace"),
        ("run m.onnx a.graph -o out --report out", "both a folder and the report"),
        ("run m.onnx -o out.onnx --dump-dir out.onnx", "both a folder and the result"),
        ("run a.graph -o dumps/0001-cleanup.graph --dump-dir dumps/", "a dump could replace"),
        ("run a.graph zoo/a.graph -o out --dump-dir zoo", "a dump could replace"),
        ("run a.graph zoo/a.graph/0000-input.graph -o out --report new/../a.graph", "an input"),
        ("run store/m.onnx link/m.onnx --in-place", "would not find the new external data"),
        ("run link/m.onnx -o store/m.onnx", "would not find the new external data"),
        ("run --report m.onnx a.graph -o out.graph", "a binary file"),
        ("run --report other.onnx a.graph -o out.graph", "the report is JSON"),
        ("run --report store/m.pb a.graph -o out.graph", "a binary file"),
        ("run --report store/parts/w.bin a.graph -o out.graph", "a binary file"),
        ("run m.onnx -o my.rules", "no `.rules` files"),
        ("run m.onnx -o out.onnx.gz", "no `.gz` files"),
        ("show m.onnx -o out.svg", "dot -Tsvg"),
    ],
)
def test_refused_before_the_first_byte(regraft, command, said):
    Path("my.rules").write_text('import "old.rules"\n')
    Path("linked.rules").symlink_to("my.rules")
    Path("here").symlink_to(".")
    Path("zoo/a.graph").mkdir(parents=True)
    for name in "a.graph", "zoo/a.graph/0000-input.graph":
        Path(name).write_text(GRAPH)
    save("store/m.onnx")
    Path("store/parts").mkdir()
    save("store/m.pb", location="parts/w.bin")
    Path("link").mkdir()
    for name in "m.onnx", "m.onnx.data":
        Path("link", name).symlink_to(f"../store/{name}")
    before = contents("."), sorted(os.listdir())
    assert said in regraft(*command.split(), code=2).stderr
    assert (contents("."), sorted(os.listdir())) == before


@pytest.mark.parametrize("form", ["dot", "graph"])
def test_a_model_is_not_replaced_by_a_view_of_it(regraft, form):
    before = contents(".")
    assert "this is the input" in regraft("show", "m.onnx", "-o", "m.onnx", "--to", form, code=1).stderr
    assert contents(".") == before


def test_data_that_only_a_nested_graph_names(regraft):
    weight = numpy_helper.from_array(np.ones(512, np.float32), "w")
    Path("inner.jsonl").write_bytes(weight.raw_data)
    onnx.external_data_helper.set_external_data(weight, "inner.jsonl")
    weight.ClearField("raw_data")
    result = [helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, [512])]
    branch = helper.make_graph([helper.make_node("Constant", [], ["w"], value=weight)], "branch", [], result)
    model = network(0, 40)  # so the name lies beyond what is read at first
    model.graph.input.append(helper.make_tensor_value_info("c", onnx.TensorProto.BOOL, []))
    model.graph.node.append(helper.make_node("If", ["c"], ["z"], then_branch=branch, else_branch=branch))
    model.graph.node.insert(0, helper.make_node("Constant", [], ["unread"], value_floats=[1.0] * 9999))
    Path("nested.onnx").write_bytes(model.SerializeToString())
    assert "external data" in regraft("run", "nested.onnx", "-o", "o.onnx", "--trace", "inner.jsonl", code=2).stderr


def test_the_debugger_saves_over_no_data(regraft):
    before = contents(".")
    assert "external data" in regraft("debug", "m.onnx", input="save weights.bin\n", code=1).stderr
    assert contents(".") == before


def test_devices_never_clash(regraft):
    regraft("run", "m.onnx", "-o", os.devnull, "--report", os.devnull)


# Whose data it is


@pytest.mark.parametrize("copy", ["kept.onnx", "out.onnx.bak", ".kept"])
@pytest.mark.parametrize("make", [shutil.copy, os.link, os.rename])
def test_a_kept_output_keeps_its_weights(regraft, make, copy):
    regraft("run", "-r", "old.rules", "m.onnx", "-o", "out.onnx")
    before = weights("out.onnx")
    make("out.onnx", copy)
    assert "another model may need" in regraft("run", "-r", "new.rules", "m.onnx", "-o", "out.onnx").stderr
    assert weights(copy) == before != weights("out.onnx")


@pytest.mark.parametrize("way", ["location", "symbolic link", "hard link"])
def test_a_model_in_another_folder_keeps_its_weights(regraft, way):
    Path("a/b").mkdir(parents=True)
    regraft("run", "-r", "old.rules", "m.onnx", "-o", "a/b/out.onnx")
    before, other = weights("a/b/out.onnx"), Path("c" if way == "hard link" else ".", "other.onnx")
    other.parent.mkdir(exist_ok=True)
    model = onnx.load("a/b/out.onnx", load_external_data=False)
    if way == "location":
        for entry in (entry for tensor in model.graph.initializer for entry in tensor.external_data):
            entry.value = entry.value.replace("out.onnx.data", "a/b/out.onnx.data")
    else:
        (os.link if way == "hard link" else os.symlink)("a/b/out.onnx.data", other.with_name("out.onnx.data"))
    other.write_bytes(model.SerializeToString())
    data = other.parent / locations(other).pop()
    old_data = data.read_bytes()
    regraft("run", "-r", "new.rules", "m.onnx", "-o", "a/b/out.onnx")
    assert data.read_bytes() == old_data
    assert weights("a/b/out.onnx") != before


def test_a_link_to_the_output_is_no_other_model(regraft):
    Path("latest.onnx").symlink_to("out.onnx")
    for rules in "old.rules", "new.rules":
        regraft("run", "-r", rules, "m.onnx", "-o", "out.onnx")
        assert locations("latest.onnx") == {"out.onnx.data"}


def test_data_that_a_model_in_another_folder_names(regraft):
    Path("sub").mkdir()
    save("far.onnx", 1, "sub/out.onnx.data")
    before = weights("far.onnx")
    regraft("run", "m.onnx", "-o", "sub/out.onnx")
    assert weights("far.onnx") == before


def test_displaced_data_does_not_pile_up(regraft):
    Path("out.onnx.data").write_text("notes")
    for rules in "old.rules", "new.rules", "old.rules":
        regraft("run", "-r", rules, "m.onnx", "-o", "out.onnx")
        assert {path.name for path in Path().glob("out.onnx.*")} == {"out.onnx.data", *locations("out.onnx")}
    assert Path("out.onnx.data").read_text() == "notes"
    shutil.copy("out.onnx", "kept.onnx")
    before = weights("kept.onnx")
    regraft("run", "-r", "new.rules", "m.onnx", "-o", "out.onnx")
    assert weights("kept.onnx") == before


def test_a_name_by_contents_may_be_taken_too(regraft):
    Path("out.onnx.data").write_text("notes")
    regraft("run", "m.onnx", "-o", "out.onnx")
    (name,), wanted = locations("out.onnx"), meaning(Path("out.onnx"))
    Path("out.onnx").unlink()
    Path(name).write_text("more notes")
    regraft("run", "m.onnx", "-o", "out.onnx")
    assert (Path(name).read_text(), meaning(Path("out.onnx"))) == ("more notes", wanted)


def test_a_foreign_spare_neither_goes_nor_stops_resuming(regraft):
    save("out/other.onnx", 1, "m.onnx.next.data")
    before = weights("out/other.onnx")
    for rules in "old.rules", "new.rules":
        regraft("run", "-r", rules, "m.onnx", "-o", "out/m.onnx", "--resume")
    assert "is current" in regraft("run", "-r", "new.rules", "m.onnx", "-o", "out/m.onnx", "--resume").stderr
    assert weights("out/other.onnx") == before


def test_an_input_that_reads_the_old_outputs_data_through_a_link(regraft):
    regraft("run", "-r", "old.rules", "m.onnx", "-o", "out.onnx")
    Path("view").mkdir()
    shutil.copy("out.onnx", "blob")
    Path("view/in.onnx").symlink_to("../blob")
    Path("view/out.onnx.data").symlink_to("../out.onnx.data")
    before = Path("view/out.onnx.data").read_bytes()
    regraft("run", "-r", "new.rules", "view/in.onnx", "m.onnx", "-o", ".")
    regraft("run", "view/in.onnx", "-o", "out.onnx")
    assert Path("view/out.onnx.data").read_bytes() == before


@pytest.mark.parametrize("where", [["--in-place"], ["-o", "."]])
def test_one_outputs_spare_name_is_anothers_usual_name(regraft, where):
    save("m.onnx.next", seed=1, location="next.bin")
    regraft("run", "-r", "old.rules", "m.onnx.next", "-o", "alone.onnx")
    regraft("run", "-r", "old.rules", "-j", "1", "m.onnx.next", "m.onnx", *where)
    assert weights("m.onnx.next") == weights("alone.onnx")


def test_a_wildcard_may_name_data_files(regraft):
    save("zoo/a.onnx")
    regraft("run", *Path("zoo").iterdir(), "-o", "out")
    assert sorted(contents("out")) == ["a.onnx", "a.onnx.data"]


def test_links_in_a_row_are_rewritten_once(regraft):
    Path("wrap.rules").write_text("pass p(once=true) { rule wrap: F(x) => F(G(x)) }")
    Path("target.graph").write_text("F(x)")
    Path("first.graph").symlink_to("target.graph")
    Path("second.graph").symlink_to("first.graph")
    regraft("run", "-r", "wrap.rules", "first.graph", "second.graph", "--in-place", "-j", 1)
    assert [Path(f"{name}.graph").read_text() for name in ("target", "second")] == ["F(x)", "F(G(x))\n"]


# Modes, and the disk


@pytest.mark.parametrize("output", ["m.onnx", "out.onnx"])
def test_new_data_takes_the_mode_of_the_old(regraft, output):
    regraft("run", "-r", "old.rules", "m.onnx", "-o", "out.onnx")
    Path(output).chmod(0o644)
    Path(*locations(output)).chmod(0o640)
    regraft("run", "-r", "new.rules", "m.onnx", "-o", output)
    assert (mode(output), mode(*locations(output))) == (0o644, 0o640)


def test_first_data_is_as_private_as_the_old_model(regraft):
    onnx.save(network(0, 1), "out.onnx")
    Path("out.onnx").chmod(0o600)
    regraft("run", "m.onnx", "-o", "out.onnx")
    assert mode("out.onnx.data") == 0o600


def disk_steps(regraft, strace, folder, flags):
    tracer = [*strace([]), "-qq", "-y", "-o", "calls", "-e", "trace=fsync,linkat,?rename,?renameat"]
    subprocess.run([*tracer, regraft.path, "run", "-q", "-r", "new.rules", *flags.split()], check=True)
    steps = ""
    for call in Path("calls").read_text().splitlines():
        if "fsync(" in call:
            steps += "folder " if f"<{folder.resolve()}>" in call else "file "
        elif call.endswith("= 0") and not call.rpartition('"')[0].endswith(".tmp"):
            steps += "name "
    return steps


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("-o m.onnx", "file name folder " * 2),
        ("-o out.onnx", "file name folder " * 4),
        ("-o out.onnx --resume", "file name folder " * 4),
        ("-o new.onnx --resume --report old.json", "name name file name folder "),
    ],
)
def test_a_replacement_reaches_the_disk_in_order(regraft, strace, tmp_path, flags, wanted):
    regraft("run", "-r", "old.rules", "m.onnx", "-o", "out.onnx", "--report", "old.json")
    assert disk_steps(regraft, strace, tmp_path, f"m.onnx {flags}") == wanted


@pytest.mark.parametrize(
    ("flags", "folder", "wanted"),
    [
        ("zoo -o out", "out", "file name file name folder "),
        ("zoo --in-place", "zoo", "file name folder " * 2),
        ("models -o out", "out", "file name folder " * 4),
    ],
)
def test_a_batch_syncs_a_folder_once_if_it_can(regraft, strace, tmp_path, flags, folder, wanted):
    save("models/m.onnx", location="weights.bin")
    Path("zoo").mkdir()
    for name in "ab":
        Path(f"zoo/{name}.graph").write_text(GRAPH)
    regraft("run", "-r", "old.rules", *flags.split())
    assert disk_steps(regraft, strace, tmp_path / folder, f"-j 1 {flags}") == wanted


def test_dumps_and_traces_are_not_synced(regraft, strace, tmp_path):
    flags = "m.onnx --dump-dir dumps --trace run.jsonl"
    regraft("run", "-r", "new.rules", *flags.split())
    assert set(disk_steps(regraft, strace, tmp_path, flags).split()) == {"name"}


# Python


def test_python_spares_rules_and_data(package, tmp_path, monkeypatch):
    rules, model = package.Rules("old.rules"), network(0, 1)
    before = contents(tmp_path)
    with pytest.raises(package.UsageError, match="rules="):
        package.optimize(model, "new.rules")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for call in [
        lambda: package.optimize(model, "../old.rules", rules=rules, to="onnx"),
        lambda: package.run(model, rules=rules, report="../old.rules"),
        lambda: package.run(model, "out.onnx", report="out.onnx.data"),
        lambda: package.optimize("../m.onnx", "../weights.bin", to="onnx"),
        lambda: package.run_batch("../m.onnx", "out", report="../weights.bin"),
    ]:
        with pytest.raises(package.UsageError, match="would replace"):
            call()
    assert contents(tmp_path) == before


def test_workers_get_the_plans_verdict(package):
    package.run_batch("m.onnx", "out", rules="old.rules")
    package.run_batch("m.onnx", "out", rules="new.rules")
    assert sorted(contents("out")) == ["m.onnx", "m.onnx.data"]
    shutil.copy("out/m.onnx", "out/kept.onnx")
    before = weights("out/kept.onnx")
    with pytest.warns(match="another model may need"):
        package.run_batch("m.onnx", "out", rules="old.rules")
    assert weights("out/kept.onnx") == before
