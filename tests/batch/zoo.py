"""A folder of mixed files, and the two campaigns that tests run small and bench/batch.py runs large."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH = 16  # a weight then has 1 KiB, the least that goes into external data


def network(seed, layers):
    """The built-in rules remove nodes from it, and compute new weights."""
    rng = np.random.default_rng(seed)
    nodes, weights, value = [], [], "x"
    for i in range(layers):
        weights += [
            numpy_helper.from_array(rng.standard_normal((WIDTH, WIDTH), np.float32), f"w{i}"),
            numpy_helper.from_array(rng.standard_normal(WIDTH, np.float32), f"b{i}"),
        ]
        nodes += [
            helper.make_node("Neg", [f"w{i}"], [f"n{i}"]),
            helper.make_node("MatMul", [value, f"n{i}"], [f"m{i}"]),
            helper.make_node("Add", [f"m{i}", f"b{i}"], [f"a{i}"]),
            helper.make_node("Transpose", [f"a{i}"], [f"t{i}"], perm=[1, 0]),
            helper.make_node("Transpose", [f"t{i}"], [f"u{i}"], perm=[1, 0]),
            helper.make_node("Tanh", [f"u{i}"], [value := f"v{i}"]),
        ]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", WIDTH]) for name in ("x", value))
    graph = helper.make_graph(nodes, "network", [x], [y], weights)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])


def save_external(model, path, location=None):
    location = location or f"{path.name}.data"
    (path.parent / location).unlink(missing_ok=True)  # onnx would append
    previous = Path.cwd()
    os.chdir("/")  # onnx refuses a location that exists in the current folder
    try:
        onnx.save(model, previous / path, save_as_external_data=True, location=location, size_threshold=512)
    finally:
        os.chdir(previous)


def graph_text(seed, layers):
    lines = [f"v{i + 1} = Tanh(Neg(Neg(Add(v{i}, Mul({seed}.5, 2.0)))))" for i in range(layers)]
    return "use onnx 18\ngraph main(v0: f32[N, 8]) {\n" + "\n".join(lines) + f"\nreturn v{layers}\n}}\n"


def write_broken(path, seed):
    model = network(seed, 2)
    if seed % 5 == 0:
        save_external(model, path)
        Path(f"{path}.data").unlink()
    else:
        lfs, checkpoint = b"version https://git-lfs.github.com/spec/v1\n", b"PK\x03\x04" + bytes(99)
        path.write_bytes([b"", lfs, checkpoint, model.SerializeToString()[:999]][seed % 5 - 1])


def make_zoo(folder, count, max_layers=6, external=0.2):
    """Models, models with external data and graph text, in nested folders. Every twentieth file is broken: returns
    those."""
    rng, broken = random.Random(count), []
    for seed in range(count):
        path = folder / f"family {seed % 7}" / ("deep" * (seed % 2)) / f"m{seed:04}.onnx"
        path.parent.mkdir(parents=True, exist_ok=True)
        layers, kind = rng.randint(1, max_layers), rng.random()
        if seed % 20 == 7:
            write_broken(path, seed // 20)
            broken.append(path)
        elif kind < external:
            save_external(network(seed, layers), path)
        elif kind < external + 0.2:
            path.with_suffix(".graph").write_text(graph_text(seed, layers))
        else:
            onnx.save(network(seed, layers), path)
    return broken


def contents(folder):
    """Every file, hidden ones too."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def meaning(path):
    """The file with the weights that it would be loaded with, whatever its data file is called."""
    if path.suffix != ".onnx":
        return path.read_bytes()
    try:
        return onnx.load(path).SerializeToString()
    except Exception:
        return b"broken: " + path.read_bytes()


def meanings(folder):
    paths = [path for path in Path(folder).rglob("*") if path.suffix in (".onnx", ".graph")]
    return {str(path.relative_to(folder)): meaning(path) for path in paths}


# Each changes the weights, the second in a way that shows if it is done twice.
OLD_RULES = "use onnx\nrule halve: MatMul(x, Neg(const w)) => MatMul(x, eval(Mul(w, 0.5)))\n"
NEW_RULES = """use onnx
pass grow(once=true) {
    rule scale: Neg(const w) => Neg(eval(Mul(w, 3.0)))
    rule wrap: Tanh(x) => Tanh(Abs(x))
}
"""


class KillCampaign:
    """Kills runs that write into an empty folder, over older outputs, and in place."""

    MODES = ("fresh", "replacing", "in place")

    def __init__(self, program, folder, count):
        self.program, self.folder, self.work = program, folder, folder / "work"
        (folder / "old.rules").write_text(OLD_RULES)
        (folder / "new.rules").write_text(NEW_RULES)
        self.code = 1 if make_zoo(folder / "zoo", count, external=0.6) else 0
        self.inputs = contents(folder / "zoo")
        self.run(["-r", "old.rules", "zoo", "-o", "old"])
        self.before, self.after, self.finished, self.seconds = {}, {}, {}, {}
        for mode in self.MODES:
            self.prepare(mode)
            self.before[mode] = meanings(self.work)
            start = time.monotonic()
            self.run(self.arguments(mode))
            self.seconds[mode] = time.monotonic() - start
            self.after[mode], self.finished[mode] = meanings(self.work), contents(self.work)
            assert self.after[mode] != self.before[mode]

    def run(self, arguments, prefix=()):
        done = subprocess.run([*prefix, self.program, "run", "-q", *arguments], cwd=self.folder, capture_output=True)
        assert done.returncode == self.code, done.stderr.decode()

    def arguments(self, mode):
        return ["-r", "new.rules", *(["work", "--in-place"] if mode == "in place" else ["zoo", "-o", "work"])]

    def prepare(self, mode):
        shutil.rmtree(self.work, ignore_errors=True)
        if mode == "fresh":
            self.work.mkdir()
        else:
            shutil.copytree(self.folder / ("zoo" if mode == "in place" else "old"), self.work)

    def check_whole(self, mode):
        """Returns how many files are new."""
        before, after, found = self.before[mode], self.after[mode], meanings(self.work)
        assert before.keys() <= found.keys() <= after.keys(), "a file is lost"
        for name, held in found.items():
            assert held in (before.get(name), after[name]), f"{name} is neither the old file nor the new one"
        return sum(held != before.get(name) for name, held in found.items())

    def check_resumes(self, mode, prefix=()):
        """Afterwards it is as if nothing had happened: the same files, and no others."""
        self.run([*self.arguments(mode), "--resume"], prefix)
        found = {name: held for name, held in contents(self.work).items() if not name.endswith(".note")}
        assert found.keys() == self.finished[mode].keys(), found.keys() ^ self.finished[mode].keys()
        assert found == self.finished[mode]
        assert contents(self.folder / "zoo") == self.inputs

    def kill(self, mode, delay, number, flags):
        """Whether the signal found the program still at work."""
        command = [self.program, "run", "-q", "-j", "3", *self.arguments(mode), *flags]
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL) as process:
            time.sleep(delay)
            process.send_signal(number)
        assert process.returncode in (-number, self.code)
        return process.returncode == -number

    def kill_at_random(self, kills):
        """One to three kills in a row, a check after each, and then --resume. Returns how many left work half done."""
        rng, landed, midway = random.Random(kills), 0, 0
        for turn in range(50 * kills):
            if landed >= kills:
                return midway
            mode = self.MODES[turn % len(self.MODES)]
            changed = sum(held != self.before[mode].get(name) for name, held in self.after[mode].items())
            self.prepare(mode)
            for again in range(rng.randint(1, 3)):
                number = signal.SIGKILL if rng.random() < 0.8 else signal.SIGTERM
                hit = self.kill(mode, rng.random() * self.seconds[mode], number, ["--resume"] if again else [])
                landed += hit
                midway += 0 < self.check_whole(mode) < changed and hit
            self.check_resumes(mode)
        raise AssertionError("the program always finished before it could be killed")
