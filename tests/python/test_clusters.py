"""Executors and Dask give what `-j` gives. Every scheduler and worker is started here, on loopback."""

import json
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from batch.zoo import NEW_RULES, contents, make_zoo

pytestmark = pytest.mark.slow

FLAGS = ["-r", "rules/main.rules", "-r", "onnx", "-I", "rules/lib", "--dim", "N=2"]


def write_rules(folder):
    (folder / "rules/lib").mkdir(parents=True)
    (folder / "rules/lib/new.rules").write_text(NEW_RULES)
    (folder / "rules/main.rules").write_text('import "new.rules"\npipeline default { grow }\n')


def timeless(text):
    return re.sub(r"\d+\.\d+", "", text)


@pytest.fixture(scope="module")
def zoo(package, regraft, tmp_path_factory):
    """200 models and 11 broken files, what the program makes of them, and its rules, whose files are gone."""
    folder = tmp_path_factory.mktemp("zoo")
    broken = make_zoo(folder / "zoo", 211, max_layers=2)
    write_rules(folder)
    done = regraft(
        "run", *FLAGS, "zoo", "-o", "out", "-j", 2, "--status", "--report", "report.json", cwd=folder, code=1
    )
    rules = package.Rules(folder / "rules/main.rules", "onnx", include=folder / "rules/lib", dim={"N": 2})
    shutil.rmtree(folder / "rules")
    assert len(broken) == 11
    report = timeless((folder / "report.json").read_text())
    return SimpleNamespace(
        path=folder / "zoo", rules=rules, files=contents(folder / "out"), report=report, messages=done.stderr
    )


@pytest.fixture
def here(zoo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zoo").symlink_to(zoo.path)
    return tmp_path


def assert_as_local(zoo, folder):
    assert contents(folder / "out") == zoo.files
    assert timeless((folder / "report.json").read_text()) == zoo.report


def check_batch(package, zoo, folder, **where):
    result = package.run_batch("zoo", "out", rules=zoo.rules, report="report.json", **where)
    assert_as_local(zoo, folder)
    assert (result.written, result.failed) == (200, 11)
    assert result.table.rows and f"\n{result.table}\n" in zoo.messages
    assert all(file.error in zoo.messages for file in result.files if not file.output)


def test_threads_and_resuming_both_ways(package, regraft, zoo, here):
    check_batch(package, zoo, here)
    write_rules(here)
    assert "0 written, 200 skipped" in regraft("run", *FLAGS, "zoo", "-o", "out", "--resume", code=1).stderr
    shutil.copytree(zoo.path.with_name("out"), "theirs")
    assert package.run_batch("zoo", "theirs", rules=zoo.rules, resume=True).skipped == 200


def test_processes(package, zoo, here):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), os.chdir, ("/",)) as executor:
        check_batch(package, zoo, here, executor=executor)


def test_traces_and_dumps_are_the_same(package, regraft, here):
    regraft("run", "zoo/family 1/deep", "-o", "a/out", "--trace", "a/t.jsonl", "--dump-dir", "a/dumps", code=None)
    package.run_batch("zoo/family 1/deep", "b/out", trace="b/t.jsonl", dump_dir="b/dumps")
    assert list(here.glob("a/t/*.jsonl")) and contents(here / "a") == contents(here / "b")


class Repeating(Executor):
    """As a scheduler does when a worker dies after it has written."""

    def submit(self, function, /, *arguments):
        future = Future()
        function(*arguments)
        future.set_result(function(*arguments))
        return future


def test_a_repeated_task_rewrites_in_place_once(package, tmp_path):
    (tmp_path / "a.graph").write_text("F(x)")
    rules = package.Rules(text="rule wrap: F(x) => F(G(x))", once=True)
    for expected in ("F(G(x))\n", "F(G(G(x)))\n"):
        result = package.run_batch(tmp_path, in_place=True, rules=rules, executor=Repeating())
        assert ((tmp_path / "a.graph").read_text(), result.written, result.files[0].rewrites) == (expected, 1, 1)


def with_one_bit_flipped(outcome):
    middle = len(outcome) // 2
    return outcome[:middle] + bytes([outcome[middle] ^ 1]) + outcome[middle + 1 :]


@pytest.mark.parametrize("spoil", [lambda outcome: outcome[:-1], lambda outcome: b"", with_one_bit_flipped])
def test_a_damaged_outcome_is_refused(package, tmp_path, spoil):
    class Spoiling(ThreadPoolExecutor):
        def submit(self, function, /, *arguments):
            return super().submit(lambda: spoil(function(*arguments)))

    (tmp_path / "a.graph").write_text("F(x)")
    report, rules = tmp_path / "report.json", package.Rules(text="rule r: F(x) => x")
    with Spoiling() as executor, pytest.raises(package.Error, match="not the outcome"):
        package.run_batch(tmp_path / "a.graph", tmp_path / "out", rules=rules, executor=executor, report=report)
    assert not report.exists()


def test_clashes_are_refused(package, here):
    first = next(here.glob("zoo/*/*.onnx"))
    shutil.copy(first, here)
    with pytest.raises(package.UsageError):
        package.run_batch([first, first.name], "out")
    assert not (here / "out").exists()


# Dask


@pytest.fixture(scope="module")
def cluster(package, tmp_path_factory):
    """A client of a scheduler with two workers: three processes, in a folder that holds nothing."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    processes = []

    def start(command, *arguments):
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        words = [sys.executable, "-m", f"distributed.cli.dask_{command}", "--scheduler-file", "at.json"]
        processes.append(subprocess.Popen([*words, *common, *arguments], cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1")
        with distributed.Client(scheduler_file=str(folder / "at.json"), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def bridge(tmp_path, monkeypatch):
    """What installing the package puts on the path."""
    script = tmp_path / "bin/regraft-dask"
    script.parent.mkdir()
    script.write_text(f"#!{sys.executable}\nfrom regraft._dask import main\nmain()\n")
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent))


def test_dask(package, regraft, zoo, here, cluster, bridge, subtests):
    """One test, since a cluster takes long to start, and loses a worker at the end."""
    address = cluster.scheduler.address
    with subtests.test("a flag"):
        write_rules(here)
        done = regraft("run", *FLAGS, "zoo", "-o", "out", "--status", "--report=report.json", "--dask", address, code=1)
        assert timeless(done.stderr) == timeless(zoo.messages)
        assert_as_local(zoo, here)
        compiled = cluster.run(lambda: sys.modules["regraft._workers"]._worker.cache_info().misses)
        assert list(compiled.values()) == [1, 1]

    with subtests.test("a client"):
        family = package.run_batch("zoo/family 1", "out/family 1", rules=zoo.rules, resume=True, dask=cluster)
        assert family.written == 0 and family.skipped > 20

    with subtests.test("a worker is killed half way"):
        shutil.rmtree("out")
        doomed, folder, half = min(cluster.nthreads()), str(here / "out"), len(zoo.files) // 2

        def doom():
            workers = sys.modules["regraft._workers"]
            usual = workers.call_for_bytes

            def dying(*arguments):
                outcome = usual(*arguments)
                if sum(len(names) for _, _, names in os.walk(folder)) >= half:
                    os.kill(os.getpid(), 9)
                return outcome

            workers.call_for_bytes = dying

        cluster.run(doom, workers=[doomed])
        shutil.rmtree("rules")
        check_batch(package, zoo, here, dask=address)
        assert len(cluster.nthreads()) == 1 and doomed not in cluster.nthreads()


def test_a_lost_task_fails_alone(regraft, here, bridge):
    """The bridge answers with nothing for a file that kills every worker."""
    (here / "bin/regraft-dask").write_text(
        f"#!{sys.executable}\nfrom regraft import _dask\n"
        "_dask.on_dask = lambda _, config, tasks: (None if b'b.graph' in t else _dask.work(config, t) for t in tasks)\n"
        "_dask.main()\n"
    )
    for name in "abc":
        (here / f"{name}.graph").write_text("F(x)")
    done = regraft(
        "run", "-r", "arith", "a.graph", "b.graph", "c.graph", "-o", "out", "--dask", "unused", "--report", "-", code=1
    )
    assert [file["ok"] for file in json.loads(done.stdout)["files"]] == [True, False, True]
    assert "b.graph: error: every worker" in done.stderr


def test_the_flag_without_the_package(regraft, here, monkeypatch):
    monkeypatch.setenv("PATH", str(here))
    assert "install `regraft[dask]`" in regraft("run", "zoo", "-o", "out", "--dask", "unused", code=1).stderr
