"""Runs regraft on a batch of cases, and holds what it writes against the originals under ONNX Runtime."""

import faulthandler
import json
import multiprocessing
import subprocess
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import onnx
import onnxruntime as ort

from . import noise, sizes

MAX_SPREADS = 8


@dataclass
class Verdict:
    faults: dict = field(default_factory=dict)  # by the name of the case
    invalid: dict = field(default_factory=dict)  # originals that cannot be checked
    fired: Counter = field(default_factory=Counter)
    feeds: int = 0  # on which results were compared


def abbreviate(error):
    return " ".join(str(error).split())[:400]


class Crash(Exception):
    pass


class Sandbox:
    """Calls functions in another process, since ONNX Runtime crashes on some empty tensors."""

    def __init__(self):
        self.start()

    def start(self):
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(target=self.serve, args=[theirs], daemon=True)
        self.process.start()
        theirs.close()

    def serve(self, pipe):
        faulthandler.disable()
        self.pipe.close()
        while True:
            function, arguments = pipe.recv()
            try:
                pipe.send((function(*arguments), None))
            except Exception as error:
                pipe.send((None, abbreviate(error)))

    def call(self, function, *arguments):
        self.pipe.send((function, arguments))
        try:
            result, error = self.pipe.recv()
        except EOFError:
            self.close()
            self.start()
            raise Crash("ONNX Runtime crashes") from None
        if error is not None:
            raise RuntimeError(error)
        return result

    def close(self):
        self.process.kill()
        self.process.join()
        self.pipe.close()


def load(data):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = options.enable_mem_reuse = False
    options.log_severity_level = 4
    return ort.InferenceSession(data, options, providers=["CPUExecutionProvider"])


def expectations(case, data, numbers):
    """Of the feeds with these numbers, those on which the original runs, with its results. Only one may fail."""
    onnx.checker.check_model(data, full_check=True)
    session, expected = load(data), {}
    for i in numbers:
        try:
            results = session.run(None, case.feeds[i])
            for value, result in zip(case.outputs, results, strict=True):
                if value.shape is not None and result.shape != sizes.in_feed(value.shape, i):
                    raise ValueError(f"{value.name} is {result.shape}, not {sizes.in_feed(value.shape, i)}")
            expected[i] = results
        except Exception:
            if i != sizes.EMPTY_FEED:
                raise
    return expected


def run_original(sandbox, case, data):
    numbers = list(case.feeds)
    try:
        return sandbox.call(expectations, case, data, numbers)
    except Crash:
        return sandbox.call(expectations, case, data, [i for i in numbers if i != sizes.EMPTY_FEED])


def run_rewritten(sandbox, case, expected, file):
    try:
        return sandbox.call(fault, case, expected, file.read_bytes())
    except Crash as crash:
        return str(crash)


def difference(want, got, tolerance, spread=0):
    """What differs, or None. An element may stray by `tolerance` of itself or of 1, and by a multiple of `spread`."""
    if (want.dtype, want.shape) != (got.dtype, got.shape):
        return f"{want.dtype}{list(want.shape)} became {got.dtype}{list(got.shape)}"
    if want.tobytes() == got.tobytes():
        return None
    wrong = want != got
    if want.dtype.kind == "f":
        size = np.where(np.isfinite(want), np.maximum(np.abs(want.astype(np.float64)), 1), 0)
        wrong = noise.distance(want, got) > tolerance * size + MAX_SPREADS * spread
    if not wrong.any():
        return None
    return f"{wrong.sum()} of {want.size} elements differ: {want[wrong][0]} became {got[wrong][0]}"


def first_difference(case, wanted, results, spreads):
    for value, want, got, spread in zip(case.outputs, wanted, results, spreads, strict=True):
        if problem := difference(want, got, value.tolerance, spread):
            return f"output {value.name}: {problem}"
    return None


def unexcused(case, number, wanted, results):
    """A difference that the original's own rounding does not explain, or None."""
    if not first_difference(case, wanted, results, [0] * len(wanted)):
        return None
    return first_difference(case, wanted, results, noise.spreads(load, case, number, wanted))


def still_stale(case, model):
    """A value whose false shape is declared again, or None. A model that no rule changes is written back as it is."""
    if model.graph.node == case.model.graph.node:
        return None
    before, after = ({info.name: info.type for info in each.graph.value_info} for each in (case.model, model))
    return next((value.name for value in case.stale if after.get(value.name) == before[value.name]), None)


def interface(model):
    return [[(v.name, v.type.tensor_type.elem_type) for v in side] for side in (model.graph.input, model.graph.output)]


def fault(case, expected, data):
    """Why the model in `data` cannot stand in for the case's, or None."""
    model = onnx.load_from_string(data)
    if interface(model) != interface(case.model) or model.graph.input != case.model.graph.input:
        return "the inputs or outputs changed"
    stage = "the checker"
    try:
        onnx.checker.check_model(data, full_check=True)
        stage = "loading"
        session = load(data)
        for i, wanted in expected.items():
            stage = f"feed {i}"
            if problem := unexcused(case, i, wanted, session.run(None, case.feeds[i])):
                return f"feed {i}, {problem}"
    except Exception as error:
        return f"{stage} fails: {abbreviate(error)}"
    if name := still_stale(case, model):
        return f"the stale shape of {name} is declared again"
    return None


def rewrite(command, source, target):
    """The report on each file of a folder, by name. After a crash, the files are run one by one."""
    done = subprocess.run([*command, source, "-o", target, "-q", "--report", "-"], capture_output=True, check=False)
    if done.returncode in (0, 1, 3) and done.stdout:
        return {
            file["input"].rpartition("/")[2].removesuffix(".onnx"): file for file in json.loads(done.stdout)["files"]
        }
    if source.is_file():
        return {source.stem: {"ok": False, "error": f"exit {done.returncode}: {abbreviate(done.stderr.decode())}"}}
    target.mkdir(exist_ok=True)
    reports = {k: v for file in source.iterdir() for k, v in rewrite(command, file, target / file.name).items()}
    if all(report["ok"] for report in reports.values()):
        raise RuntimeError(f"exit {done.returncode} on the folder alone: {done.stderr.decode()}")
    return reports


def fired(report):
    return {name: rule["fired"] for name, rule in report.get("rules", {}).items() if rule["fired"]}


def check_cases(command, cases, folder, settles=True):
    """`command` is `regraft run` with its flags, and `cases` maps names to cases. Files go to `folder`/in and /out."""
    with closing(Sandbox()) as sandbox:
        return check_in(sandbox, command, cases, folder, settles)


def check_in(sandbox, command, cases, folder, settles):
    verdict, expected = Verdict(), {}
    source, target = folder / "in", folder / "out"
    source.mkdir(parents=True)
    for name, case in cases.items():
        data = case.model.SerializeToString()
        try:
            expected[name] = run_original(sandbox, case, data)
            (source / f"{name}.onnx").write_bytes(data)
        except (Crash, RuntimeError) as error:
            verdict.invalid[name] = abbreviate(error)
    first = rewrite(command, source, target) if expected else {}
    second = rewrite(command, target, folder / "again") if settles and any(target.glob("*.onnx")) else {}
    for name, results in expected.items():
        if not first[name]["ok"]:
            verdict.faults[name] = f"regraft fails: {first[name]['error']}"
            continue
        verdict.fired.update(fired(first[name]))
        verdict.feeds += len(results)
        if problem := run_rewritten(sandbox, cases[name], results, target / f"{name}.onnx"):
            verdict.faults[name] = problem
        elif settles and (not second[name]["ok"] or second[name]["rewrites"]):
            verdict.faults[name] = f"not settled: {second[name]['error'] or fired(second[name])}"
    return verdict
