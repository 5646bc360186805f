"""Kills, full disks, and inputs that change while they are read."""

import itertools
import os
import resource
import select
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest
from zoo import NEW_RULES, OLD_RULES, KillCampaign, contents, meaning, network, save_external

# As on a file system without nameless files, extended attributes and hard links.
PLAIN_FILE_SYSTEM = ["access,?faccessat:error=ENOENT", "fsetxattr:error=EOPNOTSUPP", "linkat:error=EPERM"]
CALLS_THAT_CHANGE_A_FOLDER = ["linkat", "?rename,?renameat", "?unlink,unlinkat", "fsetxattr", "write"]


def test_kills_at_random_moments(regraft, tmp_path):
    KillCampaign(regraft.path, tmp_path, 20).kill_at_random(8)


@pytest.mark.parametrize("is_plain", [False, True], ids=["usual", "plain"])
@pytest.mark.parametrize("mode", KillCampaign.MODES)
def test_a_kill_before_each_step(regraft, tmp_path, strace, mode, is_plain):
    campaign = KillCampaign(regraft.path, tmp_path, 1)
    assert any(name.endswith(".data") for name in campaign.inputs)
    faults, kills = PLAIN_FILE_SYSTEM if is_plain else [], 0
    for calls in CALLS_THAT_CHANGE_A_FOLDER:
        for when in [] if is_plain and calls in ("linkat", "fsetxattr") else itertools.count(1):
            campaign.prepare(mode)
            command = [regraft.path, "run", "-q", *campaign.arguments(mode)]
            if subprocess.run([*strace([*faults, f"{calls}:signal=KILL:when={when}"]), *command]).returncode == 0:
                break
            kills += 1
            campaign.check_whole(mode)
            campaign.check_resumes(mode, strace(faults) if faults else ())
    assert kills >= 4


@pytest.fixture
def external():
    Path("old.rules").write_text(OLD_RULES)
    Path("new.rules").write_text(NEW_RULES)
    save_external(network(0, 8), Path("in.onnx"))


@pytest.mark.parametrize("output", ["out.onnx", "in.onnx", "out.graph"])
@pytest.mark.parametrize("room", [100, 6000], ids=["for nothing", "for the model"])
def test_a_full_disk(regraft, external, output, room):
    regraft("run", "-r", "old.rules", "in.onnx", "-o", "out.onnx")
    Path("out.graph").write_text("old")
    before = contents(".")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "cannot write" in regraft("run", "-r", "new.rules", "in.onnx", "-o", output, preexec_fn=limit, code=1).stderr
    assert contents(".") == before


def test_each_sync_may_fail(regraft, external, strace):
    whole = []
    for rules in "new.rules", "old.rules":
        regraft("run", "-r", rules, "in.onnx", "-o", "out.onnx")
        whole.append(meaning(Path("out.onnx")))
    command = [regraft.path, "run", "-q", "-r", "new.rules", "in.onnx", "-o", "out.onnx"]
    for when in range(1, 9):
        done = subprocess.run([*strace([f"fsync:error=EIO:when={when}"]), *command], capture_output=True, text=True)
        assert done.returncode == 1 and "cannot write" in done.stderr
        assert meaning(Path("out.onnx")) in whole
        regraft("run", "-r", "old.rules", "in.onnx", "-o", "out.onnx")
        assert sorted(map(str, Path().glob("out.*"))) == ["out.onnx", "out.onnx.data"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder(regraft, external, tmp_path):
    before = contents(".")
    tmp_path.chmod(0o555)
    assert "Permission denied" in regraft("run", "in.onnx", "--in-place", code=1).stderr
    tmp_path.chmod(0o755)
    assert contents(".") == before


def test_replacing_an_output_leaves_no_trace_of_it(regraft, external):
    regraft("run", "-r", "old.rules", "in.onnx", "-o", "used/")
    for folder in "used/", "clean/":
        regraft("run", "-r", "new.rules", "in.onnx", "-o", folder)
    assert contents("used") == contents("clean")


def test_in_place_spares_data_that_another_model_shares(regraft, external):
    shutil.copy("in.onnx", "sibling.onnx")
    before = meaning(Path("sibling.onnx"))
    for _ in range(2):
        assert "old external data" in regraft("run", "-r", "new.rules", "in.onnx", "--in-place").stderr
        assert meaning(Path("sibling.onnx")) == before != meaning(Path("in.onnx"))


def run_while(start, change, flags=""):
    """The first dump is a pipe, and longer than a pipe holds: so the change falls between reading and rewriting."""
    Path("zoo").mkdir()
    Path("new.rules").write_text(NEW_RULES)
    save_external(network(0, 600), Path("zoo/a.onnx"))
    onnx.save(network(1, 1), "zoo/b.onnx")
    Path("dump/a.onnx").mkdir(parents=True)
    os.mkfifo("dump/a.onnx/0000-input.graph")
    with open(os.open("dump/a.onnx/0000-input.graph", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        process = start(f"-r new.rules zoo -o out -j 1 --dump-dir dump {flags}")
        assert pipe in select.select([pipe, process.stderr], [], [])[0], process.communicate()[1]
        change()
        os.set_blocking(pipe.fileno(), True)
        pipe.read()
    messages = process.communicate()[1]
    return process.returncode, messages


def overwrite():
    with Path("zoo/a.onnx.data").open("r+b") as file:
        file.write(bytes(4096))


CHANGES = {
    "model emptied": lambda: os.truncate("zoo/a.onnx", 0),
    "data emptied": lambda: os.truncate("zoo/a.onnx.data", 0),
    "last byte cut": lambda: os.truncate("zoo/a.onnx.data", os.path.getsize("zoo/a.onnx.data") - 1),
    "overwritten": overwrite,
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_input_that_changes_fails_alone(start, change):
    code, messages = run_while(start, CHANGES[change])
    assert code == 1, messages
    assert "while it was being read" in messages
    assert "zoo/a.onnx: not written" in messages
    assert list(contents("out")) == ["b.onnx"]


def test_without_mapping_an_input_may_change(regraft, start):
    assert run_while(start, CHANGES["data emptied"], "--no-map")[0] == 0
    save_external(network(0, 600), Path("zoo/a.onnx"))
    regraft("run", "-r", "new.rules", "zoo", "-o", "clean")
    assert contents("out") == contents("clean")
